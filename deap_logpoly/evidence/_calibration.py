"""Plain sentences for predictions that are too high, too extreme, or no better than a constant."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from ._sample import Sample
from ._wording import count_text

_CONFIDENCE = 0.97
_USABLE_SLOPES = (0.8, 1.25)


class Calibration(NamedTuple):
    """The totals of an event, a class or a target, and where its measures are in the metrics.

    Attributes
    ----------
    subject, unit
        What is predicted, and what the totals count.
    suffix
        What follows ``calibration_intercept`` and ``calibration_slope`` in the measures' names.
    tolerance
        The largest calibration intercept that does no harm.
    """

    subject: str
    unit: str
    suffix: str
    observed: float
    expected: float
    tolerance: float


def calibration_cautions(
    parts: list[Calibration], metrics: pd.DataFrame, sample: Sample, training_size: float
) -> Iterator[str]:
    """Name the faults that are both beyond chance and large enough to matter.

    A model's own intercept has the sampling error of its training rows. That is allowed for, or a
    large sample of the very same population would get a caution.
    """
    confidence = 1 - (1 - _CONFIDENCE) / len(parts)
    widening = sample.quantile(confidence) / sample.quantile(sample.confidence)
    for part in parts:
        intercept, _, upper = metrics.loc[f"calibration_intercept{part.suffix}"]
        margin = widening * (upper - intercept) * (1 + len(sample.y) / training_size) ** 0.5
        if abs(intercept) > margin and abs(intercept) > part.tolerance:
            fault = "too low" if intercept > 0 else "too high"
            yield (
                f"Calibration fails: the {part.subject} are {fault}. The model expected "
                f"{count_text(part.expected)} {part.unit}, against {count_text(part.observed)} "
                "observed."
            )
        slope, _, upper = metrics.loc[f"calibration_slope{part.suffix}"]
        margin = widening * (upper - slope)
        if slope + margin < _USABLE_SLOPES[0] or slope - margin > _USABLE_SLOPES[1]:
            fault = "too extreme" if slope < 1 else "too close to their mean"
            yield (
                f"Calibration fails: the {part.subject} are {fault}. The slope is {slope:.2f}, "
                "where 1 is ideal."
            )
