"""The search as a scikit-learn classifier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from ..expression import Label
from ..model import Task
from ..tasks import classification_task
from ..variables import Rows, check_weights, find_classes
from ._estimator import SearchEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class LogisticPolynomialClassifier(ClassifierMixin, SearchEstimator):
    """Evolves a front of logistic polynomials, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells, and from 2 to 20 classes.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, powers, \
monotone, special_values, hierarchy, ordered, generations, population_size
        Fields of `Settings`. None keeps the value in `settings`: by default at most 30 terms, of
        degree at most 6, with bends and powers.
    folds
        How many searches hold out a fifth of the rows each, to weigh the formulas. None gives five,
        or four for a long table. With 0 there is one search, and its criterion chooses.
    settings
        Every other choice about the search.
    select
        Your own selection operator, called as ``select(individuals, k)``. It gets no other
        argument, so ``select=lp.selNichedPareto`` lacks the archive that the default has. To give
        an operator the parts of a toolbox, use `customise`.
    customise
        A function that changes a toolbox in place, as you would change one from `make_toolbox`.
        It is called once for each search: that of each fold, which holds only that fold's training
        rows, and the last.
    positive
        Of two classes, the event that the formulas describe. By default it is ``classes_[1]``.
    class_weight
        ``"balanced"`` or a weight for each label. It multiplies the class's odds, as weighing its
        rows would, but adds no evidence.
    max_time, max_fits, patience, callback, checkpoint, progress, n_jobs, random_state
        As in `evolve`. The limits, the checkpoint and the progress cover the whole fit, and the
        others the last search, on all rows. `n_jobs` resampled searches run at once, by joblib.

    Attributes
    ----------
    front_ : list of LogisticPolynomial, or of MultinomialPolynomial for three or more classes
        By growing size.
    model_
        The choice of `choose_model`. Assign another model to predict with that one.
    held_out_ : DataFrame or None
        By number of terms, the ``loss`` and ``score`` of the resampled searches on unseen rows.
    stability_ : Series or None
        For each input column, the share of the resampled searches in which it earns a term.
    logbook_, stop_reason_
        As in `Result`, for the search on all rows.
    n_fits_ : int
        The fits of all searches together, which is what `max_fits` bounds.
    classes_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> classifier = lp.LogisticPolynomialClassifier(max_terms=3, random_state=0).fit(X, y)
    >>> classifier.model_.n_terms, classifier.score(X, y) > 0.85
    (3, True)
    """

    positive: Label | None = None
    class_weight: str | dict[Label, float] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a front and choose from it. `SearchEstimator.fit` has the details."""
        super().fit(X, y, sample_weight, groups)
        target = find_classes(y)
        self.classes_ = target.decode(np.arange(len(target.labels)))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of ``classes_[1]`` or, with more classes, the score of each."""
        X = self._checked(X)
        return self.model_.decision_function(X) * self._direction()

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of ``classes_``, with shape (rows, classes)."""
        X = self._checked(X)
        return self.model_.predict_proba(X)[:, :: self._direction()]

    def _direction(self) -> int:
        """Give -1 if the model's event is the first of two classes, and otherwise 1."""
        return -1 if self.model_.classes[-1] == self.classes_[0] else 1

    def read_task(self, y: Any) -> Task:
        return classification_task(y, self.positive)

    def class_weights(self, rows: Rows) -> np.ndarray | None:
        if self.class_weight is None:
            return None
        if self.class_weight == "balanced":
            totals = np.array([rows.weights[rows.y == code].sum() for code in range(rows.classes)])
            return totals.mean() / np.where(totals, totals, 1)
        if not isinstance(self.class_weight, dict):
            raise ValueError("class_weight must be 'balanced', a dictionary or None.")
        weights, codes = np.ones(rows.classes), rows.target.encode(list(self.class_weight))
        weights[codes.astype(int)] = list(self.class_weight.values())
        if not check_weights(weights, rows.classes).all():
            raise ValueError("Each class needs a class_weight above 0. To drop one, drop its rows.")
        return weights
