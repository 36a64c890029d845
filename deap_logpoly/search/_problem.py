"""One table and its settings, as a problem that any search algorithm could work on."""

from functools import partial
from typing import Any

import numpy as np

from ..formula import polynomial_scores
from ..glm import single_threaded
from ..model import ModelMaker, SampleFit, Task
from ..polynomial import Polynomial
from ..variables import Complexity, SampleValues, TrainingSet
from ._cache import FitCache
from ._criterion import Criterion
from ._fitting import Candidate, Fitter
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
        self, data: TrainingSet, task: Task, settings: Settings, forms: Forms | None = None
    ) -> None:
        self.data, self.task, self.settings = data, task, settings
        self.grammar = Grammar(data, settings)
        self.rows = rows = _search_rows(data, settings.search_rows)
        family = task.family(data.outcomes[rows], settings.solver)
        cases = data.outcomes.count if task.weight_is_exposure else data.outcomes.weights.sum()
        self.criterion = Criterion(data, cases, settings.ridge, family.basis.shape[1])
        values = SampleValues(data, rows)
        self.fitter = Fitter(values, family, self.criterion, self.grammar, task.scorer(family))
        self.searched_rows = len(rows)
        self.given_order = np.searchsorted(rows, data.copy_of[np.isin(data.copy_of, rows)])
        self.cache = FitCache(self.fitter)
        with single_threaded():
            self.forms = forms or Forms(data)
        self.ranker = MoveRanker(self.fitter, self.forms)
        monotone, required = self.grammar.monotone, self.grammar.required
        self._maker = ModelMaker(task, data, monotone, settings.ridge, settings.solver, required)

    def losses(self, polynomial: Polynomial) -> np.ndarray:
        """Return a fit's log loss or squared error in each searched row, in the user's order."""
        (fit,) = self.cache.fitted([polynomial]).values()
        design = self.fitter.columns.design(polynomial.ordered())
        return self.fitter.family.losses(fit.coefficients @ design.matrix)[self.given_order]

    def scores(self, fit: Candidate, values: SampleValues) -> np.ndarray:
        """Score other rows with a fit. The result has the shape (a model's scores, rows)."""
        terms = fit.polynomial.ordered()
        units = self.fitter.columns.design(terms).to_original_units()
        coefficients = self.fitter.family.basis @ np.atleast_2d(fit.coefficients) @ units.T
        return polynomial_scores(coefficients, terms, values, values.rows)

    def model(self, polynomial: Polynomial, size: int) -> Any:
        """Fit a polynomial to all training rows, and write it in original units."""
        terms, fitter, sample = polynomial.ordered(), self.fitter, None
        if self.searched_rows < len(self.data.outcomes.y):
            coefficients = fitter(polynomial).coefficients
            sample = SampleFit(fitter.family, fitter.columns.design(terms), coefficients)
        return self._maker.model(terms, size, partial(self.criterion.of_fit, terms), sample)


def _search_rows(data: TrainingSet, limit: int | None) -> np.ndarray:
    rows = data.sample(limit or len(data.outcomes.y))
    variables = len({v.shape for v in data.variables if v.complexity < Complexity.POWER})
    if len(rows) * variables > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {variables:,} variables are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
