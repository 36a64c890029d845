"""A sum of terms of raw columns, with coefficients in original units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from .expression import Number
from .factors import Factor, Term, factor_values, read_cells
from .polynomial import HIGHEST_DEGREE, MOST_TERMS
from .storage import Lower
from .tables import Cells, Schema, as_frame

_HUGE = 1e150
"""Where a term saturates, so that an absurd input still gives a finite score."""
_StoredTerm = Annotated[Term, Field(min_length=1, max_length=HIGHEST_DEGREE)]


@dataclass(frozen=True)
class Formula:
    """One set of terms, and the coefficients of one or more scores.

    Attributes
    ----------
    coefficients
        A row for each score, with the intercept first.
    digits
        How many significant digits a printed coefficient needs to give the same scores.
    floor
        The least score. It guards the pole of a link, or keeps a positive target's prediction so.
    """

    schema: Schema
    terms: Annotated[tuple[_StoredTerm, ...], Field(max_length=MOST_TERMS)]
    coefficients: tuple[tuple[float, ...], ...]
    digits: Annotated[int, Field(ge=1, le=17)]
    floor: Lower = -math.inf

    def __post_init__(self) -> None:
        if {len(row) for row in self.coefficients} != {1 + len(self.terms)}:
            raise ValueError("There must be one coefficient for each term.")
        if not {factor.column for factor in self.factors} <= set(self.columns):
            raise ValueError("A factor names a column that the table did not have.")
        if len({(factor.column, factor.is_text) for factor in self.factors}) != len(self.columns):
            raise ValueError("A column is read both as text and as numbers.")
        if not all(factor.is_defined() for factor in self.factors):
            raise ValueError("A divisor, a root or a logarithm lacks its lower bound.")

    @classmethod
    def unfitted(cls, schema: Schema, terms: Sequence[Term]) -> Self:
        """Give some terms coefficients of 0."""
        return cls(schema, tuple(terms), ((0.0,) * (1 + len(terms)),), digits=1)

    def with_coefficients(self, coefficients: np.ndarray) -> Self:
        """Return a copy with these coefficients, of shape (scores, 1 + terms)."""
        return replace(self, coefficients=tuple(map(tuple, coefficients.tolist())))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        """The different factors of all terms."""
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @cached_property
    def positions(self) -> list[tuple[int, ...]]:
        """For each term, the positions of its factors among the `factors`."""
        places = {factor: place for place, factor in enumerate(self.factors)}
        return [tuple(places[factor] for factor in term) for term in self.terms]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that the formula reads, in the order of the training table."""
        used = {factor.column for factor in self.factors}
        return tuple(column for column in self.schema.columns if column in used)

    def factors_of(self, column: str) -> list[Factor]:
        """List the factors of one column."""
        return [factor for factor in self.factors if factor.column == column]

    def number_of(self, column: str) -> Number | None:
        """Give a node that reads a column's amount, if any does. All of them fill it alike."""
        return next((f.cell for f in self.factors_of(column) if isinstance(f.cell, Number)), None)

    def inputs(self, X: Any) -> pd.DataFrame:
        """Take the `columns` from raw rows. A constant needs none, so any table will do."""
        return self.schema.select(X, self.columns) if self.columns else as_frame(X)[[]]

    def factor_values(self, X: Any) -> np.ndarray:
        """Compute the `factors` from raw rows, as an array of shape (factors, rows)."""
        return factor_values(self.factors, self.inputs(X))

    def scores(self, X: Any) -> np.ndarray:
        """Compute the polynomials for raw rows, as an array of shape (scores, rows)."""
        inputs = self.inputs(X)
        return self.scores_of(read_cells(self.factors, inputs), len(inputs))

    def scores_of(self, cells: Mapping[str, Cells], rows: int) -> np.ndarray:
        """Compute the `scores` of so many rows from their cells, once those have been read."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = [factor.values(cells[factor.column]) for factor in self.factors]
        scores = self.sums(np.array(self.coefficients), values, rows)
        return scores if self.floor == -math.inf else np.maximum(scores, self.floor)

    def term_values(self, values: Any, rows: int) -> np.ndarray:
        """Multiply the factors' `values` into the intercept's 1 and each term, in every row."""
        terms, ones = [(), *self.positions], np.ones(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            products = [math.prod((values[place] for place in term), start=ones) for term in terms]
        return saturated(np.array(products))

    def sums(self, coefficients: np.ndarray, values: Any, rows: int) -> np.ndarray:
        """Add up the terms for each row of coefficients. ``values[i]`` is factor i in every row."""
        intercepts, *slopes = coefficients.T[:, :, None]
        total = intercepts.repeat(rows, axis=1)
        with np.errstate(over="ignore", invalid="ignore"):
            for slope, term in zip(slopes, self.positions, strict=True):
                total += saturated(slope * math.prod(values[place] for place in term))
        return total


def saturated(values: np.ndarray) -> np.ndarray:
    """Keep the values of a term finite."""
    return np.where(np.isnan(values), 0, values.clip(-_HUGE, _HUGE))
