"""A table with the variables that a search works on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..tables import MAX_COLUMNS
from ._column import Column, Transforms
from ._kinds import STAGES
from ._leaks import leak_notice
from ._levels import FEWEST_ROWS, known_spellings
from ._numeric import Numeric, learn_numeric
from ._table import Table
from ._variables import Complexity, Variable

_MAX_VARIABLES = 2 * MAX_COLUMNS
_OUTLYING = 1.7
"""In a few hundred normal numbers, the range is about 1.5 times that of the middle 95%."""


@dataclass(frozen=True, eq=False)
class TrainingSet(Table):
    """A table, and what was learnt from it.

    Attributes
    ----------
    retired
        Variables that stored trees may name, but that no search proposes.
    leaks
        Notices about columns that give the target away.
    """

    transforms: Transforms
    variables: tuple[Variable, ...]
    retired: frozenset[Variable]
    leaks: tuple[str, ...]

    @cached_property
    def inert(self) -> frozenset[int]:
        """The variables of redundant numeric columns, which no formula uses.

        They keep their place, so that in a table of numbers variable i is column i.
        """
        return frozenset(i for i, v in enumerate(self.variables) if v.column in self.redundant)

    @cached_property
    def offered(self) -> list[int]:
        """The variables that a search may propose."""
        return [
            index
            for index, variable in enumerate(self.variables)
            if index not in self.inert and variable not in self.retired
        ]

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The spellings that each text column is known to have."""
        texts = {name: c for name, c in self.cells.items() if isinstance(c, pd.Categorical)}
        return {name: known_spellings(cells) for name, cells in texts.items()}

    def values(self, indices: Iterable[int]) -> np.ndarray:
        """Compute some variables, as an array of shape (variables, rows)."""
        variables = [self.variables[index] for index in indices]
        values = np.empty((len(variables), len(self.outcomes.y)))
        for row, variable in zip(values, variables, strict=True):
            row[:] = variable.values(self.cells[variable.column])
        return values

    def __getitem__(self, rows: np.ndarray) -> TrainingSet:
        """Take some rows, with the same variables."""
        return replace(
            self,
            cells={name: column[rows] for name, column in self.cells.items()},
            outcomes=self.outcomes[rows],
            used=np.ones(len(rows), dtype=bool),
            copy_of=np.arange(len(rows)),
        )

    def outlying_columns(self) -> set[str]:
        """Name the columns that reach much further than their bounds, as a normal one does not."""
        names = set()
        for name, variable in self._transformed().items():
            amounts = variable.untransformed().values(self.cells[name])
            if np.ptp(amounts) > _OUTLYING * np.ptp(amounts.clip(*variable.limits)):
                names.add(name)
        return names

    def relearnt(self) -> TrainingSet:
        """Learn each number's bounds and logarithm afresh, as they alone have seen the target.

        The variables keep their positions, so a polynomial means the same before and after.
        """
        fresh: dict[Variable, Variable] = {}
        for name, variable in self._transformed().items():
            if variable.complexity != Complexity.PLAIN and not variable.binary:
                (fresh[variable],) = learn_numeric(_column(self, name, self.transforms))
        variables = tuple(variable.relearnt(fresh) for variable in self.variables)
        retired = {variable.relearnt(fresh) for variable in self.retired}
        return replace(self, variables=variables, retired=frozenset(retired))

    def _transformed(self) -> dict[str, Numeric]:
        """Give each numeric column's first variable, which has all the transforms."""
        numbers = [variable for variable in self.variables if isinstance(variable, Numeric)]
        return {variable.column: variable for variable in reversed(numbers)}


class SampleValues:
    """The variables on some rows, each computed when it is asked for: ``values[i]``."""

    def __init__(self, data: TrainingSet, rows: np.ndarray | slice) -> None:
        self.variables = data.variables
        self.cells = {name: cells[rows] for name, cells in data.cells.items()}
        self.rows = len(data.outcomes.y[rows])

    def __getitem__(self, index: int) -> np.ndarray:
        variable = self.variables[index]
        return variable.values(self.cells[variable.column])


def learn_variables(table: Table, transforms: Transforms) -> TrainingSet:
    """Learn each kind of variable from each column."""
    by_stage: list[list[Variable]] = [[] for _ in STAGES]
    retired, notices, leaks = [], list(table.notices), []
    for name in table.cells:
        column, stages = _learn_column(table, name, transforms)
        for stage, learnt in zip(by_stage, stages, strict=False):
            stage += learnt
        retired += column.retired
        notices += column.notices
        if name not in table.redundant and (leak := leak_notice(column)):
            leaks.append(leak)
    if len(by_stage[0]) > _MAX_VARIABLES:
        raise ValueError(
            f"The table gives {len(by_stage[0]):,} variables; the limit is {_MAX_VARIABLES:,}."
        )
    data = TrainingSet(
        **vars(replace(table, notices=tuple(notices))),
        transforms=transforms,
        variables=tuple(variable for stage in by_stage for variable in stage),
        retired=frozenset(retired),
        leaks=tuple(leaks),
    )
    if not data.offered:
        raise ValueError(f"The table has no usable input: no level has {FEWEST_ROWS} rows.")
    return data


def _column(table: Table, name: str, transforms: Transforms) -> Column:
    return Column(
        name,
        table.cells[name],
        table.outcomes,
        transforms,
        table_width=len(table.cells),
        codes=table.declarations.codes_of(name),
        order=table.declarations.orders.get(name, ()),
    )


def _learn_column(
    table: Table, name: str, transforms: Transforms
) -> tuple[Column, Sequence[Sequence[Variable]]]:
    """Take one column through the stages, and list what each stage has learnt."""
    column = _column(table, name, transforms)
    if name in table.redundant:
        return column, [learn_numeric(column)]
    stages = []
    for stage in STAGES:
        stages.append([variable for learn in stage.values() for variable in learn(column)])
        column.variables.extend(stages[-1])
    return column, stages
