"""What the folds say about the front: each fits its formulas to its own reference."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..model import Errors
from ..polynomial import Polynomial
from ..search import REFERENCE_RIDGE, Problem
from ..tasks import Regression
from ._reference import Reference
from ._sample import ENOUGH_ROWS, Fold, pooled, pooled_rows, refitted

_RELATED, _NEARLY_EQUAL = 0.6, 0.95
"""The correlations from which a column may stand in for another, and from which it always can."""


class HeldOut:
    """The held-out scores of the formulas of up to `longest` terms.

    Attributes
    ----------
    scores
        For each number of terms from 0, the scores of the pooled rows.
    losses, measures
        For each number of terms, the mean loss in the whole table's mix of classes, and the AUC or
        the share of the loss that is explained.
    columns
        For each fold, the columns of its formula of the `chosen` number of terms.
    optimism
        As in `Resampling`.
    """

    def __init__(
        self,
        problem: Problem,
        folds: Sequence[Fold],
        reference: Reference,
        longest: int,
        chosen: int,
    ) -> None:
        self._problem, self._folds, self._rows = problem, folds, pooled_rows(folds)
        self._outcomes = problem.data.reweighted(problem.rows)[self._rows]
        self._family, terminals = problem.family[self._rows], problem.data.terminals
        # A sample that balances the classes moves the intercept, which the losses must undo.
        self._shift: np.ndarray | float = 0.0
        if self._outcomes.classes:
            whole = problem.task.family(problem.data.rows).intercept
            self._shift = np.expand_dims(whole - problem.family.intercept, -1)
        self.columns = [
            {terminals[index].column for term in fold.found.formula(chosen) for index in term}
            for fold in folds
        ]
        by_fold = []
        for fold, own in zip(folds, reference.fold_scores, strict=True):
            rows = fold.seen[:ENOUGH_ROWS]
            family, fitted = fold.expecting(own, reference.fold_noise, rows), {}
            for terms in map(tuple, fold.found.formulas[: longest + 1]):
                if terms not in fitted:
                    fitted[terms] = fold.fitted(list(terms), family, rows, REFERENCE_RIDGE)
            longer = (fitted[tuple(fold.found.formula(size + 1))] for size in range(longest))
            by_fold.append(np.array([fold.scores([]), *longer]))
        self.scores = pooled(folds, by_fold)
        self.losses = [self._loss(scores) for scores in self.scores]
        self.measures = [self.measure(scores) for scores in self.scores]
        self.optimism = self._optimism(folds, by_fold) if self._outcomes.classes == 2 else ()

    def measure(self, scores: np.ndarray) -> float:
        """Give the task's measure of some scores of the pooled rows."""
        task, rows = self._problem.task, self._outcomes
        if isinstance(task, Regression):
            means = (
                task.predict(self._family.model_scores(one)) for one in (scores, self.scores[0])
            )
            own, constant = (rows.weights @ task.deviances(rows.y, one) for one in means)
            return max(float(1 - own / constant), -1e100)
        # The folds' own constants differ, and would rank the rows by their fold.
        scores = scores - self.scores[0] + self.scores[0].mean(axis=-1, keepdims=True)
        return task.measures(rows.y, self._family.model_scores(scores), rows.weights)[task.measure]

    def errors(self, polynomial: Polynomial, fitted: np.ndarray) -> Errors | None:
        """Learn a regression's errors, for a formula with these scores in the searched rows.

        The folds give none if they found less than the formula: if it leads by more than the
        choice of its terms could explain, which is their price against a real target.
        """
        problem, held_out = self._problem, self.scores[len(polynomial)]
        rows, fitted = problem.data.rows[problem.rows[self._rows]], fitted[..., self._rows]
        terms = polynomial.ordered()
        optimism = problem.target_criterion.chance_penalty(terms) / rows.count
        bar = self._loss(held_out) / math.exp(min(optimism, 100))
        if self._loss(fitted) < bar and self._loss(refitted(self._folds, terms)) < bar:
            return None

        def scores() -> np.ndarray:
            return np.array([self._family.model_scores(one) for one in (held_out, fitted)])

        return problem.task.errors(rows, scores, len(np.unique(self._rows)))

    def stability(self) -> dict[str, float]:
        """Give the share of the folds that use each column, if any does."""
        counts = Counter(column for columns in self.columns for column in columns)
        names = filter(counts.get, self._problem.data.cells)
        return {name: counts[name] / len(self.columns) for name in names}

    def stand_ins(self, chosen: Sequence[str]) -> dict[str, tuple[str, ...]]:
        """For each chosen column, name the correlated ones that folds took in its place."""
        found = {}
        for column, correlations in self._problem.forms.correlations(chosen).items():
            instead = set().union(*(columns for columns in self.columns if column not in columns))
            rivals = [
                other
                for other, correlation in correlations.sort_values(ascending=False).items()
                if other not in chosen
                and correlation >= (_RELATED if other in instead else _NEARLY_EQUAL)
            ]
            if rivals:
                found[column] = tuple(rivals)
        return found

    def _optimism(
        self, folds: Sequence[Fold], by_fold: list[np.ndarray]
    ) -> tuple[tuple[float, float], ...]:
        """Compare each held-out row's scores with its mean ones in the folds that saw it."""
        seen = np.array([np.isin(self._rows, fold.training) for fold in folds])
        totals = sum(own[:, self._rows] * flags for own, flags in zip(by_fold, seen, strict=True))
        excess = np.where(seen.any(axis=0), totals / seen.sum(axis=0).clip(1) - self.scores, 0)
        classes = np.array([1 - self._outcomes.y, self._outcomes.y]) * self._outcomes.weights
        return tuple(map(tuple, (excess @ classes.T / classes.sum(axis=1)).round(6).tolist()))

    def _loss(self, scores: np.ndarray) -> float:
        losses = self._family.losses(scores + self._shift)
        return float(np.average(losses, weights=self._outcomes.weights))
