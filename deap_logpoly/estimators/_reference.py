"""The reference: ridges and the searches' formulas, weighed by their held-out loss.

This is stacking (Breiman, 1996). The weights are not negative and need not add up to 1. What they
lack of it is the shrinkage that selected terms need.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from sklearn.kernel_approximation import Nystroem

from ..folds import PARTS
from ..glm import Family, Ridge, tune_ridge
from ..polynomial import Monomial, product
from ..search import Problem
from ._rule import SHARE
from ._sample import Fold, pooled, pooled_rows

_MOST_COEFFICIENTS = 200
"""A wider table gives its strongest linear. A formula could hold only a few of the others."""
_PENALTIES = 10 * 3.0 ** -np.arange(12)
"""From the strongest, and for each term, so that all terms together have one prior variance."""
_PULL = 40.0
"""The precision of the prior, under which the ridges and the formulas each have half the weight."""
_ROUNDING = 1e-14
"""With less than this share of the loss left, a fit has only rounding errors to explain."""


def linear_terms(problem: Problem) -> list[Monomial]:
    """List a term for each number, level and missing indicator. A long tail is winsorised."""
    data = problem.data
    forms = {data.terminals[place].shape: place for place in data.long_tailed.values()}
    # A log link would undo a mild logarithm.
    for (place,) in problem.grammar.powers.logarithms(data.outlying):
        forms[data.terminals[place].shape] = place
    plain = [index for index in problem.forms.plainest if not data.terminals[index].is_complement]
    return [(forms.get(data.terminals[index].shape, index),) for index in plain]


def strongest(problem: Problem, sample: Fold, linear: list[Monomial]) -> list[Monomial]:
    """Keep as many terms as a ridge can hold, by their score statistic in the training rows."""
    most = max(_MOST_COEFFICIENTS // sample.family.basis.shape[1], problem.settings.max_terms)
    if len(linear) <= most:
        return linear
    residuals = np.atleast_2d(sample.family.working_values(sample.own(sample.base))[0])
    slopes = sample.own(sample.columns.design(linear).matrix[1:]) @ residuals.T
    return [linear[place] for place in np.argsort(-(slopes**2).sum(axis=1), kind="stable")[:most]]


def kernel_features(sample: Fold, linear: np.ndarray) -> np.ndarray:
    """Turn standardised terms into features whose ridge approximates that of a Gaussian kernel."""
    count = _MOST_COEFFICIENTS // 2 // sample.family.basis.shape[1]
    centres = sample.own(linear)[:, :count]  # The rows are in random order.
    kernel = Nystroem(n_components=centres.shape[1], random_state=0, n_jobs=1).fit(centres.T)
    features = kernel.transform(linear.T).T
    features -= features.mean(axis=1, keepdims=True)
    return features / (features.std() or 1)


def tuned_scores(
    problem: Problem, samples: Sequence[Fold], features: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Give each sample's scores, weakening the penalty while the held-out loss falls.

    The last sample is that of all rows, and the others are the folds.
    """
    required = problem.grammar.completed([]).ordered()
    ridges, designs = [], []
    for sample, own in zip(samples, features, strict=True):
        designs.append(np.vstack([sample.columns.design(required).matrix, own]))
        dispersion = sample.family.dispersion(sample.own(sample.base), 1)
        fixed, training = (
            problem.criterion.ridges(required),
            designs[-1].take(sample.training, axis=1),
        )
        ridges.append(Ridge(sample.family, training, fixed * dispersion, len(own) * dispersion))
    *folds, _ = samples
    held_out = problem.fitter.family[pooled_rows(folds)]

    def loss(coefficients: list[np.ndarray]) -> float:
        return held_out.negative_log_likelihood(
            pooled(folds, [*map(np.dot, coefficients, designs)])
        )

    penalty, coefficients = tune_ridge(ridges[:-1], _PENALTIES.tolist(), loss)
    return list(map(np.dot, [*coefficients, ridges[-1].fit(penalty)], designs))


class Reference:
    """The best predictions that the searches allow, in each fold and from all rows.

    Parameters
    ----------
    rows_per_unit
        The mean size of the sets of rows that are held out together. Each counts as one row.

    Attributes
    ----------
    scores, fold_scores
        From all searched rows, and from each fold's training rows.
    noise, fold_noise
        The dispersion that is left beside those scores. For classes it is the share of the loss.
    best
        The last search's formula in which every term pays its whole penalty.
    ridge_scores
        Each fold's ridge of the linear terms alone.
    linear, fold_linear_terms, has_all_linear_terms
        The terms of the ridges, and whether the table has no others.
    """

    def __init__(
        self, problem: Problem, folds: Sequence[Fold], whole: Fold, rows_per_unit: float
    ) -> None:
        self._problem, self._folds, self._whole = problem, folds, whole
        self._held_out = problem.fitter.family[pooled_rows(folds)]
        self._base = pooled(folds, [fold.base for fold in folds])
        self._dispersion = whole.family.dispersion(whole.own(whole.base), 1)
        self._repeats = max(1, len(folds) / PARTS)
        self._stack(self._fit_ridges())
        self.noise = self.fold_noise = self._dispersion * min(self._left(self.fold_scores), 1)

        self.best = self._best_formula()
        if self._is_enough(self.best, rows_per_unit):
            self.scores = whole.scores(self.best)
            left = _share_left(whole.family, whole.own(self.scores), whole.own(whole.base))
            self.noise = self._dispersion * left

    def winsorised(self, term: Monomial) -> Monomial:
        """Clip a term's numbers, unless it is in the `best` formula or there is little to fear.

        In a short table a weak term has not shown that it holds beyond the training range, and one
        outlying cell would ruin a number's prediction. A probability is bounded anyway.
        """
        problem = self._problem
        if term in self.best or problem.task.labels or not self._whole.has_mixed_rows:
            return term
        clipped = product(*map(problem.forms.bounded, term))
        return clipped if problem.grammar.allows(clipped) else term

    def _fit_ridges(self) -> list[list[np.ndarray]]:
        """Give the scores of each kind of ridge: in each fold, and last from all rows."""
        problem, samples = self._problem, [*self._folds, self._whole]
        linear = linear_terms(problem)
        kept = [strongest(problem, sample, linear) for sample in samples]
        *self.fold_linear_terms, self.linear = kept
        self.has_all_linear_terms = len(self.linear) == len(linear)
        values = [s.columns.design(own).matrix[1:] for s, own in zip(samples, kept, strict=True)]
        kinds = [tuned_scores(problem, samples, values)]
        self.ridge_scores = kinds[0][:-1]
        # A formula learns from a kernel only through mixed rows, which a long table lacks.
        if self._whole.has_mixed_rows:
            kinds.append(tuned_scores(problem, samples, [*map(kernel_features, samples, values)]))
        return kinds

    def _stack(self, ridges: list[list[np.ndarray]]) -> None:
        """Weigh the ridges and the formulas of 1, 2, 4 and more terms beyond the required ones."""
        folds, shortest = self._folds, len(self._problem.grammar.completed([]))
        doublings = math.ceil(math.log2(max(self._problem.settings.max_terms - shortest, 1)))
        sizes = [shortest + 2**power for power in range(doublings + 1)]
        *parts, whole = (
            _parts(sample, own, sizes)
            for sample, *own in zip([*folds, self._whole], *ridges, strict=True)
        )

        def weights(numbers: Sequence[int]) -> np.ndarray:
            some = [folds[number] for number in numbers]
            family, base = self._problem.fitter.family[pooled_rows(some)], [f.base for f in some]
            held_out = pooled(some, [parts[number] for number in numbers])
            dispersion = self._repeats * self._dispersion
            return _weights(family, pooled(some, base), held_out, len(ridges), dispersion)

        # Weights from all folds make a fold's held-out score optimistic. Those from the others
        # alone are so noisy that a faint signal looks worse than none. So a fold gets the mean of
        # both.
        overall, self.fold_scores = weights(range(len(folds))), []
        for number, fold in enumerate(folds):
            others = [other for other in range(len(folds)) if other != number] or [number]
            self.fold_scores.append(_combined(fold, parts[number], (overall + weights(others)) / 2))
        # The last search has all rows and more generations, so it counts as much as all folds.
        formulas = slice(len(ridges), None)
        whole[formulas] = (whole[formulas] + np.mean(parts, axis=0)[formulas]) / 2
        self.scores = _combined(self._whole, whole, overall)

    def _best_formula(self) -> list[Monomial]:
        whole, shortest = self._whole, len(self._problem.grammar.completed([]))

        def criterion(terms: list[Monomial]) -> float:
            return whole.family.deviance(whole.own(whole.scores(terms))) + self._penalty(terms)

        return min(whole.found.formulas[shortest:], key=criterion)

    def _penalty(self, terms: list[Monomial]) -> float:
        """Add up the criterion's penalties. Even a plain term pays for the choice of a column."""
        criterion = self._problem.criterion
        return float(np.sum(criterion.term_penalties(terms) + criterion.column_penalty))

    def _is_enough(self, terms: list[Monomial], rows_per_unit: float) -> bool:
        """Tell whether one formula is the law, which an average could only blur.

        It is if the signal is strong, and the folds' formulas of its size lack less of the average
        than BIC asks of a term. It is too if the last search has got much further than the folds:
        with its whole penalty, it beats the average's held-out deviance.
        """
        family, rows = self._whole.family, pooled_rows(self._folds)
        own = self._left([fold.scores(fold.found.formula(len(terms))) for fold in self._folds])
        if own >= 1:  # Such formulas only fit a few outlying rows.
            return False
        base_loss = self._held_out.negative_log_likelihood(self._base)
        unit = 2 * base_loss / self._repeats / self.fold_noise
        lacking, gained = unit * (own - self._left(self.fold_scores)), unit * (1 - own)
        if lacking < family.basis.shape[1] * math.log(family.weights.sum()) < SHARE * gained:
            return True
        lead = self._held_out.deviance(pooled(self._folds, self.fold_scores))
        lead -= self._held_out.deviance(self._whole.scores(terms)[..., rows])
        return lead * len(family.y) / len(rows) / rows_per_unit > self._penalty(terms)

    def _left(self, fold_scores: list[np.ndarray]) -> float:
        """Give the share of the held-out loss that the folds' scores leave."""
        return _share_left(self._held_out, pooled(self._folds, fold_scores), self._base)


def _share_left(family: Family, scores: np.ndarray, base: np.ndarray) -> float:
    """Give the loss of some scores, as a share of that of the `base` scores."""
    loss = family.negative_log_likelihood
    return max(loss(scores) / max(loss(base), 1e-300), 0) + _ROUNDING


def _parts(sample: Fold, ridges: list[np.ndarray], sizes: list[int]) -> np.ndarray:
    """Give what each ridge, and the formula of each size, add to the shortest formula's scores."""
    formulas = [sample.scores(sample.found.formula(size)) for size in sizes]
    return np.array([*ridges, *formulas]) - sample.base


def _combined(sample: Fold, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return sample.calibrated(sample.base + np.tensordot(weights, parts, 1))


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

    return minimize(objective, np.zeros(count), jac=True, bounds=[(0, None)] * count).x
