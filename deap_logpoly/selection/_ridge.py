"""Ridge regressions, on lines or on a Gaussian kernel, tuned on the folds' held-out rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.kernel_approximation import Nystroem

from ..glm import Ridge, tune_ridge
from ..polynomial import Monomial
from ..search import Problem
from ._sample import Sample, pooled, pooled_rows

_MOST_COEFFICIENTS = 200
"""A wider table gives its strongest lines. A formula could hold only a few of the others."""
_PENALTIES = 10 * 3.0 ** -np.arange(12)
"""From the strongest, and for each term, so that all terms together have one prior variance."""


def lines_of(problem: Problem) -> list[Monomial]:
    """List a term for each number, level and missing indicator. A long tail is winsorised."""
    data = problem.data
    forms = {data.terminals[place].shape: place for place in data.long_tailed.values()}
    # A log link would undo a mild logarithm.
    for (place,) in problem.grammar.powers.logarithms(data.outlying):
        forms[data.terminals[place].shape] = place
    plain = [index for index in problem.forms.plainest if not data.terminals[index].is_complement]
    return [(forms.get(data.terminals[index].shape, index),) for index in plain]


def strongest(problem: Problem, sample: Sample, lines: list[Monomial]) -> list[Monomial]:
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


def tuned_scores(
    problem: Problem, samples: Sequence[Sample], features: Sequence[np.ndarray]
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
