"""Polynomials in variables of raw columns, with coefficients in original units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from .polynomial import Term
from .tables import Cells, Schema, as_frame
from .variables import Variable, read_cells, variable_values

_HUGE = 1e150
"""Where a term saturates, so that an absurd input still gives a finite score."""


@dataclass(frozen=True)
class Formula:
    """One set of terms, and the coefficients of one or more scores.

    Attributes
    ----------
    coefficients
        A row for each score, with the intercept first.
    digits
        How many significant digits a printed coefficient needs to give the same scores.
    """

    schema: Schema
    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    coefficients: tuple[tuple[float, ...], ...]
    digits: int

    def __post_init__(self) -> None:
        if {len(row) for row in self.coefficients} != {1 + len(self.terms)}:
            raise ValueError("There must be one coefficient for each term.")
        if {index for term in self.terms for index in term} != set(range(len(self.variables))):
            raise ValueError("The terms must use the variables, and nothing else.")
        if not set(self.columns) <= set(self.schema.columns):
            raise ValueError("A variable names a column that the table did not have.")
        if any(variable.leaf.column != variable.column for variable in self.variables):
            raise ValueError("A variable and its source must be of one column.")
        if len({(v.column, v.text) for v in self.variables}) != len(self.columns):
            raise ValueError("A column is read both as text and as numbers.")

    @classmethod
    def unfitted(cls, schema: Schema, variables: Sequence[Variable], terms: Sequence[Term]) -> Self:
        """Give some terms coefficients of 0, and keep only the variables that they use."""
        used = sorted({index for term in terms for index in term})
        kept = tuple(variables[index] for index in used)
        renumbered = tuple(tuple(map(used.index, term)) for term in terms)
        return cls(schema, kept, renumbered, ((0.0,) * (1 + len(terms)),), digits=1)

    def with_coefficients(self, coefficients: np.ndarray) -> Self:
        """Return a copy with these coefficients, of shape (scores, 1 + terms)."""
        return replace(self, coefficients=tuple(map(tuple, coefficients.tolist())))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the formula reads."""
        return tuple(dict.fromkeys(variable.column for variable in self.variables))

    @property
    def factors(self) -> list[tuple[Variable, ...]]:
        """The variables of each term. One that has a power is repeated."""
        return [tuple(self.variables[index] for index in term) for term in self.terms]

    def inputs(self, X: Any) -> pd.DataFrame:
        """Take the `columns` from raw rows. A constant needs none, so any table will do."""
        if not self.columns:
            return as_frame(X)[[]]
        return self.schema.select(X, self.columns)

    def variable_values(self, X: Any) -> np.ndarray:
        """Compute the variables from raw rows, as an array of shape (variables, rows)."""
        return variable_values(self.variables, self.inputs(X))

    def scores(self, X: Any) -> np.ndarray:
        """Compute the polynomials for raw rows, as an array of shape (scores, rows)."""
        inputs = self.inputs(X)
        return self.scores_of(read_cells(self.variables, inputs), len(inputs))

    def scores_of(self, cells: Mapping[str, Cells], rows: int) -> np.ndarray:
        """Compute the `scores` of so many rows from their cells, once those have been read."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = [variable.values(cells[variable.column]) for variable in self.variables]
        return polynomial_scores(np.array(self.coefficients), self.terms, values, rows)


def polynomial_scores(
    coefficients: np.ndarray, terms: Sequence[Term], values: Any, rows: int
) -> np.ndarray:
    """Add up the terms for each row of coefficients. ``values[i]`` is variable i in every row."""
    intercepts, *slopes = coefficients.T[:, :, None]
    total = intercepts.repeat(rows, axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        for slope, term in zip(slopes, terms, strict=True):
            total += saturated(slope * math.prod(values[index] for index in term))
    return total


def saturated(values: np.ndarray) -> np.ndarray:
    """Keep the values of a term finite."""
    return np.where(np.isnan(values), 0, values.clip(-_HUGE, _HUGE))
