"""What the evidence needs to know of a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..model import Task
from ._sample import Estimate, Sample

_FEW_ROWS, _FEW_OF_A_CLASS = 30, 10


@dataclass(frozen=True)
class Yardstick(ABC):
    """A task's measures, and the plain model that a search must beat.

    Attributes
    ----------
    measures
        The title of each measure of the model as a whole.
    in_folds
        The measures of a cross-validation. The first is the task's own.
    baseline
        The kind of regression that is the baseline.
    """

    task: Task
    measures: ClassVar[dict[str, str]]
    in_folds: ClassVar[tuple[str, ...]]
    baseline: ClassVar[str] = "logistic"

    @abstractmethod
    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        """Compute the `measures`, and any details."""

    @abstractmethod
    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores into encoded predictions."""

    @abstractmethod
    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        """Give the target, and the output of the model with this `name`, as a table's columns."""

    def details(self, figures: pd.Series) -> dict[str, pd.DataFrame]:
        """Lay out, by title, those `figures` of the estimates that are not among `measures`."""
        return {}

    def baseline_estimator(self) -> Any:
        """Make the baseline, as a scikit-learn estimator for standardised inputs."""
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=1000)

    def counts(self, sample: Sample) -> str:
        """Say how much there is to judge by."""
        return f"{sample.count():,} rows"

    def caution(self, sample: Sample) -> str:
        """Say in a word or two why the measures of these rows mean little, if they do."""
        if np.ptp(sample.y) == 0:
            return "one class" if self.task.labels else "one value"
        classes = (sample.count(sample.y == code) for code in range(len(self.task.labels)))
        few = sample.count() < _FEW_ROWS or any(count < _FEW_OF_A_CLASS for count in classes)
        return "small" if few else ""

    def metrics(self, sample: Sample) -> pd.DataFrame:
        """Tabulate the measures with their intervals."""
        with np.errstate(all="ignore"):  # What the rows cannot tell comes out as NaN.
            found = self.estimates(sample)
        return pd.DataFrame(found.values(), pd.Index(found, name="measure"), dtype=float)
