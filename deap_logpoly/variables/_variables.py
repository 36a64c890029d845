"""The variables of a formula: each is one learnt function of one column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ..tables import Cells, fold, read_numbers, read_text


@dataclass(frozen=True)
class Numeric:
    """A number after these steps, in order: fill, clip, ln(1 + x / `log_scale`), centre, scale."""

    column: str
    fill: float
    low: float | None
    high: float | None
    log_scale: float | None
    center: float
    scale: float
    binary: bool
    kind: Literal["numeric"] = "numeric"

    @classmethod
    def plain(cls, column: str, fill: float, binary: bool) -> "Numeric":
        """Make the variable that only fills its column."""
        return cls(column, fill, None, None, None, 0.0, 1.0, binary)

    def __post_init__(self) -> None:
        if self.log_scale is not None and (self.log_scale <= 0 or self.low is None or self.low < 0):
            raise ValueError("A logarithm needs a positive scale and a lower bound of 0 or more.")
        if self.scale <= 0 or self.limits[0] > self.limits[1]:
            raise ValueError("The scale must be positive, and the bounds in order.")

    @property
    def is_plain(self) -> bool:
        """Whether the variable is the column itself."""
        return (self.low, self.high, self.center, self.scale) == (None, None, 0, 1)

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of the clipping, infinite where there is none."""
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    def values(self, cells: Cells) -> np.ndarray:
        """Transform the column."""
        x = np.where(np.isnan(cells), self.fill, cells).clip(*self.limits)
        if self.log_scale is not None:
            x = np.log(1 + x / self.log_scale)
        return (x - self.center) / self.scale


@dataclass(frozen=True)
class Level:
    """1 where a text column, after `fold`, has one of the spellings of a level, and 0 elsewhere."""

    column: str
    level: str
    spellings: Annotated[tuple[str, ...], Field(min_length=1)]
    kind: Literal["level"] = "level"

    def values(self, cells: pd.Categorical) -> np.ndarray:
        """Flag the level's rows."""
        matches = [fold(category) in self.spellings for category in cells.categories]
        return np.array([*matches, False], dtype=float)[cells.codes]


@dataclass(frozen=True)
class Missing:
    """1 where a cell is missing, and 0 elsewhere."""

    column: str
    text: bool
    kind: Literal["missing"] = "missing"

    def values(self, cells: Cells) -> np.ndarray:
        """Flag the missing cells."""
        return pd.isna(cells).astype(float)


Variable = Annotated[Numeric | Level | Missing, Field(discriminator="kind")]


def is_text(variable: Variable) -> bool:
    """Tell whether a variable reads its column as text."""
    return isinstance(variable, Level) or (isinstance(variable, Missing) and variable.text)


def variable_values(variables: Sequence[Variable], frame: pd.DataFrame) -> np.ndarray:
    """Compute variables from raw rows, as an array of shape (variables, rows)."""
    cells: dict[str, Cells] = {}
    values = np.empty((len(variables), len(frame)))
    for row, variable in zip(values, variables, strict=True):
        if variable.column not in cells:
            read = read_text if is_text(variable) else read_numbers
            cells[variable.column] = read(frame[variable.column])
        row[:] = variable.values(cells[variable.column])
    return values
