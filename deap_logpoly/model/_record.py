"""The plain data behind a model. These fields are the model file's, so they must stay."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field

from ..polynomial import Term
from ..tables import Schema
from ..variables import Classes, Variable, is_text, variable_values

_HUGE = 1e150
"""Where a term saturates, so that an absurd input still gives a finite score."""


@dataclass(frozen=True)
class Formula:
    """A polynomial in `variables`, in original units.

    `digits` is how many significant digits a printed coefficient needs to give the same scores.
    """

    schema: Schema
    variables: tuple[Variable, ...]
    terms: Annotated[
        tuple[Annotated[Term, Field(min_length=1, max_length=20)], ...], Field(max_length=500)
    ]
    intercept: float
    coefficients: tuple[float, ...]
    digits: Annotated[int, Field(ge=1, le=17)]

    def __post_init__(self) -> None:
        if len(self.terms) != len(self.coefficients):
            raise ValueError("There must be one coefficient for each term.")
        if {index for term in self.terms for index in term} != set(range(len(self.variables))):
            raise ValueError("The terms must use the variables, and nothing else.")
        if not set(self.columns) <= set(self.schema.columns):
            raise ValueError("A variable names a column that the table did not have.")
        if len({(v.column, is_text(v)) for v in self.variables}) != len(self.columns):
            raise ValueError("A column is read both as text and as numbers.")

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the formula reads."""
        return tuple(dict.fromkeys(variable.column for variable in self.variables))

    def variable_values(self, X: Any) -> np.ndarray:
        """Compute the variables from raw rows, as an array of shape (variables, rows)."""
        return variable_values(self.variables, self.schema.select(X, self.columns))

    def evaluate(self, X: Any) -> np.ndarray:
        """Compute the polynomial for raw rows."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = self.variable_values(X)
            total = np.full(values.shape[1], self.intercept)
            for coefficient, term in zip(self.coefficients, self.terms, strict=True):
                part = coefficient * math.prod(values[index] for index in term)
                total += np.nan_to_num(part).clip(-_HUGE, _HUGE)
        return total


@dataclass(frozen=True)
class Statistics:
    """What the rows that gave the coefficients say about them.

    Attributes
    ----------
    standard_errors
        The intercept's comes first. A coefficient that separation leaves unbounded has None.
    searched
        Whether the same rows chose the terms.
    """

    rows: Annotated[float, Field(gt=0)]
    events: float
    deviance: float
    auc: float
    ridge: float
    standard_errors: tuple[float | None, ...]
    searched: bool


@dataclass(frozen=True)
class Record:
    """All that a classifier consists of. A row is an event when its log-odds reach `cutoff`.

    `levels` holds the known spellings of each text column in use, to tell when one is unseen.
    """

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(allow_inf_nan=False, extra="forbid")

    classes: Classes
    formula: Formula
    cutoff: float
    cutoff_reason: str
    statistics: Statistics
    size: int
    criterion: float
    notices: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        if len(self.statistics.standard_errors) != 1 + len(self.formula.terms):
            raise ValueError("There must be one standard error for each coefficient.")
