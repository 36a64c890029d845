"""The one maker of folds: for the estimators, the baseline, cross-validation and the selector."""

import math
import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from .training import Rows

PARTS = 5
"""A fold holds out one part in so many, unless a user asks for another number."""

Split = tuple[np.ndarray, np.ndarray]


def held_out_flags(
    rows: Rows, units: np.ndarray, count: int, seed: int, parts: int = PARTS
) -> list[np.ndarray]:
    """Flag the rows that each of `count` folds holds out. With more folds than parts, rows recur.

    The rows of one unit stay together, and units with like targets go to different parts.
    """
    means = np.bincount(units, rows.y) / np.bincount(units)
    labels = np.tile(np.arange(parts), (math.ceil(len(means) / parts), 1))
    rng, held_out = np.random.default_rng(seed), list[np.ndarray]()
    while len(held_out) < count:
        order, places = np.lexsort([rng.random(len(means)), means]), np.empty(len(means), int)
        # Dealt in turn, a rare class reaches every part. Numbers have no ties to shuffle.
        dealt = labels if rows.classes else rng.permuted(labels, axis=1)
        places[order] = dealt.ravel()[: len(means)]
        held_out += [places[units] == part for part in range(parts)]
    return held_out[:count]


def splits_of(rows: Rows, cv: Any, seed: int) -> list[Split]:
    """List the training and test rows of each fold, in each of which a model can be judged.

    `cv` is a number of folds, a scikit-learn splitter, or pairs of positions. Rows without a target
    or a weight are in no fold.
    """
    counted, used = rows.counted, rows.used()
    # Of three or more classes, a fold needs only two. So the second largest sets the limit.
    sizes = [0, 0, *np.sort(np.unique(used.y, return_counts=True)[1])]
    smaller = f"The {'smaller' if len(sizes) < 5 else 'second largest'} class has {sizes[-2]} rows"
    if isinstance(cv, Integral):
        if rows.classes and int(cv) > sizes[-2]:
            raise ValueError(
                f"{smaller}, too few for {cv} folds: a fold would hold only one class, and so "
                "have no AUC."
            )
        splits = [(counted[~held], counted[held]) for held in _numbered(used, int(cv), seed)]
    elif isinstance(cv, Iterable) or len(getattr(cv, "test_fold", ())) == len(rows.y):
        # These name the user's own rows, among them any that do not count.
        pairs = (
            [np.arange(len(rows.y))[part] for part in pair] for pair in check_cv(cv).split(rows.y)
        )
        splits = [(a[np.isin(a, counted)], b[np.isin(b, counted)]) for a, b in pairs]
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            pairs = check_cv(cv).split(np.zeros(len(counted)), used.y, used.groups)
            splits = [(counted[train], counted[test]) for train, test in pairs]
    parts = [part for split in splits for part in split]
    if splits and not rows.classes:  # Folds without a claim, say, can be judged together.
        parts = [np.concatenate([test for _, test in splits]), *(train for train, _ in splits)]
    if not splits or any(len(np.unique(rows.y[part])) < 2 for part in parts):
        raise ValueError(
            f"A fold holds only one class, and so has no AUC. {smaller}."
            if rows.classes
            else "A fold holds only one value of the target, and so has no R squared."
        )
    if not all(len(test) for _, test in splits):
        raise ValueError("A fold holds no row with a target and a weight.")
    for train, _ in splits:
        rows.target.check_variety(rows.y[train], "the training rows of one fold")
    return splits


def _numbered(rows: Rows, count: int, seed: int) -> list[np.ndarray]:
    units = np.arange(len(rows.y)) if rows.units is None else pd.factorize(rows.units)[0]
    if count < 2:
        raise ValueError(f"A cross-validation needs at least 2 folds, not {count}.")
    if count > units.max() + 1:
        raise ValueError(f"{units.max() + 1} {rows.unit} are too few for {count} folds.")
    return held_out_flags(rows, units, count, seed, parts=count)
