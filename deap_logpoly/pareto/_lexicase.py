"""Lexicase selection on the ROC table."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._fitness import evaluation_of


def selROCLexicase(individuals: Sequence[Any], k: int) -> list[Any]:
    """Select `k` by lexicase, where the cases are the sensitivity levels and the size.

    Each selection takes the cases in random order, and keeps only the individuals that are best
    at each: those with the highest specificity at that level, or the smallest ones. So it favours
    specialists in any part of the ROC curve. Each further objective is one more case.

    Parameters
    ----------
    individuals
        Evaluated by a classification toolbox, or through `roc_values`. Those without a curve,
        such as trees over the caps, are never selected.
    k
        How many to select. One individual may be selected more than once.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> good, poor = (
    ...     SimpleNamespace(fitness=lp.ROCFitness(lp.roc_values([0, 0, 1, 1], scores, 3)))
    ...     for scores in ([1, 2, 3, 4], [1, 3, 2, 4])
    ... )
    >>> lp.selROCLexicase([poor, good], 2) == [good, good]
    True
    """
    if not all(one.fitness.valid for one in individuals):
        raise ValueError("Evaluate the individuals before selecting among them.")
    curves = [(one, e.roc) for one in individuals if (e := evaluation_of(one)) and e.roc]
    if k and not curves:
        raise ValueError(
            "selROCLexicase needs ROC curves, and no individual has one. A regression has none, "
            "and your own evaluate must return roc_values(...) to a ROCFitness."
        )
    values = np.array([np.r_[roc.true_negatives, one.fitness.wvalues[1:]] for one, roc in curves])
    return [curves[_survivor(values)][0] for _ in range(k)]


def _survivor(values: np.ndarray) -> int:
    """Filter the rows case by case. A case in which all rows tie filters none, and is not drawn."""
    rows = np.arange(len(values))
    while (cases := np.flatnonzero((values != values[0]).any(axis=0))).size:
        column = values[:, cases[random.randrange(cases.size)]]
        best = column == column.max()
        rows, values = rows[best], values[best]
    return rows[random.randrange(len(rows))]
