"""A table with the factors that a search works on. Their positions number the trees' terminals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .factors import Factor, Term, multiplied
from .functions import CURVES, PROPOSERS, fences, first_form, level_indicators
from .polynomial import Monomial
from .tables import MAX_COLUMNS, checksums
from .training import (
    FEWEST_ROWS,
    MAX_LEVELS,
    Column,
    Levels,
    Table,
    Transforms,
    column_notices,
    leak_notice,
)

_MAX_TERMINALS = 2 * MAX_COLUMNS


@dataclass(frozen=True, eq=False)
class TrainingSet(Table):
    """A table, and what was learnt from it.

    Attributes
    ----------
    terminals
        First come each number and each level, so that in a table of numbers terminal i is column i.
        The other forms follow, and last those that were `adopted`.
    offered
        The positions of the terminals that a search may propose.
    leaks
        Notices about columns that give the target away.
    outlying
        The columns that have outliers.
    required
        The terms of every formula, each with whether its factors must keep their very forms.
    """

    transforms: Transforms
    terminals: list[Factor]
    offered: list[int]
    leaks: tuple[str, ...]
    outlying: frozenset[str]
    required: Mapping[Monomial, bool] = field(default_factory=dict)

    @cached_property
    def levels(self) -> dict[str, tuple[int, ...]]:
        """Checksums of the spellings that each text column is known to have."""
        texts = {name: c for name, c in self.cells.items() if isinstance(c, pd.Categorical)}
        return {name: checksums(Levels(cells).known_spellings) for name, cells in texts.items()}

    def __getitem__(self, rows: np.ndarray) -> TrainingSet:
        """Take some rows, with the same terminals."""
        cells, taken = {name: column[rows] for name, column in self.cells.items()}, self.rows[rows]
        parts = {"copy_of": np.arange(len(rows)), "hashes": self.hashes[rows]}
        return replace(self, cells=cells, rows=taken, given=taken, **parts)

    def term(self, monomial: Monomial) -> Term:
        """Multiply the terminals at some positions."""
        return multiplied(self.terminals[index] for index in monomial)

    def has(self, factor: Factor) -> bool:
        """Tell whether a factor can be computed from these cells."""
        cells = self.cells.get(factor.column)
        is_text = isinstance(cells, pd.Categorical)
        return cells is not None and factor.is_text == is_text and factor.is_defined()

    def adopted(self, factors: Iterable[Factor]) -> list[int]:
        """Give the positions of some factors. One that is new joins the terminals, unoffered."""
        places = {terminal: place for place, terminal in enumerate(self.terminals)}
        found = []
        for factor in factors:
            if places.setdefault(factor, len(self.terminals)) == len(self.terminals):
                self.terminals.append(factor)
            found.append(places[factor])
        return found

    def offering(self, factors: Iterable[Factor]) -> TrainingSet:
        """Return a copy in which a search may also propose some factors."""
        twin = replace(self, terminals=list(self.terminals))
        return replace(twin, offered=list(dict.fromkeys([*self.offered, *twin.adopted(factors)])))


class TerminalValues:
    """The terminals in some rows, each computed when it is asked for: ``values[i]``."""

    def __init__(self, data: TrainingSet, rows: np.ndarray | slice = slice(None)) -> None:
        self.terminals = data.terminals
        self.cells = {name: cells[rows] for name, cells in data.cells.items()}
        self.rows = len(data.rows.y[rows])

    def __getitem__(self, index: int) -> np.ndarray:
        terminal = self.terminals[index]
        return terminal.values(self.cells[terminal.column])


def learn_terminals(table: Table, transforms: Transforms) -> TrainingSet:
    """Ask each function for the factors that it can make from each column."""
    _check_size(table)
    first, others = list[Factor](), list[Factor]()
    notices, leaks, outlying = list(table.notices), list[str](), set[str]()
    for name in table.cells:
        column, is_used = Column(table, name, transforms), name not in table.redundant
        if not column.is_text:
            first.append(first_form(column))
        elif is_used:
            first += map(Factor, level_indicators(column))
        if not is_used:
            continue
        if not (column.is_text or column.amounts.size):
            raise ValueError(f"The special values of column {name!r} leave it no other value.")
        if column.is_continuous and _has_outliers(column):
            outlying.add(name)
        others += [factor for propose in PROPOSERS for factor in propose(column)]
        notices += column_notices(column)
        leaks += filter(None, [leak_notice(column)])
    terminals = list(dict.fromkeys([*first, *others]))
    used = {function for terminal in terminals for function in terminal.functions}
    if unused := [
        one for one in transforms.functions if one not in used and one.name not in CURVES
    ]:
        raise ValueError(
            f"The function {unused[0].name!r} suits no column of numbers: in the training rows it "
            "gives NaN, infinity or always the same."
        )
    offered = [place for place, one in enumerate(terminals) if one.column not in table.redundant]
    if not offered:
        raise ValueError(f"The table has no usable input: no level has {FEWEST_ROWS} rows.")
    return TrainingSet(
        **vars(replace(table, notices=tuple(notices))),
        transforms=transforms,
        terminals=terminals,
        offered=offered,
        leaks=tuple(leaks),
        outlying=frozenset(outlying),
    )


def _check_size(table: Table) -> None:
    """Refuse too many levels or terminals now, and not after learning them."""
    terminals = 0
    for name, cells in table.cells.items():
        if not isinstance(cells, pd.Categorical):
            terminals += 1
        elif name not in table.redundant:
            levels = Levels(cells, table.rows.weights, table.rows.sampled)
            if (count := len(levels.names)) > MAX_LEVELS:
                raise ValueError(
                    f"Column {name!r} has {count:,} levels; the limit is {MAX_LEVELS:,}."
                )
            terminals += (levels.counts >= FEWEST_ROWS).sum() - (levels.left_out is not None)
    if terminals > _MAX_TERMINALS:
        raise ValueError(
            f"The table has {terminals:,} numbers and levels; the limit is {_MAX_TERMINALS:,}."
        )


def _has_outliers(column: Column) -> bool:
    low, high = fences(column.amounts, column.ascending.weights)
    return bool(column.amounts[0] < low or column.amounts[-1] > high)
