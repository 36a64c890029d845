"""What a checkpoint of a polynomial search holds, and how it is read back."""

import inspect
import zlib
from dataclasses import asdict, is_dataclass
from typing import Any

from deap import base

from ..running import Checkpoint, Run, borrowed_generators
from ..storage import PathLike
from ..trees import tree_from_text, tree_to_text

_OPERATORS = ("expr", "evaluate", "fitness", "mate", "mutate", "select")


class SearchCheckpoint:
    """A checkpoint that is tied to one table, its settings and its operators.

    The number of generations and the stopping rules are not part of that, so a finished run can
    be taken further.
    """

    def __init__(self, path: PathLike, toolbox: base.Toolbox, algorithm: str) -> None:
        identity = identity_of(toolbox) | {"algorithm": repr(algorithm)}
        del identity["evaluate"]  # Every tree is evaluated again, by whatever is registered.
        self._file, self._toolbox = Checkpoint(path, identity), toolbox
        self._cache = toolbox.problem.cache

    def save(self, state: Run) -> None:
        """Replace the file with the state after a whole generation."""
        self._file.save(state, tree_to_text, self._cache.remembered())

    def resume(self, state: Run, any_seed: bool) -> None:
        """Fill a fresh `state` from the file, if there is one."""
        if self._file.path.exists():
            with borrowed_generators():
                remembered = self._file.restore(state, self._individuals, any_seed)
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
    operators = {name: _describe(getattr(toolbox, name)) for name in _OPERATORS}
    return {"data": toolbox.problem.data.digest} | settings | operators


def _describe(operator: Any) -> str:
    """Name a registered function, with those of its arguments that print the same in any run."""
    function = getattr(operator, "func", operator)
    keywords = sorted(getattr(operator, "keywords", {}).items())
    plain = [
        f"{name}={value!r}"
        for name, value in keywords
        if isinstance(value, int | float | str) or is_dataclass(value)
    ]
    name = getattr(function, "__name__", type(function).__name__)
    return f"{name}({', '.join(plain)}){_source(function)}"


def _source(function: Any) -> str:
    """Fingerprint a user's own function, so that an edit to it is noticed."""
    if str(getattr(function, "__module__", "")).partition(".")[0] in ("deap", "deap_logpoly"):
        return ""
    try:
        return f" {zlib.crc32(inspect.getsource(function).encode()):08x}"
    except (OSError, TypeError):  # Typed at a prompt, built in, or a callable object.
        return ""
