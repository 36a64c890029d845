"""Cross-validation folds that can all give an AUC."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv


def make_folds(
    cv: Any, events: np.ndarray, seed: int, groups: Any = None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """List the training and test rows of each fold. A number gives shuffled, stratified folds."""
    rarer = int(min(events.sum(), (1 - events).sum()))
    if isinstance(cv, Integral):
        if int(cv) > rarer:
            raise ValueError(
                f"The smaller class has {rarer} rows, too few for {cv} folds: a fold would hold "
                "only one class, and so have no AUC."
            )
        cv = (StratifiedKFold if groups is None else StratifiedGroupKFold)(
            cv, shuffle=True, random_state=seed % 2**32
        )
    splits = check_cv(cv).split(np.zeros(len(events)), events, groups)
    folds = [(np.asarray(train), np.asarray(test)) for train, test in splits]
    if not folds or any(len(np.unique(events[rows])) < 2 for fold in folds for rows in fold):
        raise ValueError(
            f"A fold holds only one class, and so has no AUC. The smaller class has {rarer} rows."
        )
    return folds
