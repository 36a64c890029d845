"""The measures that go with each task."""

from typing import Any

from ..model import Task
from ..tasks import Binary, LogLink, Multiclass, Regression
from ._classes import BinaryMeasures, MulticlassMeasures
from ._measures import Measures
from ._regression import LogLinkMeasures, RegressionMeasures

_MEASURES: dict[type[Task], Any] = {
    Binary: BinaryMeasures,
    Multiclass: MulticlassMeasures,
    LogLink: LogLinkMeasures,
    Regression: RegressionMeasures,
}


def measures_for(task: Task) -> Measures:
    """Return the measures of a task. The first kind that it belongs to decides."""
    return next(measures(task) for kind, measures in _MEASURES.items() if isinstance(task, kind))
