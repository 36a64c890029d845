"""One table and its settings, as a problem that any search algorithm could work on."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..glm import Fit, single_threaded
from ..model import ModelMaker, SampleFit, Shrinkage, Task
from ..polynomial import Polynomial
from ..variables import Complexity, SampleValues, TrainingSet
from ._cache import FitCache
from ._criterion import Criterion
from ._fitting import Fitter
from ._forms import Forms
from ._grammar import Grammar
from ._moves import MoveRanker
from ._settings import Settings

_MAX_SEARCH_CELLS = 200_000_000
_SAMPLING_WEIGHTS = (
    "The weights look like those of a survey, and not like counts. The search used their "
    "proportions, with each row as one observation."
)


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
        self._evidence = 1.0 if task.weight_is_exposure else data.evidence_of_a_weight()
        self.notices = [_SAMPLING_WEIGHTS] if self._evidence < 0.5 else []
        self._outcomes = replace(data.outcomes, weights=data.outcomes.weights * self._evidence)
        family = task.family(self._outcomes[rows], settings.solver)
        cases = task.observations(self._outcomes).sum()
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

    def as_searched(self, rows: np.ndarray) -> TrainingSet:
        """Take some rows, with the weights that they have in a search."""
        return replace(self.data[rows], outcomes=self._outcomes[rows])

    def model(
        self, polynomial: Polynomial, size: int | None = None, shrinkage: Shrinkage | None = None
    ) -> Any:
        """Fit a polynomial to all training rows, and write it in original units.

        The `size` is by default that of its sum of products.
        """
        terms, fitter, sample = polynomial.ordered(), self.fitter, None
        if size is None:
            size = self.grammar.size(range(max(2 * polynomial.summed_degree - 1, 0)), polynomial)
        if self.searched_rows < len(self.data.outcomes.y):
            coefficients = fitter(polynomial).coefficients
            sample = SampleFit(fitter.family, fitter.columns.design(terms), coefficients)

        def criterion(design: np.ndarray, fit: Fit) -> float:
            searched = fit._replace(deviance=fit.deviance * self._evidence)
            return self.criterion.of_fit(terms, design, searched)

        return self._maker.model(terms, size, criterion, sample, shrinkage)


def _search_rows(data: TrainingSet, limit: int | None) -> np.ndarray:
    rows = data.sample(limit or len(data.outcomes.y))
    variables = len({v.shape for v in data.variables if v.complexity < Complexity.POWER})
    if len(rows) * variables > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {variables:,} variables are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
