"""Raw rows with their target and their study design."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..model import Task
from ..variables import check_lengths, check_weights


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, with each row's target, weight and group. `name` says which rows they are.

    `y` is the target as the task encodes it, with NaN where it is missing.
    """

    task: Task
    X: Any
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    name: str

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
        encoded = task.encode(y)
        check_lengths(len(X), encoded)
        if groups is not None:
            groups = one_for_each_row(groups, len(X), "groups").to_numpy()
            if absent := np.sum(pd.isna(groups) & ~np.isnan(encoded)):
                raise ValueError(f"Every row needs a group, but {absent:,} in {name} have none.")
        return cls(task, X, encoded, check_weights(sample_weight, len(X)), groups, name)

    @property
    def target(self) -> pd.Series:
        """The target in the task's own labels, so that any part of the rows has the same event."""
        values = self.y
        if self.task.labels:
            labels = np.array([*self.task.labels, None], dtype=object)
            values = labels[np.nan_to_num(self.y, nan=-1).astype(int)]
        return pd.Series(values, name=self.task.name)

    @property
    def counted(self) -> np.ndarray:
        """The positions of the rows that have a target and a weight."""
        return np.flatnonzero(~np.isnan(self.y) & (self.weights > 0))

    def check_variety(self) -> None:
        """Raise `ValueError` unless a model could be judged on these rows."""
        if (count := len(np.unique(self.y[self.counted]))) < 2:
            found = "only one class or value" if count else "no value"
            raise ValueError(f"The target has {found} in {self.name}, so no model can be judged.")

    def __getitem__(self, rows: np.ndarray) -> Rows:
        groups = None if self.groups is None else self.groups[rows]
        X, y, weights = self.X.iloc[rows], self.y[rows], self.weights[rows]
        return replace(self, X=X, y=y, weights=weights, groups=groups)


def one_for_each_row(labels: Any, rows: int, name: str) -> pd.Series:
    """Read an argument that labels the rows, by position."""
    values = np.asarray(labels, dtype=object)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} needs one label for each of {rows} rows, not {values.shape}.")
    return pd.Series(values.ravel()).infer_objects()
