"""What a checkpoint of a polynomial search holds, and how it is read back."""

from dataclasses import asdict
from typing import Any

from deap import base

from ..running import Checkpoint, Run, borrowed_generators, name_of, parts_of
from ..storage import PathLike
from ..trees import tree_from_text, tree_to_text

_OPERATORS = ("expr", "evaluate", "fitness", "mate", "mutate", "select")
_ARCHIVE_ARGUMENTS = ("maxsize", "best_per_size", "distance", "neighbours")


class SearchCheckpoint:
    """A checkpoint that is tied to one table, its settings and its operators.

    The number of generations and the stopping rules are not part of that, so a finished run can
    be taken further.
    """

    def __init__(self, path: PathLike, toolbox: base.Toolbox, algorithm: str) -> None:
        identity = identity_of(toolbox) | {"algorithm": repr(algorithm)}
        # Every tree is evaluated again, by whatever is registered.
        del identity["evaluate"], identity["evaluate's arguments"]
        self._file, self._toolbox = Checkpoint(path, identity), toolbox
        self._cache = toolbox.problem.cache

    def save(self, state: Run) -> None:
        """Replace the file with the state after a whole generation."""
        self._file.save(state, tree_to_text, self._cache.remembered())

    def resume(self, state: Run) -> None:
        """Fill a fresh `state` from the file, if there is one."""
        if self._file.path.exists():
            with borrowed_generators():
                remembered = self._file.restore(state, self._individuals)
            self._cache.reset(state.logbook[-1]["fits"], remembered)

    def _individuals(self, texts: list[str]) -> list[Any]:
        toolbox = self._toolbox
        individuals = [toolbox.individual() for _ in texts]
        for individual, text in zip(individuals, texts, strict=True):
            individual[0 : len(individual)] = tree_from_text(text, toolbox.pset)
            individual.fitness.values = toolbox.evaluate(individual)
        return individuals


def identity_of(toolbox: base.Toolbox) -> dict[str, str]:
    """Describe what decides the course of a search: the data, settings and operators."""
    settings = {name: repr(value) for name, value in asdict(toolbox.settings).items()}
    del settings["generations"]
    operators = {name: getattr(toolbox, name) for name in _OPERATORS}
    archive = [getattr(toolbox.archive, name, None) for name in _ARCHIVE_ARGUMENTS]
    return {
        "data": toolbox.problem.data.digest,
        **settings,
        **{name: name_of(operator) for name, operator in operators.items()},
        **{f"{name}'s arguments": parts_of(operator) for name, operator in operators.items()},
        "archive's arguments": type(toolbox.archive).__name__ + parts_of(tuple(archive)),
    }
