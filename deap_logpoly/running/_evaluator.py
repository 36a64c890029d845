"""What a run needs to know about the evaluations of a toolbox."""

from collections.abc import Callable, Iterable, Mapping, Set, Sized
from statistics import fmean
from typing import Any

import numpy as np
from deap import gp

from ..factors import Factor
from ..pareto import keeps_values, size_of
from ..search import Problem, Tally
from ._identity import function_of

Map = Callable[..., Iterable[Any]]


class Evaluator:
    """Counts and describes the individuals of any toolbox.

    A toolbox that knows more about them, as ours does, has a subclass as its ``evaluator``.

    Attributes
    ----------
    tally
        Counts the fits, which are the evaluations of something new. A user's ``evaluate`` is still
        called for repeats, since it may be noisy or read an attribute.
    is_repeatable
        Whether a resumed run may evaluate its individuals again.
    observer
        If set, it gets what `read` gave and the individual at each evaluation.
    problem
        The search behind an evaluator of polynomials. It does not travel to a worker.
    """

    is_repeatable = False
    observer: Callable[[Any, Any], None] | None = None
    problem: Problem | None = None

    def __init__(self, tally: Tally | None = None) -> None:
        self.tally = tally or Tally()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"observer": None, "problem": None}

    def read(self, individual: Any) -> Any:
        """Give what equal individuals have in common, or None if this one costs no fit."""
        return _genes_text(individual)

    def adopt(self, factors: list[Factor]) -> list[int]:
        """Number some factors as terminals of the `problem`, adding those that it lacks."""
        raise NotImplementedError

    def can_use_threads(self, evaluate: Callable[..., Any]) -> bool:
        """Tell whether the registered ``evaluate`` is worth spreading over threads."""
        return True

    def evaluate_all(
        self, evaluate: Callable[..., Any], individuals: list[Any], keys: list[Any], map_: Map
    ) -> list[Any]:
        """Evaluate and count individuals, given what `read` made of them as `keys`."""
        results = list(map_(evaluate, individuals))
        for individual, key in zip(individuals, keys, strict=True):
            if key is not None:
                self.tally.count(key)
                if self.observer:
                    self.observer(key, individual)
        return results

    def size(self, individual: Any) -> float:
        """Give the size of an evaluated individual."""
        if keeps_values(individual.fitness):
            return size_of(individual)
        return len(individual) if isinstance(individual, Sized) else 1

    def describe(self, archive: Any, leaders: list[Any], population: list[Any]) -> dict[str, Any]:
        """Give a generation's fields for the logbook."""
        return {
            "members": len(archive),
            "best": max(one.fitness for one in leaders).values[0],
            "mean_size": fmean(map(self.size, population)),
        }

    def front(self, leaders: list[Any]) -> list[Any]:
        """Choose and order those of the best individuals that make the result."""
        return leaders


def evaluator_of(toolbox: Any) -> Evaluator:
    """Return a toolbox's evaluator, or the one whose ``evaluate`` it took, or a plain one."""
    owner = getattr(function_of(toolbox.evaluate), "__self__", None)
    for candidate in (getattr(toolbox, "evaluator", None), owner):
        if isinstance(candidate, Evaluator):
            return candidate
    return Evaluator()


def _genes_text(genes: Any) -> str:
    """Spell any individual, so that equal genes give equal texts in any process."""
    if isinstance(genes, int | float | str | bytes | None):
        return str(genes)
    if isinstance(genes, np.ndarray | np.generic):
        return str(genes.tolist())
    if isinstance(genes, gp.Primitive):
        return genes.name
    if isinstance(genes, gp.Terminal):
        return genes.format()
    if isinstance(genes, Mapping):
        return _genes_text(sorted(map(_genes_text, genes.items())))
    if isinstance(genes, Set):
        return _genes_text(sorted(map(_genes_text, genes)))
    if isinstance(genes, Iterable):
        return f"[{', '.join(map(_genes_text, genes))}]"
    if hasattr(genes, "__dict__") and not callable(genes):
        return _genes_text({name: part for name, part in vars(genes).items() if name != "fitness"})
    return getattr(genes, "__name__", None) or repr(genes)
