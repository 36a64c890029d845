"""The folds on which subsets are judged."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold

from ..running import make_folds
from ._scoring import Folds


def selection_folds(cv: Any, events: np.ndarray, seed: int, groups: Any) -> Folds:
    """Split as `cv` says. By default, make two repeats of ten folds, or of as many as can be."""
    units = np.arange(len(events)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if len(units) != len(events) or units.min() < 0:
        raise ValueError(f"groups must hold a label for each of the {len(events)} rows.")
    count = int(np.clip(min(len(set(units[events == label])) for label in (0, 1)), 2, 10))
    if groups is None:
        usual = RepeatedStratifiedKFold(n_splits=count, n_repeats=2, random_state=seed % 2**32)
        return make_folds(usual if cv is None else cv, events, seed)
    if cv is None:
        return [fold for s in (seed, seed + 1) for fold in make_folds(count, events, s, units)]
    folds = make_folds(cv, events, seed, np.asarray(groups))
    if any(np.isin(units[test], units[train]).any() for train, test in folds):
        raise ValueError(
            "cv puts a group on both sides of a fold. Give a number of folds, or a splitter that "
            "knows groups, such as GroupKFold."
        )
    return folds
