"""A ridge regression on a line and a bend for each column, tuned on the folds' held-out rows."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ..glm import Family
from ..polynomial import Term
from ..search import Problem
from ..variables import Bend, Logarithm, Numeric
from ._sample import Sample, pooled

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


def bends_of(problem: Problem, lines: list[Term]) -> list[Term]:
    """List the middle bend of each clipped number whose line is straight, and no logarithm."""
    variables, by_column = problem.data.variables, defaultdict(list)
    curved = {variables[index].column for (index,) in lines if not variables[index].in_units}
    for index in problem.data.offered:
        variable = variables[index]
        if isinstance(variable, Bend) and variable.above and variable.bounded:
            by_column[variable.column].append(index)
    return [
        (indices[len(indices) // 2],) for name, indices in by_column.items() if name not in curved
    ]


class Ridge:
    """The ridge of one sample, which can be fitted again at another penalty.

    Attributes
    ----------
    lines
        Those that it holds. The bends join them if there is room.
    """

    def __init__(
        self, problem: Problem, sample: Sample, lines: list[Term], bends: list[Term]
    ) -> None:
        most = max(_MOST_COEFFICIENTS // sample.family.basis.shape[1], problem.settings.max_terms)
        self.lines = lines if len(lines) <= most else _strongest(sample, lines)[:most]
        self._terms = [*self.lines, *bends] if len(lines) + len(bends) <= most else self.lines
        required = problem.grammar.completed([]).ordered()
        self._design = sample.columns.design([*required, *self._terms]).matrix
        self._training = self._design.take(sample.training, axis=1)
        self._family, self._fixed_penalties = sample.family, problem.criterion.ridges(required)
        self._dispersion = sample.family.dispersion(sample.base[..., sample.training], 1)
        self._coefficients: np.ndarray | None = None

    def scores(self, penalty: float) -> np.ndarray:
        """Fit the training rows, and score all searched rows."""
        count = len(self._terms)
        ridge = np.append(self._fixed_penalties, [penalty * count] * count) * self._dispersion
        # A family's own fit would weigh the ridge against the noise that so many lines leave.
        fit = Family.fit(self._family, self._training, ridge, self._coefficients)
        self._coefficients = fit.coefficients
        return fit.coefficients @ self._design


def tuned_scores(
    held_out: Family, folds: Sequence[Sample], ridges: Sequence[Ridge]
) -> tuple[float, list[np.ndarray]]:
    """Weaken the penalty while the held-out loss falls. Give the best, and the folds' scores."""
    least = math.inf
    for penalty in _PENALTIES:
        scores = [ridge.scores(penalty) for ridge in ridges]
        loss = held_out.negative_log_likelihood(pooled(folds, scores))
        if penalty == _PENALTIES[0] or loss < least:
            best, least = (float(penalty), scores), loss
        else:
            break
    return best


def _strongest(sample: Sample, lines: list[Term]) -> list[Term]:
    """Sort lines by their score statistic in the training rows."""
    residuals = np.atleast_2d(sample.family.working_values(sample.base[..., sample.training])[0])
    slopes = sample.columns.design(lines).matrix[1:, sample.training] @ residuals.T
    return [lines[place] for place in np.argsort(-(slopes**2).sum(axis=1), kind="stable")]
