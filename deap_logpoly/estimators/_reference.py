"""The reference: ridges and the searches' formulas, weighed by their held-out loss.

This is stacking (Breiman, 1996). The weights are not negative and need not add up to 1. What they
lack of it is the shrinkage that selected terms need.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from sklearn.kernel_approximation import Nystroem

from ..folds import PARTS
from ..glm import Family, Ridge, tune_ridge
from ..polynomial import Monomial
from ..search import Predictions, Problem
from ._sample import Fold, Sample, linear_features, pooled, pooled_rows, refitted

_MOST_COEFFICIENTS = 200
"""A wider table gives its strongest columns. A formula could hold only a few of the others."""
_PENALTIES = 10 * 3.0 ** -np.arange(12)
"""From the strongest, and for each term, so that all terms together have one prior variance."""
_PULL = 40.0
"""The precision of the prior, under which the ridges and the formulas each have half the weight."""
_TRUST = 0.6
"""In the real rows the last search follows the target by this share, and the average by the rest.
The target has detail that the folds have missed, and the average has less noise."""
_STRONG = 50
"""A signal is strong if it gains as much as so many terms cost."""
_ROUNDING = 1e-14
"""With less than this share of the loss left, a fit has only rounding errors to explain."""


def strongest(sample: Sample, features: np.ndarray) -> np.ndarray:
    """Keep as many features as a ridge can hold, by their score statistic in the training rows."""
    coefficients, max_terms = sample.family.basis.shape[1], sample.problem.settings.max_terms
    most = max(_MOST_COEFFICIENTS // coefficients, max_terms)
    if len(features) <= most:
        return features
    residuals = np.atleast_2d(sample.family.working_values(sample.own(sample.base))[0])
    slopes = sample.own(features) @ residuals.T
    return features[np.argsort(-(slopes**2).sum(axis=1), kind="stable")[:most]]


def kernel_features(sample: Sample, linear: np.ndarray) -> np.ndarray:
    """Turn standardised terms into features whose ridge approximates that of a Gaussian kernel."""
    count = _MOST_COEFFICIENTS // 2 // sample.family.basis.shape[1]
    centres = sample.own(linear)[:, :count]  # The rows are in random order.
    kernel = Nystroem(n_components=centres.shape[1], random_state=0, n_jobs=1).fit(centres.T)
    features = kernel.transform(linear.T).T
    features -= features.mean(axis=1, keepdims=True)
    return features / (features.std() or 1)


def tuned_scores(
    problem: Problem, samples: Sequence[Sample], features: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Give each sample's scores, weakening the penalty while the held-out loss falls.

    The last sample is that of all rows, and the others are the folds.
    """
    required = problem.grammar.completed([]).ordered()
    ridges, designs = [], []
    for sample, own in zip(samples, features, strict=True):
        designs.append(np.vstack([sample.table.columns.design(required).matrix, own]))
        dispersion = sample.family.dispersion(sample.own(sample.base), 0)
        fixed = problem.criterion.ridges(required)
        training = designs[-1].take(sample.training, axis=1)
        ridges.append(Ridge(sample.family, training, fixed * dispersion, len(own) * dispersion))
    *folds, _ = samples
    held_out = problem.family[pooled_rows(folds)]

    def loss(coefficients: list[np.ndarray]) -> float:
        return held_out.negative_log_likelihood(
            pooled(folds, [*map(np.dot, coefficients, designs)])
        )

    penalty, coefficients = tune_ridge(ridges[:-1], _PENALTIES.tolist(), loss)
    return list(map(np.dot, [*coefficients, ridges[-1].fit(penalty)], designs))


class Reference:
    """The best predictions that the folds allow, in each of them and from all rows.

    Attributes
    ----------
    scores, fold_scores
        From all searched rows, and from each fold's training rows.
    noise, fold_noise
        The dispersion that is left beside those scores. For classes it is the share of the loss.
    formulas
        Those that the scores are made of.
    ridge_scores, has_all_linear_terms
        Each fold's ridge of the linear terms alone, and whether the table has no others.
    """

    def __init__(self, problem: Problem, folds: Sequence[Fold], laws: list[list[Monomial]]) -> None:
        self._problem, self._folds = problem, folds
        self.whole = whole = Sample(problem, folds[0].table, np.zeros(len(problem.rows), bool))
        self._held_out = problem.family[pooled_rows(folds)]
        self._dispersion = whole.family.dispersion(whole.own(whole.base), 0)
        self._shortest = shortest = len(problem.grammar.completed([]))
        doublings = math.ceil(math.log2(max(problem.settings.max_terms - shortest, 1)))
        self._sizes = [shortest + 2**power for power in range(doublings + 1)]
        self._stack(self._fit_ridges())
        scores, base = pooled(folds, self.fold_scores), pooled(folds, [one.base for one in folds])
        left = min(_share_left(self._held_out, scores, base), 1)
        self.noise = self.fold_noise = self._dispersion * left
        self.formulas = [fold.found.formula(size) for fold in folds for size in self._sizes] + laws
        if law := self._law(laws):
            self.scores, self.formulas = whole.scores(law), [law, *self.formulas]
            left = _share_left(whole.family, whole.own(self.scores), whole.own(whole.base))
            self.noise = self._dispersion * left

    @property
    def trust(self) -> float:
        """The share that the true target has in the `predictions`, mixed rows included."""
        return _TRUST * len(self.whole.training) / len(self.whole.seen)

    def predictions(self, with_target: bool) -> Predictions:
        """Give the reference in all rows, perhaps drawn towards the target in the real ones."""
        whole = self.whole
        family = whole.expecting(self.scores, self.noise, whole.seen)
        if with_target:
            family = family.towards(whole.family, _TRUST)
            family = replace(family, noise=self.noise * (1 - _TRUST * self.trust))
        return Predictions(whole.table.data, self.scores, family)

    def _fit_ridges(self) -> list[list[np.ndarray]]:
        """Give the scores of each kind of ridge: in each fold, and last from all rows."""
        problem, samples = self._problem, [*self._folds, self.whole]
        linear = linear_features(problem, self.whole.table.columns.values)
        values = [strongest(sample, linear) for sample in samples]
        self.has_all_linear_terms = len(values[-1]) == len(linear)
        kernels = [*map(kernel_features, samples, values)]
        kinds = [tuned_scores(problem, samples, features) for features in (values, kernels)]
        self.ridge_scores = kinds[0][:-1]
        return kinds

    def _stack(self, ridges: list[list[np.ndarray]]) -> None:
        """Weigh the ridges and the formulas of 1, 2, 4 and more terms beyond the required ones."""
        folds, whole, problem, sizes = self._folds, self.whole, self._problem, self._sizes
        parts = [
            np.array([*own, *(fold.scores(fold.found.formula(size)) for size in sizes)]) - fold.base
            for fold, *own in zip(folds, *(kind[:-1] for kind in ridges), strict=True)
        ]

        def weights(numbers: Sequence[int]) -> np.ndarray:
            some = [folds[number] for number in numbers]
            family, base = problem.family[pooled_rows(some)], [fold.base for fold in some]
            held_out = pooled(some, [parts[number] for number in numbers])
            dispersion = max(1, len(folds) / PARTS) * self._dispersion
            return _weights(family, pooled(some, base), held_out, len(ridges), dispersion)

        # A fold's weights come from the other folds, so that its held-out score is not optimistic.
        self.fold_scores = []
        for number, fold in enumerate(folds):
            others = [other for other in range(len(folds)) if other != number] or [number]
            self.fold_scores.append(_combined(fold, parts[number], weights(others)))
        # On all rows the ridges are fitted again, and the folds' formulas are averaged.
        averaged = np.mean(parts, axis=0)
        averaged[: len(ridges)] = np.array([kind[-1] for kind in ridges]) - whole.base
        self.scores = _combined(whole, averaged, weights(range(len(folds))))

    def _law(self, laws: list[list[Monomial]]) -> list[Monomial] | None:
        """Find a formula that an average could only blur, such as an exact law.

        Either it beats the average's held-out deviance in spite of all its penalties, or the signal
        is strong and the folds' formulas of its size lack less of the average than a term costs.
        """
        criterion, folds, rows = self._problem.criterion, self._folds, pooled_rows(self._folds)
        whole = self.whole
        share = len(whole.training) / len(rows)
        average = self._held_out.deviance(pooled(folds, self.fold_scores))

        def lag(scores: np.ndarray) -> float:
            return share * (self._held_out.deviance(scores) - average)

        found = [*laws, *(one for fold in folds for one in fold.found.formulas[self._shortest :])]
        best = min(found, key=lambda one: whole.deviance(one) + criterion.chance_penalty(one))
        # Each fold fits its coefficients anew, or it could lead by fitting one wild row.
        is_ahead = lag(refitted(folds, best)) + criterion.chance_penalty(best) < 0
        same_size = pooled(folds, [fold.scores(fold.found.formula(len(best))) for fold in folds])
        gained = lag(pooled(folds, [fold.base for fold in folds]))
        price = criterion.prices.cost * max(map(criterion.design_effect, best), default=1)
        is_enough = lag(same_size) < price < gained / _STRONG
        return best if len(best) > self._shortest and (is_ahead or is_enough) else None


def _share_left(family: Family, scores: np.ndarray, base: np.ndarray) -> float:
    """Give the loss of some scores, as a share of that of the `base` scores."""
    loss = family.negative_log_likelihood
    return max(loss(scores) / max(loss(base), 1e-300), 0) + _ROUNDING


def _combined(sample: Sample, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = sample.base + np.tensordot(weights, parts, 1)
    return scores + sample.family.offset(sample.own(scores))


def _weights(
    family: Family, base: np.ndarray, parts: np.ndarray, ridges: int, dispersion: float
) -> np.ndarray:
    """Find the most probable weights of the held-out `parts`, whose first are the `ridges`.

    The loss enters by its logarithm, as where a variance is estimated. So the less is left of it,
    the less the prior counts.
    """
    count, formulas = len(parts), len(parts) - ridges
    prior = np.repeat([0.5 / ridges, 0.5 / formulas], [ridges, formulas])
    precision = _PULL * np.eye(count)
    precision[ridges:, ridges:] += _PULL
    base_loss = max(family.negative_log_likelihood(base), 1e-300)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, pull = base + np.tensordot(weights, parts, 1), precision @ (weights - prior)
        left = _share_left(family, scores, base)
        slopes = np.tensordot(parts, family.working_values(scores)[0], base.ndim)
        value = base_loss / dispersion * math.log(left) + pull @ (weights - prior) / 2
        return value, pull - slopes / (dispersion * left)

    weights = minimize(objective, np.zeros(count), jac=True, bounds=[(0, None)] * count).x
    # Whether there is any signal is for the test to say.
    return weights if weights.any() else prior * np.eye(count)[0]
