"""Raw rows with their target and their study design."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..model import Task
from ..variables import Outcomes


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
