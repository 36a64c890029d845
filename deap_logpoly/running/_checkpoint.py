"""A run's state in a versioned JSON file."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from deap import tools
from pydantic import Field, TypeAdapter

from ..storage import Format, PathLike, write_atomically
from ._loop import Run
from ._seeding import RandomState, draw_seed


@dataclass(frozen=True)
class StoredIndividual:
    """A text or a list of numbers, with the attributes of the individual and of its fitness."""

    genes: str | list[Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    fitness: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Saved:
    """What a checkpoint holds.

    Attributes
    ----------
    folds
        What an estimator's folds found before this run, or None for a run without folds.
    population, halloffame
        Positions in `individuals`, since one object can stand in several places.
    logbook
        It is empty until the first population has been evaluated.
    remembered
        The fingerprints of the evaluations that have been counted.
    """

    identity: dict[str, str]
    seed: int
    folds: dict[str, Any] | None
    last_improved: int
    individuals: list[StoredIndividual]
    population: list[int]
    halloffame: list[int]
    logbook: list[dict[str, Any]]
    remembered: list[int]


def _from_version_3(old: dict[str, Any]) -> Saved:
    """Version 3 had another name for the folds."""
    return TypeAdapter(Saved).validate_python(old | {"folds": old.get("islands")})


@dataclass(frozen=True)
class _Version2:
    identity: dict[str, str]
    seed: int
    last_improved: int
    population: Annotated[list[str], Field(min_length=2)]
    halloffame: list[str]
    logbook: Annotated[list[dict[str, Any]], Field(min_length=1)]
    remembered: list[int]


def _from_version_2(old: _Version2) -> Saved:
    individuals = [StoredIndividual(text) for text in old.population + old.halloffame]
    positions = list(range(len(individuals)))
    return Saved(
        identity=old.identity,
        seed=old.seed,
        folds=None,
        last_improved=old.last_improved,
        individuals=individuals,
        population=positions[: len(old.population)],
        halloffame=positions[len(old.population) :],
        logbook=old.logbook,
        remembered=old.remembered,
    )


def _from_version_1(old: _Version2) -> Saved:
    """Version 1 has the same fields. Its regressions recorded a ridge of 0, whatever was asked."""
    if old.identity.get("fitness") == "ErrorFitness()":
        old.identity.pop("ridge", None)
    return _from_version_2(old)


_FORMAT = Format(
    "checkpoint",
    4,
    Saved,
    max_megabytes=256,
    earlier={
        1: (_Version2, _from_version_1),
        2: (_Version2, _from_version_2),
        3: (dict[str, Any], _from_version_3),
    },
)


def seed_to_resume(random_state: RandomState, path: PathLike | None) -> int:
    """Turn a ``random_state`` into a seed. None takes over that of a checkpoint, if one exists."""
    if random_state is None and path is not None and Path(path).exists():
        return _FORMAT.load(path).seed
    return draw_seed(random_state)


def stored_identity(path: PathLike | None) -> dict[str, str]:
    """Give the identity of the run in a checkpoint, which is empty if there is no such file."""
    return _FORMAT.load(path).identity if path is not None and Path(path).exists() else {}


class Checkpoint:
    """Saves a run, and restores it only into a run of the same `identity`.

    Parameters
    ----------
    identity
        Whatever decides the course of the run, by name: the data, settings and operators.
    """

    def __init__(self, path: PathLike, identity: dict[str, str]) -> None:
        self.path, self.identity = Path(path), identity
        self._folds: dict[str, Any] | None = None
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"The checkpoint's folder {self.path.parent} does not exist.")

    def load(self, seed: int) -> Saved | None:
        """Read the file, or give None if there is none. Another run's file is a `ValueError`."""
        if not self.path.exists():
            return None
        saved = _FORMAT.load(self.path)
        # Only what the file names is compared, so a later release may add a setting.
        changed = [key for key, was in saved.identity.items() if self.identity.get(key) != was]
        if saved.seed != seed:
            changed.append("random_state")
        if changed:
            raise ValueError(
                f"The checkpoint {self.path} belongs to another run: it differs in "
                f"{', '.join(changed)}. The file is untouched; delete it or name another."
            )
        if not _is_whole(saved):
            raise ValueError(f"The checkpoint {self.path} is damaged.")
        self._folds = saved.folds
        return saved

    def save_folds(self, seed: int, folds: dict[str, Any] | None) -> None:
        """Replace the section of the folds. Without a file, start one that has no generation."""
        saved = self.load(seed) or Saved(self.identity, seed, None, 0, [], [], [], [], [])
        self._folds = folds
        write_atomically(self.path, _FORMAT.dumps(replace(saved, folds=folds)))

    def save(
        self, state: Run, encode: Callable[[Any], StoredIndividual], remembered: list[int]
    ) -> None:
        """Replace the file, and keep the folds that it held when it was last read."""
        individuals = {id(one): one for one in (*state.population, *state.halloffame)}
        positions = {key: position for position, key in enumerate(individuals)}
        saved = Saved(
            identity=self.identity,
            seed=state.seed,
            folds=self._folds,
            last_improved=state.last_improved,
            individuals=list(map(encode, individuals.values())),
            population=[positions[id(one)] for one in state.population],
            halloffame=[positions[id(one)] for one in state.halloffame],
            logbook=state.records(),
            remembered=remembered,
        )
        write_atomically(self.path, _FORMAT.dumps(saved))

    def restore(
        self, state: Run, decode: Callable[[list[StoredIndividual]], list[Any]]
    ) -> list[int]:
        """Fill a fresh `state` if the file holds a generation, and return what it remembered."""
        saved = self.load(state.seed)
        if saved is None or not saved.logbook:
            return []
        individuals = decode(saved.individuals)
        state.last_improved = saved.last_improved
        state.population = [individuals[position] for position in saved.population]
        state.halloffame.items = members = [individuals[position] for position in saved.halloffame]
        if isinstance(state.halloffame, tools.HallOfFame):
            state.halloffame.keys = [member.fitness for member in reversed(members)]
        for record in saved.logbook:
            state.record(record)
        return saved.remembered


def _is_whole(saved: Saved) -> bool:
    return (
        "data" in saved.identity
        and bool(saved.population) == bool(saved.logbook)
        and all(0 <= i < len(saved.individuals) for i in saved.population + saved.halloffame)
        and all(type(record.get("fits")) is int for record in saved.logbook)
    )
