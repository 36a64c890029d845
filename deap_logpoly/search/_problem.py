"""One table and its settings, as a problem that any search algorithm could work on."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..factors import POWER_COST
from ..glm import single_threaded
from ..model import FittedFormula, ModelMaker, Resampling, SampleFit, Task
from ..polynomial import Polynomial
from ..terminals import TerminalValues, TrainingSet
from ._criterion import Criterion
from ._fitting import FitCache, Fitter
from ._forms import Forms
from ._grammar import Grammar
from ._moves import MoveRanker
from ._settings import Settings

_MAX_SEARCH_CELLS = 200_000_000


class Problem:
    """Says which polynomials are admissible, fits them, ranks their moves and makes their models.

    Fits and moves use a sample of a long table. Models use all of its rows. A problem on some of
    the rows of another can take its `forms`, which do not depend on the target.
    """

    def __init__(
        self,
        data: TrainingSet,
        task: Task,
        settings: Settings,
        forms: Forms | None = None,
        class_weights: np.ndarray | None = None,
    ) -> None:
        self.data, self.task, self.settings = data, task, settings
        self.grammar = Grammar(data, settings)
        self.rows = rows = _search_rows(data, settings.search_rows)
        self.class_weights, cases = class_weights, data.rows.observations.sum()
        family = task.family(data.rows[rows], settings.solver)
        self.criterion = Criterion(data, cases, settings.ridge, family.basis.shape[1])
        values = TerminalValues(data, rows)
        self.fitter = Fitter(values, family, self.criterion, self.grammar, task.scorer(family))
        self.searched_rows = len(rows)
        self.given_order = np.searchsorted(rows, data.copy_of[np.isin(data.copy_of, rows)])
        self.cache = FitCache(self.fitter)
        with single_threaded():
            self.forms = forms or Forms(data)
        self.ranker = MoveRanker(self.fitter, self.forms)
        self._maker = ModelMaker(
            task, data, self.grammar.monotone, settings.ridge, settings.solver, class_weights
        )

    def losses(self, polynomial: Polynomial) -> np.ndarray:
        """Return a fit's log loss or squared error in each searched row, in the user's order."""
        (fit,) = self.cache.fitted([polynomial]).values()
        design = self.fitter.columns.design(polynomial.ordered())
        return self.fitter.family.losses(fit.coefficients @ design.matrix)[self.given_order]

    def estimate(self, polynomial: Polynomial, **options: Any) -> FittedFormula:
        """Fit a polynomial to all training rows, with any `options` of `Estimation.fit`."""
        terms, fitter, sample = polynomial.ordered(), self.fitter, None
        if self.searched_rows < len(self.data.rows.y):
            coefficients = fitter(polynomial).coefficients
            sample = SampleFit(fitter.family, fitter.columns.design(terms), coefficients)
        criterion = partial(self.criterion.of_fit, terms)
        return self._maker.estimate(terms, sample, criterion=criterion, **options)

    def model(
        self,
        polynomial: Polynomial,
        size: int | None = None,
        estimate: FittedFormula | None = None,
        resampling: Resampling | None = None,
        notices: Sequence[str] = (),
    ) -> Any:
        """Make a polynomial's model. The `size` is by default that of its sum of products."""
        if size is None:
            size = self.grammar.size(range(max(2 * polynomial.summed_degree - 1, 0)), polynomial)
        estimate = estimate or self.estimate(polynomial)
        return self._maker.model(polynomial.ordered(), estimate, size, resampling, notices)


def _search_rows(data: TrainingSet, limit: int | None) -> np.ndarray:
    rows = data.sample(limit or len(data.rows.y))
    shapes = len({one.shape for one in data.terminals if one.cost < POWER_COST})
    if len(rows) * shapes > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {shapes:,} numbers and levels are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
