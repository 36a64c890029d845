"""A DEAP toolbox for one table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from deap import base, gp

from ..glm import Binomial, Family, Gaussian
from ..model import variable_name
from ..pareto import Archive, ErrorFitness, NearestNeighbours, ROCFitness, selNichedPareto
from ..running import single_threaded
from ..search._evaluation import Evaluator
from ..search._fitting import Fitter
from ..search._grammar import Grammar, column_name
from ..search._guide import Guide
from ..search._models import ModelMaker
from ..search._prior import Prior
from ..search._settings import Settings
from ..tables import Schema, essence
from ..trees import Individual, genUniformSize, make_pset, within_caps
from ..variables import Label, TrainingSet, Transforms, prepare, read_classes, read_response
from ._operators import cxTerms, genTerms, mutTerms

_INITIAL_TERMINALS = 18
"""M in section 4.1. The paper's largest tree has 35 nodes, and so 18 terminals."""
_SUBTREE_TERMINALS = 4
_MAX_SEARCH_CELLS = 200_000_000


def make_toolbox(
    X: Any,
    y: Any,
    settings: Settings | None = None,
    *,
    sample_weight: Any = None,
    positive: Label | None = None,
) -> base.Toolbox:
    """Make a toolbox that evolves logistic polynomials for a table with two classes.

    It registers ``expr``, ``fitness``, ``individual``, ``population``, ``evaluate``, ``mate``,
    ``mutate``, ``select`` and ``model``, and any of them can be registered anew. It carries
    ``pset``, ``archive``, ``settings``, ``guide``, the ``names`` of the terminals and the
    ``notices`` about the table.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Numbers, text and booleans; cells may be missing.
    y : array of shape (rows,)
        Any two labels. Rows without one are left out.
    sample_weight
        A weight counts as that many copies of its row.
    positive
        The event class. By default it is the label that sorts last.
    """
    settings = _checked(settings)
    classes = read_classes(y, positive)
    data = training_set(X, classes.encode(y), sample_weight, settings)

    def family(rows: Any) -> Family:
        return Binomial(data.y[rows], data.weights[rows], settings.solver)

    return _Toolbox(data, family, classes, ROCFitness, settings)


def make_regression_toolbox(
    X: Any, y: Any, settings: Settings | None = None, *, sample_weight: Any = None
) -> base.Toolbox:
    """Make a toolbox for least-squares polynomials (Hunter, section 2.1).

    It is `make_toolbox` with another ``evaluate`` and fitness: ``(mean squared error, size)``.
    Its ``model`` gives a `RegressionPolynomial`. No ridge applies, and unless `settings` are
    given the inputs are not transformed.
    """
    settings = replace(_checked(settings or Settings(center=False, clip=False, log=False)), ridge=0)
    data = training_set(X, read_response(y), sample_weight, settings)

    def family(rows: Any) -> Family:
        return Gaussian(data.y[rows], data.weights[rows])

    return _Toolbox(data, family, None, ErrorFitness, settings)


class _Toolbox(base.Toolbox):
    """Looks its factories up when they are called, so one ``register`` line swaps any of them."""

    def __init__(
        self,
        data: TrainingSet,
        family: Callable[[Any], Family],
        classes: Any,
        fitness: type[base.Fitness],
        settings: Settings,
    ) -> None:
        super().__init__()
        grammar = Grammar(data, settings)
        rows = _search_rows(data, settings.search_rows)
        values, sample = data.values(range(len(data.variables)), rows), family(rows)
        with single_threaded():
            prior = Prior.for_table(
                values[grammar.usable], sample, data.weights.sum(), settings.ridge
            )
        evaluator = Evaluator(Fitter(values, sample, prior), grammar, settings.tolerance)
        self.settings, self.notices, self.digest = settings, data.notices, data.digest
        self.names = [variable_name(variable) for variable in data.variables]
        self.pset = make_pset(len(data.variables))
        self.guide = Guide(evaluator, self.pset)
        self.archive = Archive(
            settings.archive_size,
            best_per_size=settings.archive == "best_per_size",
            distance=settings.distance,
            neighbours=settings.neighbours,
        )
        self.register("fitness", fitness)
        self.register("individual", self._new_individual)
        self.register("population", self._new_population)
        self.register("evaluate", evaluator.__call__)
        self.register("model", ModelMaker(data, family(slice(None)), classes, grammar, prior).model)
        self.register(
            "select",
            selNichedPareto,
            archive=self.archive,
            tournsize=settings.tournament_size,
            dominance_size=settings.dominance_size,
            niche=NearestNeighbours(settings.neighbours),
            distance=settings.distance,
        )
        if settings.variation == "guided":
            self.register("expr", genTerms, guide=self.guide)
            self.register("mate", cxTerms, guide=self.guide)
            self.register("mutate", mutTerms, guide=self.guide)
        else:
            self._register_subtree_variation(grammar)

    def _register_subtree_variation(self, grammar: Grammar) -> None:
        terminals = min(_INITIAL_TERMINALS, (grammar.max_nodes + 1) // 2)
        self.register("expr", genUniformSize, pset=self.pset, min_=1, max_=terminals)
        self.register("subtree", genUniformSize, min_=1, max_=_SUBTREE_TERMINALS)
        self.register("mate", within_caps, operator=gp.cxOnePoint, allows=grammar.within_caps)
        self.register(
            "mutate",
            within_caps,
            operator=gp.mutUniform,
            allows=grammar.within_caps,
            expr=self.subtree,
            pset=self.pset,
        )

    def _new_individual(self) -> Individual:
        for _ in range(1000):
            nodes = self.expr()
            if self.guide.grammar.within_caps(nodes):
                return Individual(nodes, self.fitness())
        raise ValueError("In 1,000 tries, toolbox.expr made no tree within the caps.")

    def _new_population(self, n: int) -> list[Any]:
        return [self.individual() for _ in range(n)]


def _checked(settings: Settings | None) -> Settings:
    if settings is not None and not isinstance(settings, Settings):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}.")
    return settings or Settings()


def training_set(X: Any, y: np.ndarray, sample_weight: Any, settings: Settings) -> TrainingSet:
    """Learn the variables that `settings` ask for, from the columns that they allow."""
    columns = Schema.of(X).columns
    ignore = {column_name(column, columns) for column in settings.forbidden_inputs}
    steps = Transforms(settings.center, settings.clip, settings.log)
    factors = {essence(str(factor)) for term in settings.required_terms for factor in term}
    required = [name for i, name in enumerate(columns) if {essence(name), str(i)} & factors]
    return prepare(X, y, sample_weight, steps, ignore, required)


def _search_rows(data: TrainingSet, limit: int | None) -> np.ndarray:
    rows = data.sample(limit or len(data.y))
    if len(rows) * len(data.variables) > _MAX_SEARCH_CELLS:
        raise ValueError(
            f"{len(rows):,} rows of {len(data.variables):,} variables are over the search's limit "
            f"of {_MAX_SEARCH_CELLS:,} cells. Lower search_rows."
        )
    return rows
