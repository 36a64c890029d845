"""The rows and the formulas of one search, with fits that score the other rows too."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..glm import TermColumns, fit_with_signs
from ..polynomial import Term
from ..search import Problem
from ..variables import SampleValues, Variable
from ._fold_search import Found


class Sample:
    """A fold, or the search on all rows, which holds out none.

    Scores are on the scale of the problem's family, and have the searched rows as their last axis.

    Attributes
    ----------
    training, held_out
        Positions among the searched rows.
    family
        The likelihood of the training rows.
    columns
        The terms in all searched rows, made from the search's own `variables`.
    base
        The scores of the shortest formula: the constant, with any required terms.
    """

    def __init__(
        self, problem: Problem, found: Found, held_out: np.ndarray, variables: Sequence[Variable]
    ) -> None:
        self.found, self._problem = found, problem
        self.training, self.held_out = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        self.family = problem.fitter.family[self.training]
        values = SampleValues(replace(problem.data, variables=tuple(variables)), problem.rows)
        self.columns = TermColumns(values, problem.fitter.family.weights)
        self._scores: dict[tuple[Term, ...], np.ndarray] = {}
        self.base = self.scores(problem.grammar.completed([]).ordered())

    def scores(self, terms: list[Term]) -> np.ndarray:
        """Fit some terms to the training rows as a search does, and score all searched rows."""
        if tuple(terms) not in self._scores:
            design, problem = self.columns.design(terms).matrix, self._problem
            ridge, signs = problem.criterion.ridges(terms), problem.grammar.signs([(), *terms])
            fit = fit_with_signs(self.family, design.take(self.training, axis=1), ridge, signs)
            self._scores[tuple(terms)] = fit.coefficients @ design
        return self._scores[tuple(terms)]


def pooled(folds: Sequence[Sample], scores: Sequence[np.ndarray]) -> np.ndarray:
    """Join what each fold has for the rows that it holds out."""
    parts = [own[..., fold.held_out] for fold, own in zip(folds, scores, strict=True)]
    return np.concatenate(parts, axis=-1)


def pooled_rows(folds: Sequence[Sample]) -> np.ndarray:
    """Give the positions of the `pooled` rows. With over five folds, some come again."""
    return np.concatenate([fold.held_out for fold in folds])
