"""Recurrence quantification analysis. docs/definitions.md defines every term."""

from gpuaccel.rqa.analysis import MAX_COMBINATIONS, ResultTooLargeError, analyze, sweep
from gpuaccel.rqa.definitions import CONVENTIONS, DEFAULT_MEASURES, MEASURES, NORMS
from gpuaccel.rqa.results import Result, SweepResult

__all__ = [
    "CONVENTIONS",
    "DEFAULT_MEASURES",
    "MAX_COMBINATIONS",
    "MEASURES",
    "NORMS",
    "Result",
    "ResultTooLargeError",
    "SweepResult",
    "analyze",
    "sweep",
]
