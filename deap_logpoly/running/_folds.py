"""Cross-validation folds on which a model can be judged."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)


def make_folds(
    cv: Any, y: np.ndarray, seed: int, groups: Any = None, classes: bool = True
) -> list[tuple[np.ndarray, np.ndarray]]:
    """List the training and test rows of each fold, in each of which the encoded `y` varies.

    A number gives shuffled folds, which are stratified if `y` holds `classes`.
    """
    # Of three or more classes, a fold needs only two. So the second largest sets the limit.
    sizes = [0, 0, *np.sort(np.unique(y, return_counts=True)[1])]
    smaller = f"The {'smaller' if len(sizes) < 5 else 'second largest'} class has {sizes[-2]} rows"
    if isinstance(cv, Integral):
        if classes and int(cv) > sizes[-2]:
            raise ValueError(
                f"{smaller}, too few for {cv} folds: a fold would hold only one class, and so "
                "have no AUC."
            )
        if groups is not None and int(cv) > len(set(groups)):
            raise ValueError(f"{len(set(groups))} groups are too few for {cv} folds.")
        plain, grouped = (StratifiedKFold, StratifiedGroupKFold) if classes else (KFold, GroupKFold)
        cv = (plain if groups is None else grouped)(cv, shuffle=True, random_state=seed % 2**32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = check_cv(cv).split(np.zeros(len(y)), y, groups)
        folds = [(np.asarray(train), np.asarray(test)) for train, test in splits]
    if not folds or any(len(np.unique(y[rows])) < 2 for fold in folds for rows in fold):
        raise ValueError(
            f"A fold holds only one class, and so has no AUC. {smaller}."
            if classes
            else "A fold holds only one value of the target, and so has no R squared."
        )
    return folds
