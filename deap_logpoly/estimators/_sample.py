"""The rows and the formulas of one search, with fits that score the other rows too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.metrics import euclidean_distances

from ..functions import fences, has_long_tail
from ..glm import Family, TermColumns, fit_with_signs
from ..polynomial import Monomial
from ..running import Found
from ..search import Problem
from ..terminals import TerminalValues, TrainingSet
from ..training import in_order, standardised

ENOUGH_ROWS = 1000
"""A reference has little noise, so this many rows show which terms come near it."""
_NEIGHBOURS = 5


class MixedTable(NamedTuple):
    """The searched rows, and after them as many mixed ones as it takes to have enough.

    Attributes
    ----------
    parents : ndarray of shape (2, rows)
        The two searched rows whose cells each row has. A searched row is its own parents.
    columns
        The terms in all of these rows, standardised in the searched ones.
    """

    data: TrainingSet
    parents: np.ndarray
    columns: TermColumns


def linear_features(problem: Problem, values: TerminalValues) -> np.ndarray:
    """Standardise each number, level and missing indicator, with the shape (features, rows).

    A long tail gives way to its logarithm, and outliers are winsorised. No target has a say.
    """
    terminals, weights, features = values.terminals, problem.family.weights, []
    logarithms = {terminals[index].shape: index for index in problem.grammar.logarithms}
    for index in problem.forms.plainest:
        if terminals[index].surcharge:
            continue
        x = values[index]
        if not terminals[index].is_binary:
            if terminals[index].shape in logarithms and has_long_tail(x[: len(weights)], weights):
                x = values[logarithms[terminals[index].shape]]
            x = x.clip(*fences(*in_order(x[: len(weights)], weights)))
        features.append(standardised(x, np.pad(weights, (0, len(x) - len(weights)))))
    return np.array(features)


def mixed_table(problem: Problem, seed: int) -> MixedTable:
    """Make each new row from a searched row and a near neighbour, by a coin toss for each cell."""
    rng, count = np.random.default_rng(seed), len(problem.rows)
    first = np.arange(max(count, ENOUGH_ROWS)) % count
    second = first.copy()
    if count < ENOUGH_ROWS:
        distances = euclidean_distances(linear_features(problem, problem.fitter.values).T)
        nearest = np.argsort(distances.round(6), kind="stable")[:, 1 : 1 + _NEIGHBOURS]
        second[count:] = nearest[first[count:], rng.integers(_NEIGHBOURS, size=len(first) - count)]
    parents = np.array([first, second])
    cells = {
        name: column[problem.rows[np.where(rng.random(len(first)) < 0.5, first, second)]]
        for name, column in problem.data.cells.items()
    }
    data = replace(problem.data[problem.rows[first]], cells=cells)
    weights = np.pad(problem.family.weights, (0, len(first) - count))
    return MixedTable(data, parents, TermColumns(TerminalValues(data), weights))


class Sample:
    """Some training rows among the searched ones, with fits that score the other rows too.

    Scores are on the scale of the problem's family, and their last axis is the rows of the `table`.

    Attributes
    ----------
    training, held_out
        Positions among the searched rows.
    seen
        The positions of the training rows, and then of the rows that are mixed from those alone.
    family
        The likelihood of the training rows.
    base
        The scores of the shortest formula: the constant, with any required terms.
    """

    def __init__(self, problem: Problem, table: MixedTable, held_out: np.ndarray) -> None:
        self.problem, self.table = problem, table
        self.training, self.held_out = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        self.seen = np.flatnonzero(~held_out[table.parents].any(axis=0))
        self.family = problem.family[self.training]
        self._scores: dict[tuple[Monomial, ...], np.ndarray] = {}
        self.base = self.scores(problem.grammar.completed([]).ordered())

    def scores(self, terms: list[Monomial]) -> np.ndarray:
        """Fit some terms to the training rows as a search does, and score all rows."""
        if tuple(terms) not in self._scores:
            ridge = self.problem.criterion.ridge
            self._scores[tuple(terms)] = self.fitted(terms, self.family, self.training, ridge)
        return self._scores[tuple(terms)]

    def deviance(self, terms: list[Monomial]) -> float:
        """Give the deviance of some terms in the training rows."""
        return self.family.deviance(self.own(self.scores(terms)))

    def fitted(
        self, terms: list[Monomial], family: Family, rows: np.ndarray, ridge: float
    ) -> np.ndarray:
        """Fit some terms to the `family` of some `rows`, and score all rows."""
        design = self.table.columns.design(terms).matrix
        ridges = np.array([0.0] + [ridge] * len(terms))
        signs = self.problem.grammar.signs([(), *terms])
        fit = fit_with_signs(family, design.take(rows, axis=1), ridges, signs)
        return fit.coefficients @ design

    def own(self, scores: np.ndarray) -> np.ndarray:
        """Take the scores of the training rows."""
        return scores[..., self.training]

    def expecting(self, scores: np.ndarray, noise: float, rows: np.ndarray) -> Family:
        """Give the likelihood of a target that is what the `scores` expect in some `rows`.

        Together those rows weigh as much as the training rows.
        """
        family = self.problem.family[self.table.parents[0, rows]].expecting(scores[..., rows])
        return replace(family.times(self.family.weights.sum() / family.weights.sum()), noise=noise)


class Fold(Sample):
    """A sample, with what the search of its training rows `found`."""

    def __init__(
        self, problem: Problem, table: MixedTable, held_out: np.ndarray, found: Found
    ) -> None:
        super().__init__(problem, table, held_out)
        self.found = found


def pooled(folds: Sequence[Sample], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Join what each fold has for the rows that it holds out."""
    parts = [own[..., fold.held_out] for fold, own in zip(folds, scores, strict=True)]
    return np.concatenate(parts, axis=-1)


def pooled_rows(folds: Sequence[Sample]) -> np.ndarray:
    """Give the positions of the `pooled` rows. With over five folds, some come again."""
    return np.concatenate([fold.held_out for fold in folds])


def refitted(folds: Sequence[Sample], terms: list[Monomial]) -> np.ndarray:
    """Score the `pooled` rows by the same terms in all folds, each with its own coefficients."""
    return pooled(folds, [fold.scores(terms) for fold in folds])
