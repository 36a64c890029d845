"""A run's state in a versioned JSON file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from deap import tools
from pydantic import Field

from ..storage import Format, PathLike, write_atomically
from ._loop import Run
from ._seeding import RandomState, draw_seed


@dataclass(frozen=True)
class _Content:
    identity: dict[str, str]
    seed: int
    last_improved: int
    population: Annotated[list[str], Field(min_length=2)]
    halloffame: list[str]
    logbook: Annotated[list[dict[str, Any]], Field(min_length=1)]
    remembered: list[int]


def _upgraded(content: _Content) -> _Content:
    """Version 1 has the same fields. Its regressions recorded a ridge of 0, whatever was asked."""
    if content.identity.get("fitness") == "ErrorFitness()":
        content.identity.pop("ridge", None)
    return content


_FORMAT = Format("checkpoint", 2, _Content, max_megabytes=256, earlier={1: (_Content, _upgraded)})


def seed_to_resume(random_state: RandomState, path: PathLike | None) -> int:
    """Turn a ``random_state`` into a seed. None takes over that of a checkpoint, if one exists."""
    if random_state is None and path is not None and Path(path).exists():
        return _FORMAT.load(path).seed
    return draw_seed(random_state)


class Checkpoint:
    """Saves a run, and restores it only into a run of the same `identity`.

    Individuals are stored as text and evaluated again when they are read.

    Parameters
    ----------
    identity
        Whatever decides the course of the run, by name: the data, settings and operators.
    """

    def __init__(self, path: PathLike, identity: dict[str, str]) -> None:
        self.path, self.identity = Path(path), identity
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"The checkpoint's folder {self.path.parent} does not exist.")

    def save(self, state: Run, encode: Callable[[Any], str], remembered: list[int]) -> None:
        """Replace the file. `remembered` holds the keys of the evaluation cache."""
        chapters = state.logbook.chapters
        content = _Content(
            self.identity,
            state.seed,
            state.last_improved,
            [encode(individual) for individual in state.population],
            [encode(individual) for individual in state.halloffame],
            [
                record | {name: chapter[row] for name, chapter in chapters.items()}
                for row, record in enumerate(state.logbook)
            ],
            remembered,
        )
        write_atomically(self.path, _FORMAT.dumps(content))

    def restore(self, state: Run, decode: Callable[[list[str]], list[Any]]) -> list[int]:
        """Fill a fresh `state` from the file, and return the keys of the evaluation cache."""
        content = _FORMAT.load(self.path)
        # Only what the file names is compared, so a later release may add a setting.
        changed = [key for key, was in content.identity.items() if self.identity.get(key) != was]
        if content.seed != state.seed:
            changed.append("random_state")
        if changed:
            raise ValueError(
                f"The checkpoint {self.path} belongs to another run: it differs in "
                f"{', '.join(changed)}. The file is untouched; delete it or name another."
            )
        if "data" not in content.identity or not all(
            type(record.get("fits")) is int for record in content.logbook
        ):
            raise ValueError(f"The checkpoint {self.path} is damaged.")
        state.last_improved = content.last_improved
        state.population = decode(content.population)
        state.halloffame.items = members = decode(content.halloffame)
        if isinstance(state.halloffame, tools.HallOfFame):
            state.halloffame.keys = [member.fitness for member in reversed(members)]
        for record in content.logbook:
            state.logbook.record(**record)
        return content.remembered
