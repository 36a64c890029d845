"""What the evidence needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ..model import Task, count_text
from ._sample import Estimate, Sample

_FEW_ROWS, _FEW_OF_A_CLASS = 30, 10
_CONFIDENCE = 0.97
_USABLE_SLOPES = (0.8, 1.25)
_HARMLESS_SHIFT = 0.15
"""A calibration intercept that matters little, in log-odds."""


@dataclass(frozen=True)
class Measures(ABC):
    """The measures of one task, with their intervals. The defaults are those of classes."""

    task: Task
    totals_title: ClassVar[str] = "Totals of the target"
    loss_title: ClassVar[str] = "Brier score"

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

    def totals_table(self, counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Pick the `totals` that a reader is shown, under a title that says what they count."""
        return {self.totals_title: counts[["rows", "observed", "expected"]].map(count_text)}

    @abstractmethod
    def totals(self, sample: Sample) -> dict[str, float]:
        """Count what was ``observed`` and ``expected``, and for classes the confusion table."""

    @property
    @abstractmethod
    def calibrated(self) -> dict[str, tuple[str, str]]:
        """By the suffix of its totals and measures, what is predicted and what the totals count."""

    def shift(self, sample: Sample, metrics: pd.DataFrame, suffix: str) -> tuple[pd.Series, float]:
        """Give how far the predictions are too low on the whole, and the most that does no harm."""
        return metrics.loc[f"calibration_intercept{suffix}"], _HARMLESS_SHIFT

    def losses(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Give each row's loss under the model, and under the best constant."""
        classes = np.arange(len(self.task.labels))[-len(sample.scores) :, None]
        truth, shares = sample.y == classes, self.task.expected(sample.scores)
        rates = np.average(truth, axis=1, weights=sample.weights, keepdims=True)
        return ((truth - shares) ** 2).sum(axis=0), ((truth - rates) ** 2).sum(axis=0)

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
            return "one class" if sample.classes else "one value"
        classes = (sample.cases(sample.y == code) for code in range(len(self.task.labels)))
        few = sample.cases() < _FEW_ROWS or any(count < _FEW_OF_A_CLASS for count in classes)
        return "small" if few else ""

    def metrics(self, sample: Sample) -> pd.DataFrame:
        """Tabulate the measures with their intervals."""
        with np.errstate(all="ignore"):  # What the rows cannot tell comes out as NaN.
            found = self.estimates(sample)
        return pd.DataFrame(found.values(), pd.Index(found, name="measure"), dtype=float)

    def faults(self, sample: Sample, metrics: pd.DataFrame, training_size: float) -> Iterator[str]:
        """Name the faults of calibration that are both beyond chance and large enough to matter.

        A model's own intercept has the sampling error of its training rows. That is allowed for, or
        a large sample of the very same population would get a caution.
        """
        totals, confidence = self.totals(sample), 1 - (1 - _CONFIDENCE) / len(self.calibrated)
        widening = sample.quantile(confidence) / sample.quantile(sample.confidence)
        for suffix, (subject, unit) in self.calibrated.items():
            (shift, _, upper), harmless = self.shift(sample, metrics, suffix)
            margin = widening * (upper - shift) * (1 + len(sample.y) / training_size) ** 0.5
            if abs(shift) > margin and abs(shift) > harmless:
                expected, observed = totals[f"expected{suffix}"], totals[f"observed{suffix}"]
                fault = "too low" if shift > 0 else "too high"
                yield (
                    f"Calibration fails: the {subject} are {fault}. The model expected "
                    f"{count_text(expected)} {unit}, against {count_text(observed)} observed."
                )
            slope, _, upper = metrics.loc[f"calibration_slope{suffix}"]
            margin = widening * (upper - slope)
            if slope + margin < _USABLE_SLOPES[0] or slope - margin > _USABLE_SLOPES[1]:
                fault = "too extreme" if slope < 1 else "too close to their mean"
                yield (
                    f"Calibration fails: the {subject} are {fault}. The slope is {slope:.2f}, "
                    "where 1 is ideal."
                )
