"""Saving a run to a file, and taking it up again."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from deap import base, tools

from ..pareto import ThresholdFitness, keeps_values
from ..storage import PathLike, write_atomically
from ._identity import describe_operators, describe_toolbox, parts_of
from ._plan import Plan, archive_of, new_population, plan_for
from ._run import Run
from ._seeding import RandomState, borrowed_generators, draw_seed
from ._stored import FORMAT, Codec, Saved, each_field, from_json, to_json

_ARCHIVE_ARGUMENTS = ("maxsize", "best_per_size", "distance", "neighbours")


def seed_to_resume(random_state: RandomState, path: PathLike | None) -> int:
    """Turn a ``random_state`` into a seed. None takes over that of a checkpoint, if one exists."""
    if random_state is None and path is not None and Path(path).exists():
        return FORMAT.load(path).seed
    return draw_seed(random_state)


def stored_identity(path: PathLike | None) -> dict[str, str]:
    """Give the identity of the run in a checkpoint, which is empty if there is no such file."""
    return FORMAT.load(path).identity if path is not None and Path(path).exists() else {}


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
        saved = FORMAT.load(self.path)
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
        write_atomically(self.path, FORMAT.dumps(replace(saved, folds=folds)))

    def save(self, run: Run) -> None:
        """Replace the file, and keep the folds that it held when it was last read.

        A generation that a limit changed is not saved, so that a resume equals an unbroken run.
        """
        if run.limits.cut_short:
            if not self.path.exists():
                self.save_folds(run.seed, None)  # A resume still needs the seed.
            return
        individuals = {id(one): one for one in (*run.population, *run.archive)}
        positions = {key: position for position, key in enumerate(individuals)}
        records = [
            record | {name: chapter[row] for name, chapter in run.logbook.chapters.items()}
            for row, record in enumerate(run.logbook)
        ]
        saved = Saved(
            identity=self.identity,
            seed=run.seed,
            folds=self._folds,
            last_improved=run.last_improved,
            individuals=list(map(self._codec.encode, individuals.values())),
            population=[positions[id(one)] for one in run.population],
            halloffame=[positions[id(one)] for one in run.archive],
            logbook=each_field(partial(to_json, exact=False), records),
            remembered=run.evaluator.tally.remembered(),
        )
        write_atomically(self.path, FORMAT.dumps(saved))

    def restore(self, run: Run) -> None:
        """Bring a new run to the file's last generation, if there is one."""
        saved = self.load(run.seed)
        run.check = self._codec.encode  # It refuses individuals that could not be stored.
        if saved is None or not saved.logbook:
            return
        with borrowed_generators():
            template = (run.start or new_population(run.toolbox, 1))[0]
            individuals = [self._codec.decode(one, template) for one in saved.individuals]
            for individual in individuals:
                _evaluate_again(individual, run)
        run.population = [individuals[position] for position in saved.population]
        run.archive.items = [individuals[position] for position in saved.halloffame]
        if isinstance(run.archive, tools.HallOfFame):
            run.archive.keys = [member.fitness for member in reversed(run.archive.items)]
        for record in each_field(from_json, saved.logbook):
            run.record(record)
        run.last_improved = saved.last_improved
        run.evaluator.tally.reset(run.logbook[-1]["fits"], saved.remembered)


def _evaluate_again(individual: Any, run: Run) -> None:
    """Evaluate a stored individual, unless its stored numbers are all that it needs."""
    fitness = individual.fitness
    if run.evaluator.is_repeatable or keeps_values(fitness) or not fitness.valid:
        values = run.toolbox.evaluate(individual)
        # An algorithm may have added objectives of its own, such as an age. A ThresholdFitness
        # holds two rates in place of the first value.
        given = len(values) + 1 if isinstance(fitness, ThresholdFitness) else len(values)
        added = fitness.values[given:]
        fitness.values = values + added if added else values


def identity_of(toolbox: base.Toolbox, plan: Plan) -> dict[str, str]:
    """Describe what decides the course of a run."""
    identity, archive = describe_toolbox(toolbox), archive_of(toolbox)
    if callable(plan.algorithm):
        identity |= describe_operators({"generation step": plan.algorithm})
    for name in ("population_size", "crossover_rate", "mutation_rate"):
        identity.setdefault(name, str(getattr(plan, name)))
    arguments = tuple(getattr(archive, name, None) for name in _ARCHIVE_ARGUMENTS)
    return identity | {"archive's arguments": type(archive).__name__ + parts_of(arguments)}


def _is_whole(saved: Saved) -> bool:
    return (
        "data" in saved.identity
        and bool(saved.population) == bool(saved.logbook)
        and all(0 <= i < len(saved.individuals) for i in saved.population + saved.halloffame)
        and all(type(record.get("fits")) is int for record in saved.logbook)
    )
