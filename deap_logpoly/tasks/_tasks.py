"""The list of the tasks, and the choice of one for a target."""

from collections.abc import Sequence
from typing import Any

from ..expression import Label
from ..model import Model, Task
from ..storage import PathLike
from ..tables import argument
from ..training import MAX_CLASSES, distinct_values, find_classes, is_key_name
from ._binary import Binary
from ._linked import Counted, Linked, Relative
from ._log_link import Gamma, Poisson
from ._multiclass import Multiclass
from ._regression import Regression

TASKS: tuple[type[Task], ...] = (
    Binary,
    Multiclass,
    Linked,
    Relative,
    Counted,
    Regression,
    Poisson,
    Gamma,
)


def classification_task(y: Any, positive: Label | None = None) -> Task:
    """Read a target that is known to hold classes."""
    return (Binary if len(find_classes(y).labels) == 2 else Multiclass).read(y, positive)


def regression_task(y: Any, family: str) -> Regression:
    """Read a target that is known to hold numbers."""
    families = {task.family_name: task for task in TASKS if issubclass(task, Regression)}
    if family not in families:
        raise ValueError(f"family must be one of {', '.join(map(repr, families))}, not {family!r}.")
    return families[family].read(y)


def choose_task(y: Any, positive: Label | None = None, kind: str | None = None) -> Task:
    """Read the task of this `kind` or, without one, the task that the target leaves no doubt of."""
    if kind is not None:
        return {task.kind: task for task in TASKS}[kind].read(y, positive)
    target = distinct_values(y)
    count, numbers = len(target.labels), [x for x in target.labels if not isinstance(x, str)]
    if count == 2 or len(numbers) < count:
        return classification_task(y, positive)
    if not target.continuous and count <= MAX_CLASSES:
        raise ValueError(
            f"The target, {target}, holds {count} different whole numbers, which could be classes "
            f"or amounts. Say which, with {argument('task', 'multiclass')} or "
            f"{argument('task', 'regression')}."
        )
    like_a_key = is_key_name(target.name or "") or max(numbers) - min(numbers) < 1.5 * count
    if not target.continuous and count == len(y) and like_a_key:
        raise ValueError(
            f"The target, {target}, numbers the rows like an identifier. Name another "
            f"{argument('target')} or, if it is an amount, pass {argument('task', 'regression')}."
        )
    return Regression.read(y, positive)


def load(path: PathLike, functions: Sequence[Any] = ()) -> Any:
    """Read a stored model of any task. A damaged or newer file raises `ValueError`.

    Parameters
    ----------
    path
        A file from a model's ``save``, or the ``model.json`` of ``deap-logpoly fit``.
    functions
        Each `Function` of your own that the model uses. A file holds only its name.
    """
    return Model.load(path, functions)
