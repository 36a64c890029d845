"""The list of the tasks."""

from typing import Any

from ..model import Task, read_model
from ..storage import PathLike
from ._binary import Binary
from ._regression import Regression

TASKS: tuple[type[Task], ...] = (Binary, Regression)


def load(path: PathLike) -> Any:
    """Read a stored model of any task. A damaged or newer file raises `ValueError`.

    Parameters
    ----------
    path
        A file from a model's ``save``, or the ``model.json`` of ``deap-logpoly fit``.
    """
    return read_model(path, TASKS)
