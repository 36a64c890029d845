"""What the evidence needs to know of a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model import Task
from ._calibration import Calibration
from ._sample import Estimate, Sample

_FEW_ROWS, _FEW_OF_A_CLASS = 30, 10


@dataclass(frozen=True)
class Measures(ABC):
    """The measures of one task, with their intervals."""

    task: Task

    @property
    @abstractmethod
    def titles(self) -> dict[str, str]:
        """The title of each measure of the model as a whole. The first is the task's own."""

    @property
    def in_folds(self) -> tuple[str, ...]:
        """The measures of a cross-validation."""
        return tuple(self.titles)

    @property
    def by_level(self) -> dict[str, str]:
        """Short headings for the measures that stand beside the task's own for each level."""
        return {name: self.titles[name].lower() for name in list(self.titles)[1:]}

    @abstractmethod
    def performance(self, sample: Sample) -> tuple[float, np.ndarray]:
        """Return the task's own measure, and the rows' influence on it."""

    @abstractmethod
    def totals(self, sample: Sample) -> dict[str, float]:
        """Count what was ``observed`` and ``expected``, and for classes the confusion table."""

    @abstractmethod
    def calibrations(self, sample: Sample) -> list[Calibration]:
        """List what can be well or badly calibrated."""

    def losses(self, sample: Sample) -> tuple[str, float, float]:
        """Name the mean loss, and give it for the model and for the best constant."""
        classes = np.arange(len(self.task.labels))[-len(sample.scores) :, None]
        truth = sample.y == classes
        rates = np.average(truth, axis=1, weights=sample.weights, keepdims=True)
        own, constant = (
            float(np.average(((truth - shares) ** 2).sum(axis=0), weights=sample.weights))
            for shares in (self.task.expected(sample.scores), rates)
        )
        return "Brier score", own, constant

    @abstractmethod
    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        """Compute the measures that have `titles`, and any details."""

    @abstractmethod
    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        """Give the target, and the output of the model with this `name`, as a table's columns."""

    def details(self, sample: Sample, figures: pd.Series) -> dict[str, pd.DataFrame]:
        """Lay out further tables by title. `figures` holds the text of every estimate."""
        return {}

    def counts(self, sample: Sample) -> str:
        """Say how much there is to judge by."""
        return f"{sample.cases():,} rows"

    def caution(self, sample: Sample) -> str:
        """Say in a word or two why the measures of these rows mean little, if they do."""
        if np.ptp(sample.y) == 0:
            return "one class" if self.task.has_classes else "one value"
        classes = (sample.cases(sample.y == code) for code in range(len(self.task.labels)))
        few = sample.cases() < _FEW_ROWS or any(count < _FEW_OF_A_CLASS for count in classes)
        return "small" if few else ""

    def metrics(self, sample: Sample) -> pd.DataFrame:
        """Tabulate the measures with their intervals."""
        with np.errstate(all="ignore"):  # What the rows cannot tell comes out as NaN.
            found = self.estimates(sample)
        return pd.DataFrame(found.values(), pd.Index(found, name="measure"), dtype=float)
