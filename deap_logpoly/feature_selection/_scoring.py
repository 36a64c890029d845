"""The folds, and a subset's mean AUC over them. An unfittable subset scores zero."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import get_scorer
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ..folds import splits_of
from ..training import Rows, Target

Splits = list[tuple[np.ndarray, np.ndarray]]

_SINGULAR = 1e-10
"""The least variance of standardised columns, in any direction, that QDA can be fitted to."""
_MAX_COVARIANCE_BYTES = 2**30


def selection_folds(cv: Any, events: np.ndarray, seed: int, groups: Any) -> Splits:
    """Split as `cv` says. By default, make two repeats of ten folds, or of as many as can be."""
    units = np.arange(len(events)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if len(units) != len(events) or units.min() < 0:
        raise ValueError(f"groups must hold a label for each of the {len(events)} rows.")
    rows = Rows(Target(None, (0, 1)), events, np.ones(len(events)))
    if groups is not None:
        rows = replace(rows, groups=np.asarray(groups), units=units, unit="groups")
    count = int(np.clip(min(len(set(units[events == label])) for label in (0, 1)), 2, 10))
    if cv is None and groups is None:
        cv = RepeatedStratifiedKFold(n_splits=count, n_repeats=2, random_state=seed % 2**32)
    if cv is None:
        return splits_of(rows, count, seed) + splits_of(rows, count, seed + 1)
    folds = splits_of(rows, cv, seed)
    if groups is not None and any(np.isin(units[b], units[a]).any() for a, b in folds):
        raise ValueError(
            "cv puts a group on both sides of a fold. Give a number of folds, or a splitter that "
            "knows groups, such as GroupKFold."
        )
    return folds


def standardised_qda() -> Pipeline:
    """Make scikit-learn's QDA indifferent to units; alone it refuses a small absolute variance."""
    return make_pipeline(StandardScaler(), QuadraticDiscriminantAnalysis(tol=_SINGULAR))


def make_scorer(
    estimator: Any, X: np.ndarray, y: np.ndarray, folds: Splits
) -> "QDAScorer | AnyScorer":
    """Take the tuned path for plain QDA, if its covariances fit in memory."""
    plain = QuadraticDiscriminantAnalysis()
    if estimator is None or (
        type(estimator) is type(plain)
        and estimator.get_params() | {"tol": plain.tol} == plain.get_params()
    ):
        if 16 * len(folds) * X.shape[1] * (X.shape[1] + len(folds[0][1])) <= _MAX_COVARIANCE_BYTES:
            return QDAScorer(X, y, folds)
        estimator = standardised_qda()
    return AnyScorer(estimator, X, y, folds)


@dataclass(frozen=True, eq=False)
class AnyScorer:
    """Fits a copy of any scikit-learn classifier to each fold."""

    estimator: Any
    X: np.ndarray
    y: np.ndarray
    folds: Splits

    def __call__(self, subset: np.ndarray) -> float:
        try:
            return self.auc(subset)
        except Exception:  # A user's classifier may refuse a subset in any way.
            return 0.0

    def auc(self, subset: np.ndarray) -> float:
        """Score a subset, or raise the estimator's error."""
        # cross_val_score would put its own name into the message about an invalid parameter.
        X, y, score = self.X[:, subset], self.y, get_scorer("roc_auc")
        with warnings.catch_warnings(action="ignore"):
            aucs = [
                score(clone(self.estimator).fit(X[train], y[train]), X[test], y[test])
                for train, test in self.folds
            ]
        return float(np.nan_to_num(np.mean(aucs)))

    def check_usable(self, subset: np.ndarray) -> None:
        """Raise a subset's error, unless the estimator only needs fewer, other or more columns."""
        try:
            self.auc(subset)
        except Exception:
            columns = np.arange(self.X.shape[1])
            if not any(map(self, [*columns[:, None], columns])):
                raise


class QDAScorer:
    """Quadratic discriminant analysis on all folds at once.

    Class means and covariances of all columns are computed once a fold. A subset then needs only
    a batch of small Cholesky factors. Arrays are indexed by (fold, class, ...).
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, folds: Splits) -> None:
        columns, longest = X.shape[1], max(len(test) for _, test in folds)
        self._covariances = np.zeros((len(folds), 2, columns, columns))
        self._deviations = np.zeros((len(folds), 2, columns, longest))
        self._labels = np.full((len(folds), longest), -1)  # Shorter folds are padded with -1.
        for fold, (train, test) in enumerate(folds):
            scaled = StandardScaler().fit(X[train]).transform(X)
            self._labels[fold, : len(test)] = y[test]
            for label in (0, 1):
                rows = scaled[train[y[train] == label]]
                mean = rows.mean(axis=0)
                rows -= mean
                self._covariances[fold, label] = rows.T @ rows / len(rows)
                self._deviations[fold, label, :, : len(test)] = (scaled[test] - mean).T
        self._positives = (self._labels == 1).sum(axis=1)
        self._negatives = (self._labels == 0).sum(axis=1)

    def __call__(self, subset: np.ndarray) -> float:
        try:
            factors = np.linalg.cholesky(self._covariances[:, :, subset[:, None], subset])
        except np.linalg.LinAlgError:
            return 0.0
        pivots = factors.diagonal(axis1=2, axis2=3)
        if pivots.min() ** 2 <= _SINGULAR:
            return 0.0
        whitened = np.linalg.inv(factors) @ self._deviations[:, :, subset]
        distances = np.einsum("fcjr,fcjr->fcr", whitened, whitened)
        # Priors and determinants shift a fold's scores by a constant, which leaves its AUC alone.
        scores = np.where(self._labels < 0, np.inf, distances[:, 0] - distances[:, 1])
        rank_sums = (rankdata(scores, axis=1) * (self._labels == 1)).sum(axis=1)
        wins = rank_sums - self._positives * (self._positives + 1) / 2
        return float(np.mean(wins / (self._positives * self._negatives)))
