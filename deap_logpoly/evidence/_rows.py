"""Raw rows with their target and their study design, and the levels that they fall into."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..model import Task, one_for_each_row
from ..tables import as_frame, find_column, normalised, numbers_in, read_text
from ..variables import Outcomes

_MAX_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Rows(Outcomes):
    """Outcomes with their table of inputs. `name` says which rows they are.

    `y` is the target as the task encodes it, with NaN where it is missing. The weights are as
    the user gave them. If they come from an `exposure` column, the target was divided by it.
    """

    task: Task
    X: Any
    name: str
    exposure: str | None = None

    @classmethod
    def read(
        cls,
        task: Task,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        name: str = "the new rows",
    ) -> Rows:
        """Encode the target, and check that all parts have one entry for each row."""
        return cls(
            **vars(task.outcomes(y, sample_weight, len(X), groups)), task=task, X=X, name=name
        )

    @property
    def has_exposures(self) -> bool:
        """Whether a row of any weight is one observation."""
        return self.task.weight_is_exposure and self.copies is None

    @property
    def target(self) -> pd.Series:
        """The target in the task's own labels, so that any part of the rows has the same event."""
        values = self.y
        if self.has_classes:
            labels = np.array([*self.task.labels, None], dtype=object)
            values = labels[np.nan_to_num(self.y, nan=-1).astype(int)]
        return pd.Series(values, name=self.task.name)

    def check_variety(self) -> None:
        """Raise `ValueError` unless a model could be judged on these rows."""
        if (count := len(np.unique(self.y[self.counted]))) < 2:
            found = "only one class or value" if count else "no value"
            raise ValueError(f"The target has {found} in {self.name}, so no model can be judged.")

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        outcomes = Outcomes.__getitem__(replace(self, X=None), rows)
        return replace(outcomes, X=self.X.iloc[rows])


def rows_by_level(by: Any, rows: Rows) -> tuple[str, dict[str, np.ndarray]]:
    """Name the breakdown, and give each level the positions of its rows among those that count.

    With several columns, each is split by itself, and its levels are named as in ``grade = A``.
    """
    columns, positions = _columns(by, rows), {}
    for name, labels in columns.items():
        levels = _levels(name, labels, rows)
        for level, members in levels.groupby(levels, observed=True):
            positions[f"{name} = {level}" if len(columns) > 1 else level] = members.index.to_numpy()
    return " and ".join(columns), positions


def _columns(by: Any, rows: Rows) -> dict[str, Any]:
    """Read `by` as a table, the names of columns, or a label for each row."""
    if isinstance(by, str):
        by = [by]
    elif len(getattr(by, "columns", ())) > 0:
        return dict(as_frame(by).items())
    is_names = isinstance(by, list | tuple) and all(isinstance(name, str) for name in by)
    if is_names and 0 < len(by) < len(rows.y):
        frame = as_frame(rows.X)
        found = [find_column(name, list(frame.columns)) for name in by]
        return {name: frame[name] for name in found}
    return {str(getattr(by, "name", None) or "level"): by}


def _levels(name: str, labels: Any, rows: Rows) -> pd.Series:
    """Give each row that counts its level. Spellings of one level are merged, as in a model."""
    cells = read_text(one_for_each_row(labels, len(rows.y), "by")[rows.counted])
    first = {normalised(text): text for text in reversed(cells.categories)}
    if len(first) > _MAX_LEVELS:
        raise ValueError(
            f"There are {len(first):,} levels of {name!r} to judge by, and the limit is "
            f"{_MAX_LEVELS}. Sort the values into a few bands first."
        )
    spelt = [*(first[normalised(text)] for text in cells.categories), "(missing)"]
    order = np.lexsort([cells.categories.map(normalised), numbers_in(cells)])
    ordered = dict.fromkeys(spelt[index] for index in [*order, -1])
    return pd.Series(pd.Categorical(np.array(spelt)[cells.codes], list(ordered)))
