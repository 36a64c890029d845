"""What the evidence needs to know of a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..model import Task, count_text
from ._sample import Estimate, Sample

_FEW_ROWS, _FEW_OF_A_CLASS = 30, 10
_CONFIDENCE = 0.97
_USABLE_SLOPES = (0.8, 1.25)


class Calibration(NamedTuple):
    """How well an event, a class or a target is predicted.

    Attributes
    ----------
    subject, unit
        What is predicted, and what the totals count.
    shift, tolerance
        How far the predictions are too low on the whole, and the most of that which does no harm.
    """

    subject: str
    unit: str
    observed: float
    expected: float
    shift: pd.Series
    slope: pd.Series
    tolerance: float


@dataclass(frozen=True)
class Measures(ABC):
    """The measures of one task, with their intervals."""

    task: Task
    totals_title: ClassVar[str] = "Totals of the target"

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

    @abstractmethod
    def calibrations(self, sample: Sample, metrics: pd.DataFrame) -> list[Calibration]:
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
            return "one class" if sample.has_classes else "one value"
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
        parts = self.calibrations(sample, metrics)
        confidence = 1 - (1 - _CONFIDENCE) / len(parts)
        widening = sample.quantile(confidence) / sample.quantile(sample.confidence)
        for part in parts:
            shift, _, upper = part.shift
            margin = widening * (upper - shift) * (1 + len(sample.y) / training_size) ** 0.5
            if abs(shift) > margin and abs(shift) > part.tolerance:
                fault = "too low" if shift > 0 else "too high"
                yield (
                    f"Calibration fails: the {part.subject} are {fault}. The model expected "
                    f"{count_text(part.expected)} {part.unit}, against {count_text(part.observed)} "
                    "observed."
                )
            slope, _, upper = part.slope
            margin = widening * (upper - slope)
            if slope + margin < _USABLE_SLOPES[0] or slope - margin > _USABLE_SLOPES[1]:
                fault = "too extreme" if slope < 1 else "too close to their mean"
                yield (
                    f"Calibration fails: the {part.subject} are {fault}. The slope is {slope:.2f}, "
                    "where 1 is ideal."
                )
