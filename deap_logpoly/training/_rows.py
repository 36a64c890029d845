"""The one container of rows: their target, what their weights mean, and which are independent."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..tables import argument, as_frame
from ._screening import is_key_name
from ._target import Target

FEWEST_PATTERNS = 30
"""A table with fewer different rows of inputs is too short for folds."""
_SMALL_COUNT = 10

WeightKind = Literal["counts", "sampling", "exposures"]


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table. Indexing takes the same rows of every array.

    Attributes
    ----------
    y
        The response, or the number of the class. It is NaN where the target is missing.
    X, name
        The inputs as the user gave them, if they are kept, and what a message calls these rows.
    groups
        A label for each row, if rows with one label belong together.
    weights_are
        ``"counts"`` of cases, ``"sampling"`` weights, of which only the proportions matter, or the
        ``"exposures"`` of rates. Only a count makes a row more than one observation.
    weight_unit
        The user's weight that a weight of 1 stands for, after `rescaled`.
    copies
        How many of the user's rows each row stands for, if equal rows were merged.
    exposure
        The column that a command divided the target by.
    units, unit
        The number of each row's independent unit, and what the units are called. There are no
        numbers where each row stands for as many independent cases as its weight says.
    times
        The number of each row's date, if the units are blocks of time.
    numbers
        What a message calls each row: its index if that is a number, or else its position.
    """

    target: Target
    y: np.ndarray
    weights: np.ndarray
    _: KW_ONLY
    X: Any = None
    name: str = "the new rows"
    groups: np.ndarray | None = None
    weights_are: WeightKind = "counts"
    weight_unit: float = 1.0
    copies: np.ndarray | None = None
    exposure: str | None = None
    units: np.ndarray | None = None
    unit: Literal["rows", "cases", "groups", "blocks of time"] = "rows"
    times: np.ndarray | None = None
    numbers: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        parts = self.parts()
        X = parts.pop("X")
        arrays: dict[str, Any] = {
            name: part[..., rows] for name, part in parts.items() if isinstance(part, np.ndarray)
        }
        return replace(self, X=X.iloc[rows] if isinstance(X, pd.DataFrame) else None, **arrays)

    def parts(self) -> dict[str, Any]:
        """Give the fields by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def classes(self) -> int:
        """How many classes there are. A response has none."""
        return len(self.target.labels)

    @property
    def decoded(self) -> pd.Series:
        """The target in the user's own labels, so that any part of the rows has the same event."""
        values = self.y
        if self.classes:
            labels = np.array([*self.target.labels, None], dtype=object)
            values = labels[np.nan_to_num(self.y, nan=-1).astype(int)]
        return pd.Series(values, name=self.target.name)

    @property
    def declared_weights(self) -> str:
        """The ``weights_are`` under which a part of these rows is read as the whole was."""
        return (
            "copies" if self.weights_are == "counts" and self.unit == "cases" else self.weights_are
        )

    @property
    def counted(self) -> np.ndarray:
        """The positions of the rows that have a target and a weight."""
        return np.flatnonzero(~np.isnan(self.y) & (self.weights > 0))

    @property
    def count(self) -> int:
        """How many of the user's rows have a target and a weight."""
        return len(self.counted) if self.copies is None else int(self.copies[self.counted].sum())

    @property
    def observations(self) -> np.ndarray:
        """The observations that each row stands for, once the weights are `rescaled`."""
        if self.weights_are != "exposures":
            return self.weights
        return np.ones(len(self.y)) if self.copies is None else self.copies

    @property
    def sampled(self) -> np.ndarray | None:
        """Under sampling weights, how many of the user's rows each row stands for."""
        copies = np.ones(len(self.y)) if self.copies is None else self.copies
        return copies if self.weights_are == "sampling" else None

    @property
    def exposure_unit(self) -> float:
        """The exposure that a weight of 1 stands for, which is 1 where there is none."""
        return self.weight_unit if self.weights_are == "exposures" else 1.0

    @property
    def exposures(self) -> np.ndarray:
        """The exposure of each of a row's observations."""
        return self.weights * self.exposure_unit / self.observations

    @property
    def unit_count(self) -> int:
        """How many units the rows that count are from."""
        return self.count if self.units is None else len(np.unique(self.units[self.counted]))

    def rescaled(self) -> Self:
        """Give weights that are no counts a mean of 1, over the user's rows that count."""
        if self.weights_are == "counts":
            return self
        mean = self.weights[self.counted].sum() / self.count
        return replace(self, weights=self.weights / mean, weight_unit=self.weight_unit * mean)

    def used(self) -> Self:
        """Take the outcomes of the rows that count, `rescaled`."""
        return replace(self, X=None)[self.counted].rescaled()

    def check_variety(self) -> None:
        """Raise `ValueError` unless a model could be judged on these rows."""
        if (count := len(np.unique(self.y[self.counted]))) < 2:
            found = "only one class or value" if count else "no value"
            raise ValueError(f"The target has {found} in {self.name}, so no model can be judged.")

    def design_notices(self) -> list[str]:
        """Say what any weights were taken for, and which rows were found to belong together."""
        meanings = {
            "counts": "The weights are taken for counts: each is that many copies of its row.",
            "sampling": "They are taken for sampling weights, like those of a survey. Only their "
            "proportions are used, and each row is one observation.",
            "exposures": "A weight is the exposure that its row covers, the target is a rate for "
            "each unit of it, and each row is one observation.",
        }
        notices = []
        if (self.weights != 1).any():
            notices.append(f"The {self.count:,} rows are weighted. {meanings[self.weights_are]}")
        if self.unit == "cases":
            notices.append(
                f"Equal rows look like copies of one case, so only {self.unit_count:,} cases count "
                f"as independent. If all are, pass {argument('weights_are', 'counts')}."
            )
        if self.unit == "blocks of time":
            notices.append(
                "Rows of neighbouring dates have like residuals, so only "
                f"{self.unit_count:,} blocks of time count as independent."
            )
        return notices

    def strata(self) -> list[np.ndarray]:
        """Index the rows of each class that has any, or else all rows together."""
        if not self.classes:
            return [np.arange(len(self.y))]
        members = (np.flatnonzero(self.y == code) for code in range(self.classes))
        return [rows for rows in members if len(rows)]

    def association(self, x: np.ndarray) -> float:
        """Return the share of the variance of `x` that the class, or a line in `y`, explains."""
        shares = self.weights / self.weights.sum()
        deviations = shares * standardised(x, shares)
        if not self.classes:
            return float(deviations @ standardised(self.y, shares)) ** 2
        sums, sizes = (np.bincount(self.y.astype(int), part) for part in (deviations, shares))
        return float(np.sum(sums[sizes > 0] ** 2 / sizes[sizes > 0]))


def counts_or_sampling(rows: Rows) -> WeightKind:
    """Take whole weights for counts if they are small, or if the table is aggregated.

    Such a table has few different inputs, or a row for each outcome of the same inputs, and seldom
    two rows that are equal in all but their weight.
    """
    weights = rows.weights[rows.counted]
    if not np.allclose(weights, weights.round(), rtol=0, atol=1e-9 * weights.min(initial=1)):
        return "sampling"
    if weights.sum() <= _SMALL_COUNT * len(weights):
        return "counts"
    frame = as_frame(rows.X)
    inputs = frame[[name for name in frame if not is_key_name(name)]].iloc[rows.counted]
    patterns = pd.DataFrame({"y": rows.y[rows.counted], "inputs": 0})
    if not inputs.empty:
        patterns["inputs"] = pd.util.hash_pandas_object(inputs, index=False).to_numpy()
    distinct = len(patterns.drop_duplicates())
    has_few_inputs = patterns["inputs"].nunique() < max(FEWEST_PATTERNS, 0.75 * distinct)
    return "counts" if has_few_inputs and len(weights) < 2 * distinct else "sampling"


def one_for_each_row(labels: Any, rows: int, name: str) -> pd.Series:
    """Read an argument that labels the rows, by position."""
    values = np.asarray(labels, dtype=object)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} needs one label for each of {rows} rows, not {values.shape}.")
    return pd.Series(values.ravel()).infer_objects()


def standardised(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give `x` a mean of 0 and, unless it is constant, a variance of 1."""
    z = (x - np.average(x, weights=weights)) / (np.ptp(x) or 1.0)
    return z / (math.sqrt(np.average(z * z, weights=weights)) or 1.0)


def in_order(numbers: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort some numbers, and their weights with them."""
    if not np.ptp(weights):  # Sorting the numbers alone is several times as quick.
        return np.sort(numbers), weights
    order = np.argsort(numbers)
    return numbers[order], weights[order]


def quantiles(ascending: np.ndarray, weights: np.ndarray, shares: Any) -> np.ndarray:
    """Return the least values at which the weights add up to these shares of their total.

    NumPy's weighted quantile would sort again, and let the rounding of a sum pick the next value.
    """
    cumulative = weights.cumsum()
    return ascending[cumulative.searchsorted(np.multiply(shares, cumulative[-1]) * (1 - 1e-12))]
