"""A table with the variables that a search works on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..tables import MAX_COLUMNS
from ._column import Column, Stage, Transforms
from ._kinds import KINDS
from ._leaks import leak_notice
from ._levels import FEWEST_ROWS, MAX_LEVELS, Levels
from ._numeric import Numeric, transformed
from ._table import Table
from ._variables import Variable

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
    outlying
        The columns that reach much further than their bounds, as a normal one does not.
    required
        The terms of every formula, each with whether its factors must keep their very forms.
    """

    transforms: Transforms
    variables: tuple[Variable, ...]
    retired: frozenset[Variable]
    leaks: tuple[str, ...]
    outlying: frozenset[str]
    required: Mapping[tuple[int, ...], bool] = field(default_factory=dict)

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
        return {name: Levels(cells).known_spellings for name, cells in texts.items()}

    def __getitem__(self, rows: np.ndarray) -> TrainingSet:
        """Take some rows, with the same variables."""
        return replace(
            self,
            cells={name: column[rows] for name, column in self.cells.items()},
            outcomes=self.outcomes[rows],
            copy_of=np.arange(len(rows)),
            grouped=None,
        )

    def relearnt(self) -> TrainingSet:
        """Learn bounds and logarithms afresh, as they alone have seen the target.

        The variables keep their positions, so a polynomial means the same before and after. A
        column with neither outliers nor a logarithm stays, as its bounds hardly bend its line.
        """
        fresh: dict[Variable, Variable] = {}
        # Each numeric column's first variable has all the transforms.
        first = {v.column: v for v in reversed(self.variables) if isinstance(v, Numeric)}
        for name, variable in first.items():
            if name in self.outlying or variable.log_scale is not None:
                fresh[variable] = transformed(Column(self, name, self.transforms))
        variables = tuple(variable.relearnt(fresh) for variable in self.variables)
        retired = {variable.relearnt(fresh) for variable in self.retired}
        return replace(self, variables=variables, retired=frozenset(retired))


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
    _check_size(table)
    stages: dict[int, list[Variable]] = defaultdict(list)
    later = {kind: len(Stage) + place for place, kind in enumerate(KINDS, start=1)}
    retired, notices, leaks, outlying = set(), list(table.notices), [], set()
    for name in table.cells:
        column = Column(table, name, transforms)
        if name in table.redundant:
            stages[Stage.FIRST] += [] if column.text else [transformed(column)]
            continue
        for learn in KINDS.values():
            learn(column)
        for stage, variable in column.variables:
            stages[stage or later[type(variable)]].append(variable)
        retired |= column.retired
        notices += column.notices
        if leak := leak_notice(column):
            leaks.append(leak)
        if _has_outliers(column):
            outlying.add(name)
    data = TrainingSet(
        **vars(replace(table, notices=tuple(notices))),
        transforms=transforms,
        variables=tuple(variable for stage in sorted(stages) for variable in stages[stage]),
        retired=frozenset(retired),
        leaks=tuple(leaks),
        outlying=frozenset(outlying),
    )
    if not data.offered:
        raise ValueError(f"The table has no usable input: no level has {FEWEST_ROWS} rows.")
    return data


def _check_size(table: Table) -> None:
    """Refuse too many levels or variables now, and not after learning them."""
    variables = 0
    for name, cells in table.cells.items():
        if not isinstance(cells, pd.Categorical):
            variables += 1
        elif name not in table.redundant:
            levels = Levels(cells, table.outcomes.weights)
            if (count := len(levels.names)) > MAX_LEVELS:
                raise ValueError(
                    f"Column {name!r} has {count:,} levels; the limit is {MAX_LEVELS:,}."
                )
            variables += (levels.counts >= FEWEST_ROWS).sum() - (levels.left_out is not None)
    if variables > _MAX_VARIABLES:
        raise ValueError(
            f"The table gives {variables:,} variables; the limit is {_MAX_VARIABLES:,}."
        )


def _has_outliers(column: Column) -> bool:
    if column.text:
        return False
    ends = column.amounts[[0, -1]]
    return bool(np.ptp(ends) > _OUTLYING * np.ptp(ends.clip(*column.learnt(Numeric)[0].limits)))
