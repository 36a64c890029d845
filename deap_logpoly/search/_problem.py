"""One table and its settings, as a problem that any search algorithm could work on."""

from functools import partial
from typing import Any

import numpy as np

from ..glm import single_threaded
from ..model import ModelMaker, SampleFit, Task
from ..polynomial import Polynomial
from ..tables import Schema, essence
from ..variables import SampleValues, TrainingSet, Transforms, prepare
from ._bending import Knots
from ._cache import FitCache
from ._constraints import check_numeric, column_name, special_codes
from ._fitting import Fitter
from ._grammar import Grammar
from ._moves import MoveRanker
from ._prior import Prior
from ._settings import Settings

_MAX_SEARCH_CELLS = 200_000_000
_KNOTS = 11
"""The most that are spread over one column."""


class Problem:
    """Says which polynomials are admissible, fits them, ranks their moves and makes their models.

    Fits and moves use a sample of a long table. Models use all of its rows.
    """

    def __init__(self, X: Any, y: Any, task: Task, settings: Settings, sample_weight: Any) -> None:
        self.task, self.settings = task, settings
        self.data = data = training_set(X, y, task, sample_weight, settings)
        self.grammar = Grammar(data, settings)
        rows = _search_rows(
            data, settings.search_rows, len(data.variables) - len(self.grammar.bends)
        )
        values, sample = SampleValues(data, rows), data.outcomes[rows]
        family = task.family(sample, settings.solver)
        knots = Knots(data.variables, values)
        with single_threaded():
            total, bending = data.outcomes.weights.sum(), knots.p_values(family)
            self._prior = Prior.for_table(
                values, sample, self.grammar, total, settings.ridge, bending
            )
        self.fitter = Fitter(values, family, self._prior, self.grammar, task.judge(family))
        self.searched_rows = len(rows)
        self.given_order = np.searchsorted(rows, data.copy_of[np.isin(data.copy_of, rows)])
        self.cache = FitCache(self.fitter)
        self.ranker = MoveRanker(self.fitter, knots, thorough=not task.has_classes)
        monotone = self.grammar.monotone
        self._maker = ModelMaker(task, data, monotone, settings.ridge, settings.solver)

    def losses(self, polynomial: Polynomial) -> np.ndarray:
        """Return a fit's log loss or squared error in each searched row, in the user's order."""
        (fit,) = self.cache.fitted([polynomial]).values()
        design = self.fitter.columns.design(polynomial.ordered())
        return self.fitter.family.losses(fit.coefficients @ design.matrix)[self.given_order]

    def model(self, polynomial: Polynomial, size: int) -> Any:
        """Fit a polynomial to all training rows, and write it in original units."""
        terms, fitter, sample = polynomial.ordered(), self.fitter, None
        if self.searched_rows < len(self.data.outcomes.y):
            coefficients = fitter(polynomial).coefficients
            sample = SampleFit(fitter.family, fitter.columns.design(terms), coefficients)
        return self._maker.model(terms, size, partial(self._prior.criterion, terms), sample)


def training_set(X: Any, y: Any, task: Task, sample_weight: Any, settings: Settings) -> TrainingSet:
    """Learn the variables that `settings` ask for, from the columns that they allow."""
    schema = Schema.of(X, settings.missing_marks)
    ignore = {column_name(column, schema.columns) for column in settings.forbidden_inputs}
    steps = Transforms(
        settings.center, settings.clip, settings.log, _KNOTS if settings.bends else 0
    )
    factors = {essence(str(factor)) for term in settings.required_terms for factor in term}
    required = [name for i, name in enumerate(schema.columns) if {essence(name), str(i)} & factors]
    codes = special_codes(settings, schema.columns)
    data = prepare(X, schema, y, task, sample_weight, steps, ignore, required, codes)
    for name in codes.keys() - {None}:
        check_numeric(str(name), data, "special_values")
    return data


def _search_rows(data: TrainingSet, limit: int | None, variables: int) -> np.ndarray:
    rows = data.sample(limit or len(data.outcomes.y))
    if len(rows) * variables > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {variables:,} variables are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
