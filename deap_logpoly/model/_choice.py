"""Choosing one model from a front."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ._model import Model, record_of

M = TypeVar("M", bound=Model)


def choose_model(
    front: Sequence[M],
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    max_terms: int | None = None,
    sensitivity: float | None = None,
    desirability: Callable[[float, int], Any] | None = None,
) -> M:
    """Choose a member of a front, without searching again. Of equals, the shortest wins.

    By default it is the one of the size that held-out rows chose. In a front without folds it is
    the one with the lowest `criterion`, a deviance penalised for the terms and for the search that
    found them.

    Parameters
    ----------
    front
        Models of one table, such as an estimator's ``front_``.
    X, y, sample_weight
        Validation rows: choose the highest AUC, or R squared, on them. Never pass the test rows.
    max_terms
        Consider only members with at most this many terms.
    sensitivity
        Choose the highest specificity at this sensitivity, for two classes, on `X` and `y`.
    desirability
        Choose the highest ``desirability(auc, n_terms)``, such as a `desirability.Overall`. The
        AUC is that on `X` and `y` if they are given, and otherwise the training AUC.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> front = lp.evolve(lp.make_toolbox(X, y), generations=1, random_state=0).front
    >>> lp.choose_model(front, max_terms=3).n_terms
    3
    """
    if (X is None) != (y is None) or (sensitivity is not None and X is None):
        raise ValueError("Choosing on rows, or at a sensitivity, needs both X and y.")
    if sensitivity is not None and desirability is not None:
        raise ValueError("Give a sensitivity or a desirability, not both.")
    if not front:
        raise ValueError("The front is empty.")
    if sensitivity is not None:
        record_of(front[0]).task.check_option("event", "sensitivity")
    models = sorted(front, key=lambda model: model.n_terms)
    if max_terms is not None and models[0].n_terms > max_terms:
        raise ValueError(
            f"No model has {max_terms} terms or fewer; the shortest has {models[0].n_terms}."
        )

    has_folds = all(record_of(model).resampling for model in models)

    def value(model: Any) -> Any:
        if sensitivity is not None:
            return model.roc(X, y, sample_weight).specificity_at(sensitivity)
        if desirability:
            return desirability(model.performance(X, y, sample_weight), model.n_terms)
        if X is not None:
            return model.performance(X, y, sample_weight)
        if not (has_folds and (resampling := record_of(model).resampling)):
            return -model.criterion
        excess = model.n_terms - resampling.chosen_terms
        return excess <= 0, -abs(excess), -model.criterion

    return max((m for m in models if max_terms is None or m.n_terms <= max_terms), key=value)
