"""A DEAP toolbox for one table, and the functions that make one."""

import warnings
from dataclasses import fields
from functools import partial
from typing import Any

from deap import base, gp, tools

from ..export import term_name
from ..expression import Label
from ..model import Task
from ..pareto import Archive, ErrorFitness, NearestNeighbours, ROCFitness, selNichedPareto
from ..polynomial import ForeignNodeError
from ..running import describe_operators, function_of
from ..search import Grammar, Problem, Settings, training_set
from ..tasks import Regression, classification_task
from ..trees import Individual, genUniformSize, make_pset, set_terms, within_caps
from ._blind import genRandomTerms, mutRandomTerms
from ._evaluation import TreeEvaluator, losses_of, model_of
from ._guide import Guide
from ._operators import cxTerms, genTerms, mutTerms

_INITIAL_TERMINALS = 18
"""M in section 4.1. The paper's largest tree has 35 nodes, and so 18 terminals."""
_SUBTREE_TERMINALS = 4

_GREEDY_SHARE = 0.5
"""Where the archive ranks by the criterion, so does this share of the selections."""
_PATIENCE = 8
"""A search has settled when so many generations have gained little. Against a reference half as
many will do, as the folds have already looked for hidden products."""

_OPERATORS = ("expr", "fitness", "mate", "mutate", "select")
_FIXED = ("columns", "evaluator", "guide", "names", "notices", "problem", "pset", "task")
_RUN_SETTINGS = ("population_size", "generations", "crossover_rate", "mutation_rate", "algorithm")
"""These are read when a run starts. The others shaped the problem and the operators."""


class Toolbox(base.Toolbox):
    """A toolbox in which every change either takes effect or raises an error.

    Its factories look their parts up when they are called, and its operators follow a new
    ``archive`` or ``subtree``. An estimator notes in `customise` the function that changed it.
    """

    customise: Any = None

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        settings = problem.settings
        self.problem, self.task, self.settings = problem, problem.task, settings
        self.notices = (*problem.data.notices, *problem.data.leaks)
        self._names: list[str] = []
        self.pset = make_pset(len(problem.data.terminals))
        self.evaluator = TreeEvaluator(problem, self.pset)
        self.columns = self.evaluator.columns
        self.guide = Guide(problem, self.pset, self.evaluator)
        self.archive = Archive(
            settings.archive_size,
            best_per_size=settings.archive == "best_per_size",
            distance=settings.distance,
            neighbours=settings.neighbours,
        )
        self.register("fitness", ROCFitness if problem.task.labels else ErrorFitness)
        self.register("individual", _new_individual, toolbox=self)
        self.register("population", new_population, toolbox=self)
        self.register("evaluate", self.evaluator.__call__)
        self.register("model", model_of, problem, self.evaluator)
        self.register("set_terms", set_terms, pset=self.pset)
        self.register("losses", losses_of, problem, self.evaluator)
        self.register(
            "select",
            selNichedPareto,
            archive=self.archive,
            tournsize=settings.tournament_size,
            dominance_size=settings.dominance_size,
            niche=NearestNeighbours(settings.neighbours),
            distance=settings.distance,
            greedy_share=_GREEDY_SHARE if self.archive.best_per_size else 0.0,
        )
        if settings.variation == "guided":
            self.register("expr", genTerms, guide=self.guide)
            self.register("mate", cxTerms, guide=self.guide)
            self.register("mutate", mutTerms, guide=self.guide, archive=self.archive)
        elif settings.variation == "terms":
            self.register("expr", genRandomTerms, guide=self.guide)
            self.register("mate", cxTerms, guide=self.guide)
            self.register("mutate", mutRandomTerms, guide=self.guide)
        else:
            self._register_subtree_variation(problem.grammar)

    @property
    def names(self) -> list[str]:
        """The name of each terminal, as a formula prints it."""
        self._names += [
            term_name((one,)) for one in self.problem.data.terminals[len(self._names) :]
        ]
        return self._names

    def describe_for_run(self) -> dict[str, str]:
        """Describe what a checkpoint must match. Its trees are evaluated again, by any means."""
        identity = {"data": self.problem.data.digest, "task": self.task.kind, "customise": ""}
        identity |= {name: repr(value) for name, value in vars(self.settings).items()}
        identity["link"] = self.task.link_name
        for name in ("generations", "population_size", "crossover_rate", "mutation_rate"):
            del identity[name]  # A run may be given its own.
        names = _OPERATORS if self.customise is None else (*_OPERATORS, "customise")
        operators = {name: getattr(self, name) for name in names}
        operators |= {f"function {one.name}": one.numpy for one in self.settings.functions}
        return identity | describe_operators(operators)

    def makes_own_individuals(self) -> bool:
        """Tell whether ``expr`` and ``individual`` are still the first ones."""
        own = (genTerms, genRandomTerms, genUniformSize, _new_individual)
        return all(function_of(one) in own for one in (self.expr, self.individual))

    def has_settled(self, logbook: tools.Logbook) -> bool:
        """Tell whether a guided search without a number of generations may end."""
        settings = self.settings
        is_default = settings.variation == "guided" and settings.generations is None
        patience = _PATIENCE // 2 if self.problem.has_reference else _PATIENCE
        return is_default and self.gains_little(logbook, patience)

    def gains_little(self, logbook: tools.Logbook, generations: int) -> bool:
        """Tell whether the latest generations have gained less than a plain term costs."""
        criteria = logbook.select("criterion")[-1 - generations :]
        is_known = len(criteria) > generations and None not in criteria
        return is_known and criteria[0] - criteria[-1] < self.problem.criterion.prices.cost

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

    def __setattr__(self, name: str, value: Any) -> None:
        old = getattr(self, name, value)
        if value is not old:
            if name in _FIXED:
                raise AttributeError(
                    f"toolbox.{name} follows from the table and the settings, and cannot be "
                    "replaced. Make a new toolbox."
                )
            if name == "settings":
                _check_only_the_run_changes(old, value)
            if name in ("archive", "subtree"):
                self._rebind(old, value)
        super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self.evaluator.problem = self.problem

    def __copy__(self) -> "Toolbox":
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        twin._rebind(self, twin)
        return twin

    def _rebind(self, old: Any, new: Any) -> None:
        """Register anew whatever was given `old` as a keyword argument."""
        for alias, operator in list(vars(self).items()):
            if isinstance(operator, partial):
                changes = {key: new for key, value in operator.keywords.items() if value is old}
                if changes:
                    self.register(
                        alias, operator.func, *operator.args, **operator.keywords | changes
                    )

    def check_primitives(self) -> None:
        """Raise `ValueError` if ``pset`` was edited in a way that the search cannot follow."""
        pset = self.pset
        nodes = [node.name for node in pset.primitives[pset.ret] + pset.terminals[pset.ret]]
        original = ["PLUS", "MULT", *(f"ARG{index}" for index in range(len(self.columns)))]
        if foreign := set(nodes) - set(original):
            raise ForeignNodeError(min(foreign))
        if nodes != original and any(self._guided_operators()):
            raise ValueError(
                "The term operators need all of toolbox.pset. To leave out inputs or products, "
                "use the settings forbidden_inputs and max_degree."
            )

    def check_for_run(self) -> None:
        """Raise `ValueError` for any change that a run would ignore."""
        self.check_primitives()
        untouched = self.settings.variation != "subtree" and all(self._guided_operators())
        if untouched and hasattr(self, "subtree"):
            raise ValueError(
                "The term operators never call toolbox.subtree. Use the setting "
                "variation='subtree', or register a mutate that takes it."
            )

    def _guided_operators(self) -> list[bool]:
        return [
            "guide" in getattr(one, "keywords", ()) for one in (self.expr, self.mate, self.mutate)
        ]


def _new_individual(toolbox: Toolbox) -> Individual:
    for _ in range(1000):
        nodes = toolbox.expr()
        if toolbox.evaluator.read(nodes) is not None:
            return Individual(nodes, toolbox.fitness())
    raise ValueError("In 1,000 tries, toolbox.expr made no tree within the caps.")


def new_population(n: int, toolbox: Toolbox) -> list[Any]:
    """Call ``toolbox.individual`` `n` times."""
    try:
        toolbox.check_primitives()
    except ValueError as problem:  # A loop of the user's own may have a use for the edit.
        warnings.warn(str(problem), stacklevel=2)
    return [toolbox.individual() for _ in range(n)]


def _check_only_the_run_changes(old: Settings, new: Settings) -> None:
    if not isinstance(new, Settings):
        raise TypeError(f"settings must be a Settings object, not {type(new).__name__}.")
    names = [field.name for field in fields(old) if field.name not in _RUN_SETTINGS]
    if changed := [name for name in names if getattr(old, name) != getattr(new, name)]:
        raise ValueError(
            f"A toolbox cannot change its {', '.join(changed)}. Make a new one with these settings."
        )


def make_toolbox(
    X: Any,
    y: Any,
    settings: Settings | None = None,
    *,
    sample_weight: Any = None,
    positive: Label | None = None,
) -> base.Toolbox:
    """Make a toolbox that evolves logistic polynomials for a table with classes.

    It registers ``expr``, ``fitness``, ``individual``, ``population``, ``evaluate``, ``mate``,
    ``mutate``, ``select``, ``model``, ``losses`` and ``set_terms``, and any of them can be
    registered anew. It carries ``pset``, ``archive``, ``settings``, ``guide``, the ``names`` of the
    terminals, the ``columns`` that they come from, and the ``notices`` about the table. A change to
    it either takes effect or raises an error.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Numbers, text and booleans; cells may be missing.
    y : array of shape (rows,)
        From 2 to 20 different labels. Rows without one are left out.
    settings
        By default, ``Settings()``.
    sample_weight
        Counts of cases or sampling weights. A notice says which they were taken for.
    positive
        The event, of two classes. By default it is the label that sorts last.

    Examples
    --------
    >>> toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere())
    >>> tree = toolbox.individual()
    >>> auc, size = toolbox.evaluate(tree)
    >>> toolbox.model(tree).n_terms == size
    True
    """
    return _toolbox(classification_task(y, positive), X, y, settings or Settings(), sample_weight)


def make_regression_toolbox(
    X: Any, y: Any, settings: Settings | None = None, *, sample_weight: Any = None
) -> base.Toolbox:
    """Make a toolbox for least-squares polynomials (Hunter, section 2.1).

    It is `make_toolbox` with another ``evaluate`` and fitness: ``(mean squared error, size)``.
    Its ``model`` gives a `RegressionPolynomial`.

    Parameters
    ----------
    X, y, sample_weight
        As for `make_toolbox`, with numbers in `y`.
    settings
        Without any, they are ``Settings(center=False, clip=False, log=False, ridge=0)``: plain
        least squares on the raw columns. Settings that you pass replace these whole, so
        ``Settings(max_terms=5)`` also turns on centring, clipping, logarithms and the ridge. To
        change one setting alone, repeat those four beside it.

    Examples
    --------
    >>> X, _ = lp.datasets.load_ionosphere()
    >>> toolbox = lp.make_regression_toolbox(X, 1 + 2 * X["x3"] * X["x5"])
    >>> print(lp.evolve(toolbox, generations=1, random_state=0).front[0])
    y = 1 + 2*x3*x5
    """
    settings = settings or Settings(center=False, clip=False, log=False, ridge=0)
    return _toolbox(Regression.read(y), X, y, settings, sample_weight)


def _toolbox(task: Task, X: Any, y: Any, settings: Settings, sample_weight: Any) -> base.Toolbox:
    """Make the toolbox of a task that has been read from `y`."""
    if not isinstance(settings, Settings):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}.")
    rows = task.rows(X, y, sample_weight, ignored=settings.forbidden_inputs)
    return Toolbox(Problem(training_set(rows, task, settings), task, settings))
