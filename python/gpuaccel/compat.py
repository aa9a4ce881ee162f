"""The names and result shapes of the eye-tracking analyser that this library replaces."""

import time
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from gpuaccel._arguments import whole_number
from gpuaccel.rqa import trajectory
from gpuaccel.rqa.trajectory import compute_rqa_1d, compute_rqa_2d

__all__ = ["RQAAnalyzerGPU", "compute_rqa_1d_gpu", "compute_rqa_2d_gpu"]

compute_rqa_1d_gpu = compute_rqa_1d
compute_rqa_2d_gpu = compute_rqa_2d

_SECTIONS = {"x": "1d_x", "y": "1d_y", "2d": "2d_xy"}


class RQAAnalyzerGPU:
    """Analyses a trajectory in x, in y and in both, on whichever device suits it."""

    def __init__(self, gpu_id: int = 0) -> None:
        self.gpu_id = whole_number(gpu_id, "gpu_id", 0, 2**31 - 1)

    def analyze_trajectory_gpu(
        self,
        traj_x: ArrayLike,
        traj_y: ArrayLike,
        params: Mapping[str, Any] | None = None,
        use_gpu: bool | None = None,
    ) -> dict[str, Any]:
        """The three analyses with their times, or `success: False` and the `error`."""
        started = time.perf_counter()
        result: dict[str, Any] = {"success": True}
        try:
            gaze = trajectory.join_coordinates(traj_x, traj_y)
            keywords = trajectory.keywords_from(params)
            for view in trajectory.VIEWS:
                view_started = time.perf_counter()
                measures = trajectory.analyze_views(gaze, [view], use_gpu=use_gpu, **keywords)
                elapsed = time.perf_counter() - view_started
                result[_SECTIONS[view.suffix]] = {**measures, "time": elapsed}
        except (TypeError, ValueError, MemoryError) as error:
            return {"success": False, "error": str(error)}
        result["total_time"] = time.perf_counter() - started
        result["gpu_memory"] = dict.fromkeys(
            ("used_gb", "free_gb", "total_gb", "usage_percent"), 0.0
        )
        return result
