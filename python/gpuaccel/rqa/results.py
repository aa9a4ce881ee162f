"""What `analyze` and `sweep` return."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpuaccel._arguments import Floats

if TYPE_CHECKING:
    import pandas as pd

_Value = TypeVar("_Value")


class _ByMeasure(Mapping[str, _Value]):
    def __init__(self, values: dict[str, _Value], convention: str) -> None:
        self._values = values
        self._convention = convention

    @property
    def convention(self) -> str:
        """The name of the convention that the values follow."""
        return self._convention

    def __getitem__(self, measure: str) -> _Value:
        return self._values[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Result(_ByMeasure[float]):
    """A read-only mapping from measure to number."""

    def __repr__(self) -> str:
        return f"Result({self._values}, convention={self.convention!r})"


class SweepResult(_ByMeasure[Floats]):
    """A mapping from measure to an array indexed `[series, m, tau, eps, lmin]`.

    `axes` maps each of those five names to its values.
    """

    def __init__(
        self, values: dict[str, Floats], convention: str, axes: dict[str, NDArray[Any]]
    ) -> None:
        super().__init__(values, convention)
        self.axes = axes

    def to_frame(self) -> "pd.DataFrame":
        """A row for each series and combination; a column for each axis and measure."""
        import pandas as pd

        grids = np.meshgrid(*self.axes.values(), indexing="ij", copy=False)
        columns = {**dict(zip(self.axes, grids, strict=True)), **self._values}
        frame = pd.DataFrame({name: array.flatten() for name, array in columns.items()}, copy=False)
        frame.attrs["convention"] = self.convention
        return frame

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(values)}" for name, values in self.axes.items())
        return f"SweepResult({', '.join(self)}; {sizes}; convention={self.convention!r})"
