"""One table and its settings, as a problem that any search algorithm could work on."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..expression import POWER_COST
from ..glm import Family, single_threaded
from ..model import FittedFormula, ModelMaker, Performance, SampleFit, Shrinkage, Task
from ..polynomial import Polynomial
from ..terminals import TerminalValues, TrainingSet
from ._criterion import Criterion, Prices
from ._design_effects import design_effects
from ._fitting import FitCache, Fitter
from ._forms import Forms
from ._grammar import Grammar
from ._moves import MoveRanker
from ._settings import Settings

_MAX_SEARCH_CELLS = 200_000_000
REFERENCE_RIDGE = 0.1
"""A reference has done the shrinking. This only keeps the solver on its quick path."""


class Predictions(NamedTuple):
    """What a search may fit in place of the target.

    Attributes
    ----------
    table
        The searched rows, and after them any that are made up.
    scores, family
        The predictions for those rows, and the likelihood of the target that is made from them.
    """

    table: TrainingSet
    scores: np.ndarray
    family: Family


class Problem:
    """Says which polynomials are admissible, fits them, ranks their moves and makes their models.

    Fits and moves use a sample of a long table. Models use all of its rows. A problem on some of
    the rows of another can take its `forms` and its design `effects`.
    """

    def __init__(
        self,
        data: TrainingSet,
        task: Task,
        settings: Settings,
        forms: Forms | None = None,
        effects: dict[str, float] | None = None,
        class_weights: np.ndarray | None = None,
    ) -> None:
        self.data, self.task, self.settings = data, task, settings
        self.grammar = Grammar(data, settings, task.direction)
        self.rows = rows = _search_rows(data, settings.search_rows)
        self.class_weights, self._cases = class_weights, data.rows.observations.sum()
        self.family = task.family(data.rows[rows], settings.solver)
        self.searched_rows = len(rows)
        self.given_order = np.searchsorted(rows, data.copy_of[np.isin(data.copy_of, rows)])
        with single_threaded():
            self.forms = forms or Forms(data, rows)
            if effects is None:
                effects = design_effects(data, rows, self.forms.plainest)
        self.design_effects, self.has_reference = effects, False
        count = self.family.basis.shape[1]
        self.target_criterion = Criterion(
            data,
            self._cases,
            settings.ridge,
            count,
            effects,
            is_bic=settings.archive == "nondominated",
        )
        self._fit_to(self.family, TerminalValues(data, rows), self.target_criterion)
        self._maker = ModelMaker(
            task, data, self.grammar.monotone, settings.ridge, settings.solver, class_weights
        )

    def against(self, reference: Predictions, prices: Prices) -> "Problem":
        """Pose the problem of coming near some predictions, at these `prices`.

        ROC curves, losses and statistics are still those of the true target.
        """
        twin, (table, scores, family) = copy(self), reference
        ridge, count = min(self.settings.ridge, REFERENCE_RIDGE), family.basis.shape[1]
        effects, least = self.design_effects, family.deviance(scores)
        criterion = Criterion(self.data, self._cases, ridge, count, effects, prices, least)
        twin._fit_to(family, TerminalValues(table), criterion)
        twin.has_reference = True
        return twin

    def scores(self, polynomial: Polynomial) -> np.ndarray:
        """Score the searched rows with a polynomial's fit."""
        (fit,) = self.cache.fitted([polynomial]).values()
        return fit.coefficients @ self.fitter.design(polynomial.ordered())[:, : self.searched_rows]

    def losses(self, polynomial: Polynomial) -> np.ndarray:
        """Return a fit's log loss or squared error in each searched row, in the user's order."""
        return self.family.losses(self.scores(polynomial))[self.given_order]

    def estimate(self, polynomial: Polynomial, **options: Any) -> FittedFormula:
        """Fit a polynomial to all training rows, with any `options` of `Estimation.fit`."""
        terms, fitter, sample = polynomial.ordered(), self.fitter, None
        if self.searched_rows < len(self.data.rows.y):
            coefficients = fitter(polynomial).coefficients
            sample = SampleFit(fitter.family, fitter.columns.design(terms), coefficients)
        if not self.has_reference:
            criterion = partial(self.criterion.of_fit, terms)
            return self._maker.estimate(terms, sample, criterion=criterion, **options)
        if polynomial != self.grammar.completed([]):
            # Made-up rows have had their say in the intercept, but the real mean should be met.
            scores = self.scores(polynomial)
            scores = self.family.model_scores(scores + self.family.offset(scores))
            options["shrinkage"] = Shrinkage(self.rows, scores, self.criterion.ridge)
        estimate = self._maker.estimate(terms, sample, **options)
        return replace(estimate, criterion=self.cache.fitted([polynomial])[polynomial].criterion)

    def model(
        self,
        polynomial: Polynomial,
        size: int | None = None,
        estimate: FittedFormula | None = None,
        notices: Sequence[str] = (),
        **findings: Any,
    ) -> Any:
        """Make a polynomial's model, with an estimator's `findings` as further fields.

        The `size` is by default that of its sum of products.
        """
        if size is None:
            size = self.grammar.size(range(max(2 * polynomial.summed_degree - 1, 0)), polynomial)
        estimate = estimate or self.estimate(polynomial)
        return self._maker.model(polynomial.ordered(), estimate, size, notices, findings)

    def _fit_to(self, family: Family, values: TerminalValues, criterion: Criterion) -> None:
        scorer = partial(_scored, self.task.scorer(self.family), self.searched_rows)
        self.fitter = Fitter(values, family, criterion, self.grammar, scorer)
        self.criterion, self.cache = criterion, FitCache(self.fitter)
        self.ranker = MoveRanker(self.fitter, self.forms)


def _scored(
    scorer: Callable[[np.ndarray], Performance], rows: int, scores: np.ndarray
) -> Performance:
    return scorer(scores[..., :rows])


def _search_rows(data: TrainingSet, limit: int | None) -> np.ndarray:
    rows = data.sample(limit or len(data.rows.y))
    shapes = len({one.shape for one in data.terminals if one.cost < POWER_COST})
    if len(rows) * shapes > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {shapes:,} numbers and levels are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
