"""The variables of a formula: each is one learnt function of one column."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from ..expression import Expression, IsCode, IsLevel, IsMissing, Leaf, Number, interpret, leaves
from ..tables import Cells, matches, read_numbers, read_text

_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "add": np.add,
    "subtract": np.subtract,
    "divide": np.divide,
    "max": np.maximum,
    "ln": np.log,
    "sqrt": np.sqrt,
    "asinh": np.arcsinh,
    ">": lambda a, b: (a > b).astype(float),
    ">=": lambda a, b: (a >= b).astype(float),
    "<": lambda a, b: (a < b).astype(float),
    "<=": lambda a, b: (a <= b).astype(float),
}


class Complexity(IntEnum):
    """How much was chosen to make a variable from its column. The search pays this in deviance."""

    PLAIN = 0
    TRANSFORMED = 1
    POWER = 2
    KNOTTED = 3


@dataclass(frozen=True)
class Variable(ABC):
    """A function of one column, and the traits that the search asks of it.

    The traits given here are those of a 0/1 indicator.
    """

    column: str

    @abstractmethod
    def expression(self) -> Expression:
        """Say how the value follows from the cell. Scoring and all exports work from this."""

    @property
    def leaf(self) -> Leaf:
        """The node that reads the cell. An `expression` may repeat it, but has no other."""
        return next(node for node in leaves(self.expression()) if isinstance(node, Leaf))

    @property
    def text(self) -> bool:
        """Whether the column is read as text."""
        return False

    @property
    def idempotent(self) -> bool:
        """Whether it has only two values, so that a power of it says nothing new."""
        return True

    @property
    def in_units(self) -> bool:
        """Whether its coefficient is the effect of one unit of its column, or of being on."""
        return True

    @property
    def direction(self) -> int | None:
        """1 if it never falls as its column grows, -1 if it never rises, None if it may do both.

        It is 0 for the indicator of a cell that holds no amount.
        """
        return 0

    @property
    def exponent(self) -> float:
        """What one such factor adds to its column's exponent in a term."""
        return 1.0

    @property
    def complexity(self) -> Complexity:
        """How far it is from the plain column."""
        return Complexity.PLAIN

    @property
    def shape(self) -> Hashable:
        """What it has in common with variables that differ only in a bound, centre or logarithm.

        A formula never has two terms whose factors have the same shapes.
        """
        return self

    @property
    def is_complement(self) -> bool:
        """Whether it is 1 less a variable that reads better, and so is new only in a product."""
        return False

    @property
    def bounded(self) -> bool:
        """Whether it stays within limits, however wild a cell is."""
        return True

    @property
    def non_negative(self) -> bool:
        """Whether it is at least 0 for any cell at all."""
        return True

    def relearnt(self, fresh: Mapping["Variable", "Variable"]) -> "Variable":
        """Give this variable as it is once the keys of `fresh` have been learnt from other rows."""
        return self

    def values(self, cells: Cells) -> np.ndarray:
        """Compute the variable from its column."""
        return interpret(self.expression(), lambda leaf: _leaf_values(leaf, cells), _OPERATIONS)


def read_cells(variables: Sequence[Variable], frame: pd.DataFrame) -> dict[str, Cells]:
    """Read each column of some variables from raw rows, as text or as numbers."""
    is_text = {variable.column: variable.text for variable in variables}
    return {
        name: read_text(frame[name])
        if text
        else read_numbers(frame[name], _codes_of(name, variables))
        for name, text in is_text.items()
    }


def variable_values(variables: Sequence[Variable], frame: pd.DataFrame) -> np.ndarray:
    """Compute variables from raw rows, as an array of shape (variables, rows)."""
    cells = read_cells(variables, frame)
    values = np.empty((len(variables), len(frame)))
    for row, variable in zip(values, variables, strict=True):
        row[:] = variable.values(cells[variable.column])
    return values


def _codes_of(column: str, variables: Sequence[Variable]) -> set[float]:
    nodes = [variable.leaf for variable in variables if variable.column == column]
    filled = {code for node in nodes if isinstance(node, Number) for code in node.codes}
    return filled | {node.code for node in nodes if isinstance(node, IsCode)}


def _leaf_values(leaf: Expression, cells: Cells) -> np.ndarray:
    match leaf:
        case float():
            return np.asarray(leaf)
        case Number():
            absent = np.isnan(cells)
            for code in leaf.codes:
                absent |= cells == code
            values = np.where(absent, leaf.fill, cells)
            if leaf.low > -np.inf:
                np.maximum(values, leaf.low, out=values)
            if leaf.high < np.inf:
                np.minimum(values, leaf.high, out=values)
            return values
        case IsCode():
            return (cells == leaf.code).astype(float)
        case IsLevel(if_missing=True):
            return (matches(cells, leaf.spellings) | pd.isna(cells)).astype(float)
        case IsLevel():
            return matches(cells, leaf.spellings).astype(float)
        case IsMissing():
            return pd.isna(cells).astype(float)
    return np.asarray(leaf)
