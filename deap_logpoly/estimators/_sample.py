"""The rows and the formulas of one search, with fits that score the other rows too."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import euclidean_distances

from ..factors import Factor
from ..glm import Family, TermColumns, fit_with_signs
from ..polynomial import Monomial
from ..running import Found
from ..search import Problem
from ..terminals import TerminalValues, TrainingSet

ENOUGH_ROWS = 1000
"""A reference has little noise, so this many rows show which terms come near it."""
_NEIGHBOURS = 5


class MixedTable(NamedTuple):
    """The searched rows, and after them as many mixed ones as it takes to have enough.

    Attributes
    ----------
    parents : ndarray of shape (2, rows)
        The two searched rows whose cells each row has. A searched row is its own parents.
    """

    data: TrainingSet
    parents: np.ndarray


def mixed_table(problem: Problem, linear: list[Monomial], seed: int) -> MixedTable:
    """Make each new row from a searched row and a near neighbour, by a coin toss for each cell."""
    rng, count = np.random.default_rng(seed), len(problem.rows)
    first = np.arange(max(count, ENOUGH_ROWS)) % count
    second = first.copy()
    if count < ENOUGH_ROWS:
        distances = euclidean_distances(problem.fitter.design(linear).T)
        nearest = np.argsort(distances.round(6), kind="stable")[:, 1 : 1 + _NEIGHBOURS]
        second[count:] = nearest[first[count:], rng.integers(_NEIGHBOURS, size=len(first) - count)]
    parents = np.array([first, second])
    cells = {
        name: column[problem.rows[np.where(rng.random(len(first)) < 0.5, first, second)]]
        for name, column in problem.data.cells.items()
    }
    return MixedTable(replace(problem.data[problem.rows[first]], cells=cells), parents)


class Fold:
    """A fold, or the search on all rows, which holds out none.

    Scores are on the scale of the problem's family, and their last axis is the rows of the `table`.

    Attributes
    ----------
    training, held_out
        Positions among the searched rows.
    seen
        The positions of the training rows, and then of the rows that are mixed from those alone.
    family
        The likelihood of the training rows.
    columns
        The terms in all rows, made from the search's own `terminals`.
    base
        The scores of the shortest formula: the constant, with any required terms.
    """

    def __init__(
        self,
        problem: Problem,
        table: MixedTable,
        found: Found,
        held_out: np.ndarray,
        terminals: list[Factor],
    ) -> None:
        self.found, self._problem = found, problem
        self.training, self.held_out = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        self.seen = np.flatnonzero(~held_out[table.parents].any(axis=0))
        self.has_mixed_rows = len(self.seen) > len(self.training)
        self.family, self._parents = problem.fitter.family[self.training], table.parents[0]
        values = TerminalValues(replace(table.data, terminals=terminals))
        weights = np.pad(problem.fitter.family.weights, (0, values.rows - len(held_out)))
        self.columns = TermColumns(values, weights)
        self._scores: dict[tuple[Monomial, ...], np.ndarray] = {}
        self.base = self.scores(problem.grammar.completed([]).ordered())

    def scores(self, terms: list[Monomial]) -> np.ndarray:
        """Fit some terms to the training rows as a search does, and score all rows."""
        if tuple(terms) not in self._scores:
            design, problem = self.columns.design(terms).matrix, self._problem
            ridge, signs = problem.criterion.ridges(terms), problem.grammar.signs([(), *terms])
            fit = fit_with_signs(self.family, design.take(self.training, axis=1), ridge, signs)
            self._scores[tuple(terms)] = fit.coefficients @ design
        return self._scores[tuple(terms)]

    def knots(self, term: Monomial) -> int:
        """Count a term's hinges and steps."""
        return sum(self._problem.data.terminals[index].has_knot for index in term)

    def own(self, scores: np.ndarray) -> np.ndarray:
        """Take the scores of the training rows."""
        return scores[..., self.training]

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        """Fit the intercept of some scores to the training rows again."""
        own, shape = self.own(scores), (*scores.shape[:-1], 1)

        def objective(shift: np.ndarray) -> tuple[float, np.ndarray]:
            moved = own + shift.reshape(shape)
            slopes = self.family.working_values(moved)[0].sum(axis=-1).ravel()
            loss = max(self.family.negative_log_likelihood(moved), 1e-300)
            return math.log(loss), -slopes / loss

        return scores + minimize(objective, np.zeros(shape).ravel(), jac=True).x.reshape(shape)

    def expecting(self, scores: np.ndarray, rows: np.ndarray) -> Family:
        """Give the likelihood of some rows, if their target were what the `scores` expect."""
        return self._problem.fitter.family[self._parents[rows]].expecting(scores[..., rows])


def pooled(folds: Sequence[Fold], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Join what each fold has for the rows that it holds out."""
    parts = [own[..., fold.held_out] for fold, own in zip(folds, scores, strict=True)]
    return np.concatenate(parts, axis=-1)


def pooled_rows(folds: Sequence[Fold]) -> np.ndarray:
    """Give the positions of the `pooled` rows. With over five folds, some come again."""
    return np.concatenate([fold.held_out for fold in folds])
