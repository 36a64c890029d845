"""A run's state in a versioned JSON file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from deap import base
from pydantic import Field, TypeAdapter

from ..storage import Format, PathLike, write_atomically
from ._identity import describe_operators, describe_toolbox, parts_of
from ._plan import Plan, archive_of, plan_for
from ._seeding import RandomState, draw_seed
from ._stored import Codec, StoredIndividual, from_json, to_json

_ARCHIVE_ARGUMENTS = ("maxsize", "best_per_size", "distance", "neighbours")


class State(NamedTuple):
    """Where a run stands after a whole generation. `Saved` describes the fields."""

    population: list[Any]
    archive: list[Any]
    records: list[dict[str, Any]]
    last_improved: int
    remembered: list[int]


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
    """Version 3 had another name for the folds, no types in its logbook, and no ``customise``."""
    saved = TypeAdapter(Saved).validate_python(old | {"folds": old.get("islands")})
    if "initial_share" in saved.identity:  # A feature selector wrote its bits as a text.
        texts = [list(one.genes) for one in saved.individuals]
        subsets = TypeAdapter(list[list[int]]).validate_python(texts)
        logbook = [row | {"subset": tuple(row.get("subset", ()))} for row in saved.logbook]
        saved = replace(saved, individuals=list(map(StoredIndividual, subsets)), logbook=logbook)
    identity = {"customise": ""} | saved.identity
    return replace(saved, identity=identity, logbook=_each_field(to_json, saved.logbook))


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
    """Version 2 had only a text for each individual, and no folds."""
    texts, parents = old.population + old.halloffame, len(old.population)
    changes = {
        "individuals": list(map(StoredIndividual, texts)),
        "population": range(parents),
        "halloffame": range(parents, len(texts)),
    }
    return _from_version_3(vars(old) | changes)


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
    """Saves the run of a toolbox, and restores it only into a run of the same identity.

    That is the table, the settings and the operators. The number of generations and the limits are
    not part of it, so a finished run can be taken further.
    """

    def __init__(self, toolbox: base.Toolbox, path: PathLike, plan: Plan | None = None) -> None:
        plan = plan or plan_for(toolbox)
        self.identity = identity_of(toolbox, plan) | {"algorithm": repr(plan.name)}
        self.path, self._codec = Path(path), Codec(toolbox)
        self._folds: dict[str, Any] | None = None
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"The checkpoint's folder {self.path.parent} does not exist.")

    def load(self, seed: int) -> Saved | None:
        """Read the file, or give None if there is none. Another run's file is a `ValueError`."""
        if not self.path.exists():
            return None
        saved = _FORMAT.load(self.path)
        # Only what the file names is compared, so a later release may add a setting.
        changed = [key for key, was in saved.identity.items() if self.identity.get(key, "") != was]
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

    def check(self, individuals: list[Any]) -> None:
        """Raise an error if these individuals could not be stored."""
        for individual in individuals:
            self._codec.encode(individual)

    def save(self, seed: int, state: State) -> None:
        """Replace the file, and keep the folds that it held when it was last read."""
        individuals = {id(one): one for one in state.population + state.archive}
        positions = {key: position for position, key in enumerate(individuals)}
        saved = Saved(
            identity=self.identity,
            seed=seed,
            folds=self._folds,
            last_improved=state.last_improved,
            individuals=list(map(self._codec.encode, individuals.values())),
            population=[positions[id(one)] for one in state.population],
            halloffame=[positions[id(one)] for one in state.archive],
            logbook=_each_field(partial(to_json, exact=False), state.records),
            remembered=state.remembered,
        )
        write_atomically(self.path, _FORMAT.dumps(saved))

    def restore(self, seed: int, new_individual: Callable[[], Any]) -> State | None:
        """Read the last generation, if there is one, as individuals of the kind that is given."""
        saved = self.load(seed)
        if saved is None or not saved.logbook:
            return None
        template = new_individual()
        individuals = [self._codec.decode(one, template) for one in saved.individuals]
        return State(
            [individuals[position] for position in saved.population],
            [individuals[position] for position in saved.halloffame],
            _each_field(from_json, saved.logbook),
            saved.last_improved,
            saved.remembered,
        )


def identity_of(toolbox: base.Toolbox, plan: Plan) -> dict[str, str]:
    """Describe what decides the course of a run."""
    identity, archive = describe_toolbox(toolbox), archive_of(toolbox)
    if callable(plan.algorithm):
        identity |= describe_operators({"generation step": plan.algorithm})
    for name in ("population_size", "crossover_rate", "mutation_rate"):
        identity.setdefault(name, str(getattr(plan, name)))
    arguments = tuple(getattr(archive, name, None) for name in _ARCHIVE_ARGUMENTS)
    return identity | {"archive's arguments": type(archive).__name__ + parts_of(arguments)}


def _each_field(convert: Callable[[Any], Any], records: list[Any]) -> list[dict[str, Any]]:
    return [{name: convert(value) for name, value in record.items()} for record in records]


def _is_whole(saved: Saved) -> bool:
    return (
        "data" in saved.identity
        and bool(saved.population) == bool(saved.logbook)
        and all(0 <= i < len(saved.individuals) for i in saved.population + saved.halloffame)
        and all(type(record.get("fits")) is int for record in saved.logbook)
    )
