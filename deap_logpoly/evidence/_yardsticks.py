"""The list of the yardsticks."""

from ..model import Task
from ._binary import TwoClasses
from ._multiclass import SeveralClasses
from ._regression import Amounts
from ._yardstick import Yardstick

_YARDSTICKS = {"binary": TwoClasses, "multiclass": SeveralClasses, "regression": Amounts}


def yardstick_for(task: Task) -> Yardstick:
    """Return the yardstick of a task."""
    return _YARDSTICKS[task.kind](task)  # type: ignore[abstract]
