"""ROC dominance for classifiers that are not ours."""

import sys

import numpy as np
from numpy.typing import ArrayLike

from ..roc import ROCCurve
from ._fitness import Values

_PAPER_TOLERANCE = 0.05


def roc_values(
    y: ArrayLike,
    scores: ArrayLike,
    size: float,
    *more: float,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, ...]:
    """Return ``(auc, size, *more)`` with the ROC curve attached, for your own ``evaluate``.

    Assigned to a `ROCFitness`, it gives any classifier ROC dominance, with the paper's tolerance
    of 5% of the sensitivity levels.

    Parameters
    ----------
    y : array of shape (rows,)
        1 or True for a positive row, and 0 or False for a negative one.
    scores : array of shape (rows,)
        Higher means more likely positive. One number, as a constant tree gives, stands for all
        rows. An infinite score ranks first or last, and NaN is an error.
    size
        The complexity of the classifier, such as ``len(tree)``.
    *more
        Further objectives. They need a fitness with as many further weights, such as
        ``creator.create("Fitness3", ROCFitness, weights=(1, -1, -1))``.
    sample_weight
        A weight counts as that many copies of its row.

    Examples
    --------
    >>> values = lp.roc_values([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], 3)
    >>> values, values.roc
    ((0.75, 3), <ROCCurve auc=0.7500>)
    """
    finite = np.asarray(scores, dtype=float).clip(-sys.float_info.max, sys.float_info.max)
    roc = ROCCurve.from_scores(
        y, finite if finite.ndim else np.full(np.shape(y), finite), sample_weight
    )
    return Values.carrying((roc.auc, size, *more), {"roc": roc, "tolerance": _PAPER_TOLERANCE})
