"""The search as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from ..evolution import Result
from ..expression import Label
from ..model import Task
from ..running import RandomState
from ..search import Settings
from ..storage import PathLike
from ..tasks import classification_task
from ..variables import check_weights, find_classes
from ._estimator import SearchEstimator


class LogisticPolynomialClassifier(ClassifierMixin, SearchEstimator):
    """Evolves a front of logistic polynomials, and predicts with the one that it chooses.

    It takes numbers, text and booleans, with missing cells, and from 2 to 20 classes.

    Parameters
    ----------
    max_terms, max_degree, required_terms, forbidden_inputs, forbidden_pairs, bends, monotone, \
special_values, hierarchy, ordered, generations, population_size
        Fields of `Settings`. None keeps the value in `settings`: by default at most 30 terms, of
        degree at most 6, with bends.
    folds
        How many resampled searches choose the size. Each holds out a fifth of the rows. None suits
        the table, with 4 to 10. With 0 there is one search, and its criterion chooses.
    settings
        Every other choice about the search.
    select
        Your own selection operator, called as ``select(individuals, k)``.
    positive
        Of two classes, the event that the formulas describe. By default it is ``classes_[1]``.
    class_weight
        ``"balanced"`` or a weight for each label. It multiplies ``sample_weight``.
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
        For each input column, the share of the resampled searches whose formula uses it.
    logbook_, stop_reason_
        As in `Result`, for the search on all rows.
    classes_, n_features_in_, feature_names_in_

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> classifier = lp.LogisticPolynomialClassifier(max_terms=3, random_state=0).fit(X, y)
    >>> classifier.model_.n_terms, classifier.score(X, y) > 0.85
    (3, True)
    """

    def __init__(
        self,
        *,
        max_terms: int | None = None,
        max_degree: int | None = None,
        required_terms: Sequence[Any] | None = None,
        forbidden_inputs: Sequence[Any] | None = None,
        forbidden_pairs: Sequence[Any] | None = None,
        bends: bool | None = None,
        monotone: Mapping[Any, int] | None = None,
        special_values: Mapping[Any, Sequence[float]] | Sequence[float] | None = None,
        hierarchy: bool | None = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        folds: int | None = None,
        generations: int | None = None,
        population_size: int | None = None,
        settings: Settings | None = None,
        select: Callable[[list[Any], int], list[Any]] | None = None,
        positive: Label | None = None,
        class_weight: str | dict[Label, float] | None = None,
        max_time: float | None = None,
        max_fits: int | None = None,
        patience: int | None = None,
        callback: Callable[[Result], object] | None = None,
        checkpoint: PathLike | None = None,
        progress: bool = False,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        super().__init__(
            max_terms=max_terms,
            max_degree=max_degree,
            required_terms=required_terms,
            forbidden_inputs=forbidden_inputs,
            forbidden_pairs=forbidden_pairs,
            bends=bends,
            monotone=monotone,
            special_values=special_values,
            hierarchy=hierarchy,
            ordered=ordered,
            folds=folds,
            generations=generations,
            population_size=population_size,
            settings=settings,
            select=select,
            max_time=max_time,
            max_fits=max_fits,
            patience=patience,
            callback=callback,
            checkpoint=checkpoint,
            progress=progress,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.positive = positive
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search for a front and choose from it. A weight is the cases that its row stands for."""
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

    def row_weights(self, y: Any, sample_weight: Any) -> Any:
        if self.class_weight is None:
            return sample_weight
        target = find_classes(y)
        codes = target.encode(y)
        weights = check_weights(sample_weight, len(codes))
        if self.class_weight == "balanced":
            totals = np.array([weights[codes == code].sum() for code in range(len(target.labels))])
            factors = dict(enumerate(totals.mean() / np.where(totals, totals, 1)))
        elif isinstance(self.class_weight, dict):
            factors = {target.encode([label])[0]: w for label, w in self.class_weight.items()}
        else:
            raise ValueError("class_weight must be 'balanced', a dictionary or None.")
        for code, factor in factors.items():
            weights[codes == code] *= factor
        return weights
