"""Ridge regressions, on lines or on a Gaussian kernel, tuned on the folds' held-out rows."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from sklearn.kernel_approximation import Nystroem

from ..glm import Family
from ..polynomial import Term
from ..search import Problem
from ..variables import Logarithm, Numeric
from ._sample import Sample, pooled, pooled_rows

_MOST_COEFFICIENTS = 200
"""A wider table gives its strongest lines. A formula could hold only a few of the others."""
_PENALTIES = 10 * 3.0 ** -np.arange(12)
"""From the strongest, and for each term, so that all terms together have one prior variance."""


def lines_of(problem: Problem) -> list[Term]:
    """List a term for each number, level and gap. A column with a long tail is tamed."""
    data, tamed = problem.data, dict[Hashable, int]()
    for index in data.offered:
        variable = data.variables[index]
        is_outlying = variable.column in data.outlying
        # A column's first number has all the transforms. A log link would undo a mild logarithm.
        if isinstance(variable, Numeric) and (is_outlying or variable.log_scale is not None):
            tamed.setdefault(variable.shape, index)
        elif isinstance(variable, Logarithm) and is_outlying and problem.task.log_link:
            tamed[variable.shape] = index
    plain = [index for index in problem.forms.plainest if not data.variables[index].is_complement]
    return [(tamed.get(data.variables[index].shape, index),) for index in plain]


def strongest(problem: Problem, sample: Sample, lines: list[Term]) -> list[Term]:
    """Keep as many lines as a ridge can hold, by their score statistic in the training rows."""
    most = max(_MOST_COEFFICIENTS // sample.family.basis.shape[1], problem.settings.max_terms)
    if len(lines) <= most:
        return lines
    residuals = np.atleast_2d(sample.family.working_values(sample.own(sample.base))[0])
    slopes = sample.own(sample.columns.design(lines).matrix[1:]) @ residuals.T
    return [lines[place] for place in np.argsort(-(slopes**2).sum(axis=1), kind="stable")[:most]]


def kernel_features(sample: Sample, lines: np.ndarray) -> np.ndarray:
    """Turn standardised lines into features whose ridge approximates that of a Gaussian kernel."""
    count = _MOST_COEFFICIENTS // 2 // sample.family.basis.shape[1]
    centres = sample.own(lines)[:, :count]  # The rows are in random order.
    kernel = Nystroem(n_components=centres.shape[1], random_state=0, n_jobs=1).fit(centres.T)
    features = kernel.transform(lines.T).T
    features -= features.mean(axis=1, keepdims=True)
    return features / (features.std() or 1)


class Ridge:
    """The ridge of one sample, on the required terms and some `features` of variance 1."""

    def __init__(self, problem: Problem, sample: Sample, features: np.ndarray) -> None:
        required = problem.grammar.completed([]).ordered()
        self._design = np.vstack([sample.columns.design(required).matrix, features])
        self._training = self._design.take(sample.training, axis=1)
        self._family, self._fixed_penalties = sample.family, problem.criterion.ridges(required)
        self._dispersion = sample.family.dispersion(sample.own(sample.base), 1)
        self._coefficients: np.ndarray | None = None

    def scores(self, penalty: float) -> np.ndarray:
        """Fit the training rows, and score all rows."""
        count = len(self._design) - len(self._fixed_penalties)
        ridge = np.append(self._fixed_penalties, [penalty * count] * count) * self._dispersion
        # A family's own fit would weigh the ridge against the noise that so many lines leave.
        fit = Family.fit(self._family, self._training, ridge, self._coefficients)
        self._coefficients = fit.coefficients
        return fit.coefficients @ self._design


def tuned_scores(
    problem: Problem, samples: Sequence[Sample], features: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Give each sample's scores, weakening the penalty while the held-out loss falls.

    The last sample is that of all rows, and the others are the folds.
    """
    *folds, _ = samples
    *ridges, last = (Ridge(problem, *pair) for pair in zip(samples, features, strict=True))
    held_out, least = problem.fitter.family[pooled_rows(folds)], math.inf
    for penalty in _PENALTIES:
        scores = [ridge.scores(penalty) for ridge in ridges]
        loss = held_out.negative_log_likelihood(pooled(folds, scores))
        if penalty != _PENALTIES[0] and not loss < least:
            break
        best_penalty, best_scores, least = penalty, scores, loss
    return [*best_scores, last.scores(best_penalty)]
