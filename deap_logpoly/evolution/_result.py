"""What `evolve` returns."""

from functools import cached_property
from typing import Any

from deap import base

from ..running import Run
from ._evaluation import evaluator_of
from ._front import front_members


class Result:
    """The outcome of a run or, in a callback, its state so far.

    Attributes
    ----------
    logbook : tools.Logbook
        For each generation: ``gen``, ``nevals``, the ``fits`` so far, the archive's ``members``
        and its ``best`` first objective, the population's ``mean_size``, and any ``stats``.
    population : list
    generation : int
    stop_reason : str or None
        ``"generations"``, ``"max_time"``, ``"max_fits"``, ``"patience"``, ``"callback"`` or
        ``"interrupted"``.
    """

    def __init__(self, toolbox: base.Toolbox, state: Run) -> None:
        self.logbook, self.population = state.logbook, list(state.population)
        self.generation, self.stop_reason = state.generation, state.stop_reason
        self._leaders, self._evaluator = list(state.leaders), evaluator_of(toolbox)
        self._model = getattr(toolbox, "model", None)

    @cached_property
    def archive(self) -> list[Any]:
        """The individuals behind `front`, in its order, with their fitnesses."""
        if self._evaluator is None:
            return self._leaders
        return sorted(front_members(self._evaluator, self._leaders), key=self._evaluator.size)

    @cached_property
    def front(self) -> list[Any]:
        """The archive's models by growing size, less any that a smaller one beats outright.

        For a toolbox without ``model``, it holds the individuals themselves.
        """
        return list(map(self._model, self.archive) if callable(self._model) else self.archive)
