"""Choosing one model from a front."""

from collections.abc import Callable, Sequence
from typing import Any

from ._logistic import LogisticPolynomial


def choose_model(
    front: Sequence[LogisticPolynomial],
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    max_terms: int | None = None,
    sensitivity: float | None = None,
    desirability: Callable[[float, int], Any] | None = None,
) -> LogisticPolynomial:
    """Choose a member of a front, without searching again. Of equals, the shortest wins.

    By default it is the one with the lowest `criterion`, a deviance penalised for the terms and
    for the search that found them.

    Parameters
    ----------
    X, y, sample_weight
        Validation rows: choose the highest AUC on them. Never pass the test rows.
    max_terms
        Consider only members with at most this many terms.
    sensitivity
        Choose the highest specificity at this sensitivity, on `X` and `y`.
    desirability
        Choose the highest ``desirability(auc, n_terms)``, such as a `desirability.Overall`. The
        AUC is that on `X` and `y` if they are given, and otherwise the training AUC.
    """
    if (X is None) != (y is None) or (sensitivity is not None and X is None):
        raise ValueError("Choosing on rows, or at a sensitivity, needs both X and y.")
    if sensitivity is not None and desirability is not None:
        raise ValueError("Give a sensitivity or a desirability, not both.")
    if not front:
        raise ValueError("The front is empty.")
    if not isinstance(front[0], LogisticPolynomial) and (X is not None or desirability):
        raise ValueError("A regression is chosen by its criterion only, within max_terms.")
    models = sorted(front, key=lambda model: model.n_terms)
    if max_terms is not None and models[0].n_terms > max_terms:
        raise ValueError(
            f"No model has {max_terms} terms or fewer; the shortest has {models[0].n_terms}."
        )

    def merit(model: LogisticPolynomial) -> float:
        if X is None:
            return (
                desirability(model.training_auc, model.n_terms)
                if desirability
                else -model.criterion
            )
        roc = model.roc(X, y, sample_weight)
        if sensitivity is not None:
            return roc.specificity_at(sensitivity)
        return desirability(roc.auc, model.n_terms) if desirability else roc.auc

    return max((m for m in models if max_terms is None or m.n_terms <= max_terms), key=merit)
