"""What variables are learnt from: one column of the training rows, beside their target."""

from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import TypeVar

import numpy as np

from ._levels import Levels
from ._table import Table
from ._variables import Variable

V = TypeVar("V", bound=Variable)


@dataclass(frozen=True)
class Transforms:
    """What may be done to the columns.

    Attributes
    ----------
    bends
        Whether numbers get bends and steps.
    alternatives
        Whether a column gets several forms, among which the search chooses. Without them it has
        one form, with all the transforms that suit it.
    powers
        Whether positive columns get reciprocals and square roots.
    log_link
        Whether the prediction is the exponential of the score.
    """

    center: bool
    clip: bool
    log: bool
    bends: bool = False
    alternatives: bool = False
    powers: bool = False
    log_link: bool = False


class Stage(IntEnum):
    """Variables are numbered by stage and then by column. Checkpoints name them by number.

    So these stages never change. A variable without one comes after them, in the order of `KINDS`.
    """

    FIRST = auto()
    MISSING = auto()
    CODES = auto()
    COARSE_KNOTS = auto()
    SECOND_FORMS = auto()
    FURTHER_FORMS = auto()
    FURTHER_LEVELS = auto()
    FINE_KNOTS = auto()
    NARROW_LOGARITHMS = auto()


class Column:
    """One column's training cells, and what has been learnt from them so far.

    Attributes
    ----------
    table_width
        The number of columns, which share a limited number of knots.
    codes
        Numbers that are codes and not amounts.
    order
        The levels from lowest to highest, if they have an order.
    amounts, ascending
        The numbers that are neither missing nor codes, in order, and their rows. Text has none.
    is_continuous, is_positive
        Whether there are more than two different amounts, and whether they are also all above 0.
    """

    def __init__(self, table: Table, name: str, transforms: Transforms) -> None:
        self.name, self.cells, self.outcomes = name, table.cells[name], table.outcomes
        self.transforms, self.table_width = transforms, len(table.cells)
        self.codes = table.declarations.codes_of(name)
        self.order = table.declarations.orders.get(name, ())
        self.text = not isinstance(self.cells, np.ndarray)

        numbers = np.empty(0) if self.text else self.cells
        numbers = np.where(np.isin(numbers, self.codes), np.nan, numbers)
        rows = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        self.amounts, self.ascending = numbers[rows], self.outcomes[rows]
        self.is_continuous = bool(np.count_nonzero(self.amounts[1:] > self.amounts[:-1]) > 1)
        self.is_positive = self.is_continuous and bool(self.amounts[0] > 0)

        self.variables: list[tuple[Stage | None, Variable]] = []
        self.retired: set[Variable] = set()
        self.notices: list[str] = []

    @cached_property
    def levels(self) -> Levels:
        """The levels of a text column."""
        return Levels(self.cells, self.outcomes.weights)

    def add(self, variable: Variable, stage: Stage | None = None, retired: bool = False) -> None:
        """Note a variable. Stored trees may name a `retired` one, but no search proposes it."""
        self.variables.append((stage, variable))
        if retired:
            self.retired.add(variable)

    def learnt(self, kind: type[V], stage: Stage = Stage.FIRST) -> list[V]:
        """List the variables of one kind that a stage has so far."""
        return [v for own, v in self.variables if own == stage and isinstance(v, kind)]
