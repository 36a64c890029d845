"""A DEAP toolbox for one table."""

from typing import Any

from deap import base, gp

from ..export import variable_name
from ..expression import Label
from ..model import Task
from ..pareto import Archive, ErrorFitness, NearestNeighbours, ROCFitness, selNichedPareto
from ..search import Grammar, Problem, Settings
from ..tasks import Regression, classification_task
from ..trees import Individual, genUniformSize, make_pset, within_caps
from ._evaluation import Evaluator, model_of
from ._guide import Guide
from ._operators import cxTerms, genTerms, mutTerms

_INITIAL_TERMINALS = 18
"""M in section 4.1. The paper's largest tree has 35 nodes, and so 18 terminals."""
_SUBTREE_TERMINALS = 4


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
    ``mutate``, ``select`` and ``model``, and any of them can be registered anew. It carries
    ``pset``, ``archive``, ``settings``, ``guide``, the ``names`` of the terminals and the
    ``notices`` about the table.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Numbers, text and booleans; cells may be missing.
    y : array of shape (rows,)
        From 2 to 20 different labels. Rows without one are left out.
    settings
        By default, ``Settings()``.
    sample_weight
        A weight counts as that many copies of its row.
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
    return toolbox_for(
        classification_task(y, positive), X, y, settings or Settings(), sample_weight
    )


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
        By default the inputs are not transformed, and there is no ridge.
    """
    settings = settings or Settings(center=False, clip=False, log=False, ridge=0)
    return toolbox_for(Regression.read(y), X, y, settings, sample_weight)


def toolbox_for(task: Task, X: Any, y: Any, settings: Settings, sample_weight: Any) -> base.Toolbox:
    """Make the toolbox of a task that has been read from `y`."""
    if not isinstance(settings, Settings):
        raise TypeError(f"settings must be a Settings object, not {type(settings).__name__}.")
    return _Toolbox(Problem(X, y, task, settings, sample_weight))


class _Toolbox(base.Toolbox):
    """Looks its factories up when they are called, so one ``register`` line swaps any of them."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        settings, variables = problem.settings, problem.data.variables
        self.problem, self.task, self.settings = problem, problem.task, settings
        self.notices = (*problem.data.notices, *problem.data.leaks)
        self.names = [variable_name(variable) for variable in variables]
        self.pset = make_pset(len(variables))
        self.guide, self.evaluator = Guide(problem, self.pset), Evaluator(problem)
        self.archive = Archive(
            settings.archive_size,
            best_per_size=settings.archive == "best_per_size",
            distance=settings.distance,
            neighbours=settings.neighbours,
        )
        self.register("fitness", ROCFitness if problem.task.labels else ErrorFitness)
        self.register("individual", self._new_individual)
        self.register("population", self._new_population)
        self.register("evaluate", self.evaluator.__call__)
        self.register("model", model_of, problem)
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
            self._register_subtree_variation(problem.grammar)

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
            if self.problem.grammar.within_caps(nodes):
                return Individual(nodes, self.fitness())
        raise ValueError("In 1,000 tries, toolbox.expr made no tree within the caps.")

    def _new_population(self, n: int) -> list[Any]:
        return [self.individual() for _ in range(n)]
