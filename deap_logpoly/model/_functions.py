"""Some members of `Model` as functions, for the callers that still use them so."""

from typing import Any

import numpy as np

from ._model import Model
from ._task import Task

performance = Model.performance
predictions = Model.outputs


def task_of(model: Model) -> Task:
    """Return the task that a model was made for."""
    return model.task


def output_names(model: Model) -> list[str]:
    """Name the columns of a scored table."""
    return model.output_names


def reasons(model: Model, X: Any, count: int) -> dict[str, np.ndarray]:
    """Name the columns that raise each row's score the most."""
    table = model.explain(X, reasons=count)
    return {name: column.to_numpy(dtype=str) for name, column in table.items()}


def missing_marks(model: Model) -> tuple[str, ...]:
    """Return the marks for a missing cell that were declared in training."""
    return model.formula.schema.missing
