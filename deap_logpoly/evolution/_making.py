"""The functions that make a toolbox from a table."""

from typing import Any

from deap import base

from ..expression import Label
from ..model import Task
from ..search import Problem, Settings, training_set
from ..tasks import Regression, classification_task
from ._toolbox import Toolbox


def make_toolbox(
    X: Any,
    y: Any,
    settings: Settings | None = None,
    *,
    sample_weight: Any = None,
    positive: Label | None = None,
) -> base.Toolbox:
    """Make a toolbox that evolves logistic polynomials for a table with classes.

    It registers ``expr``, ``fitness``, ``individual``, ``population``, ``evaluate``, ``mate``,
    ``mutate``, ``select``, ``model``, ``losses`` and ``set_terms``, and any of them can be
    registered anew. It carries ``pset``, ``archive``, ``settings``, ``guide``, the ``names`` of the
    terminals, the ``columns`` that they come from, and the ``notices`` about the table. A change to
    it either takes effect or raises an error.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Numbers, text and booleans; cells may be missing.
    y : array of shape (rows,)
        From 2 to 20 different labels. Rows without one are left out.
    settings
        By default, ``Settings()``.
    sample_weight
        Counts of cases or sampling weights. A notice says which they were taken for.
    positive
        The event, of two classes. By default it is the label that sorts last.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere())
    >>> tree = toolbox.individual()
    >>> auc, size = toolbox.evaluate(tree)
    >>> toolbox.model(tree).n_terms == size
    True
    """
    return _toolbox(classification_task(y, positive), X, y, settings or Settings(), sample_weight)


def make_regression_toolbox(
    X: Any, y: Any, settings: Settings | None = None, *, sample_weight: Any = None
) -> base.Toolbox:
    """Make a toolbox for least-squares polynomials (Hunter, section 2.1).

    It is `make_toolbox` with another ``evaluate`` and fitness: ``(mean squared error, size)``.
    Its ``model`` gives a `RegressionPolynomial`.

    Parameters
    ----------
    X, y, sample_weight
        As for `make_toolbox`, with numbers in `y`.
    settings
        Without any, they are ``Settings(center=False, clip=False, log=False, ridge=0)``: plain
        least squares on the raw columns. Settings that you pass replace these whole, so
        ``Settings(max_terms=5)`` also turns on centring, clipping, logarithms and the ridge. To
        change one setting alone, repeat those four beside it.

    Examples
    --------
    >>> X, _ = lp.datasets.load_ionosphere()
    >>> toolbox = lp.make_regression_toolbox(X, 1 + 2 * X["x3"] * X["x5"])
    >>> print(lp.evolve(toolbox, generations=1, random_state=0).front[0])
    y = 1 + 2*x3*x5
    """
    settings = settings or Settings(center=False, clip=False, log=False, ridge=0)
    return _toolbox(Regression.read(y), X, y, settings, sample_weight)


def _toolbox(task: Task, X: Any, y: Any, settings: Settings, sample_weight: Any) -> base.Toolbox:
    """Make the toolbox of a task that has been read from `y`."""
    if not isinstance(settings, Settings):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}.")
    return Toolbox(
        Problem(training_set(task.rows(X, y, sample_weight), task, settings), task, settings)
    )
