"""Saving a run to a file, and taking it up again."""

import array
import copy
import re
import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from deap import base, gp, tools
from pydantic import Field

from ..factors import Factor
from ..functions import FUNCTIONS
from ..migrations import CHECKPOINT_MIGRATIONS, Resumed
from ..pareto import ThresholdFitness, keeps_values
from ..polynomial import Monomial, Polynomial, product
from ..storage import Format, PathLike, from_tagged, to_tagged, write_atomically
from ..trees import TreeText
from ._evaluator import evaluator_of
from ._identity import describe_operators, describe_toolbox, differences, primitive_sets
from ._plan import Plan, archive_of, new_population, plan_for
from ._run import Run
from ._workers import RandomState, borrowed_generators, draw_seed

_NUMBER = int | float | np.integer | np.floating | np.bool_
_ARCHIVE_ARGUMENTS = ("maxsize", "best_per_size", "distance", "neighbours")
_TERMINAL = re.compile(r"\bARG(\d+)\b")


@dataclass(frozen=True)
class StoredIndividual:
    """A text or a list of numbers, with the attributes of the individual and of its fitness."""

    genes: str | list[Any]
    attributes: dict[str, Any] = field(default_factory=dict)
    fitness: dict[str, Any] = field(default_factory=dict)


class Codec:
    """Turns the individuals of one toolbox into what JSON can hold, and back."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        self._left_out: set[str] = set()

    def encode(self, individual: Any) -> StoredIndividual:
        """Store an individual, or raise an error that says why it cannot be stored."""
        return StoredIndividual(
            self._genes(individual),
            self._attributes(individual, but="fitness"),
            self._attributes(individual.fitness, but="evaluation"),
        )

    def decode(self, stored: StoredIndividual, template: Any) -> Any:
        """Make an individual of the same class as `template`."""
        if isinstance(stored.genes, str) != isinstance(template, gp.PrimitiveTree):
            raise ValueError("The checkpoint is damaged, or holds individuals of another kind.")
        genes = self._trees.read(stored.genes) if isinstance(stored.genes, str) else stored.genes
        individual = _refilled(template, genes)
        for name, data in stored.attributes.items():
            value, usual = from_tagged(data), getattr(template, name, None)
            # The strategy of an evolution strategy is a list or an array of a class of its own.
            if isinstance(value, list) and isinstance(usual, list | array.array):
                value = _refilled(usual, value)
            vars(individual)[name] = value
        del individual.fitness.values
        for name, data in stored.fitness.items():
            vars(individual.fitness)[name] = from_tagged(data)
        return individual

    def _genes(self, individual: Any) -> str | list[Any]:
        if isinstance(individual, gp.PrimitiveTree):
            return self._trees.write(individual)
        if isinstance(individual, np.ndarray) and individual.dtype.kind in "biuf":
            return individual.tolist()
        is_list = isinstance(individual, list | array.array)
        if is_list and all(issubclass(kind, _NUMBER) for kind in set(map(type, individual))):
            return list(individual)
        raise TypeError(
            "A checkpoint holds trees or lists of numbers, and this "
            f"{type(individual).__name__} is neither. Run it without a checkpoint."
        )

    def _attributes(self, owner: Any, but: str) -> dict[str, Any]:
        attributes = {}
        for name, value in vars(owner).items():
            if name == but or name in self._left_out:
                continue
            try:
                attributes[name] = to_tagged(value)
            except TypeError as problem:
                self._left_out.add(name)
                warnings.warn(
                    f"The checkpoint leaves out the attribute {name!r}, as {problem}. "
                    "A resumed run may differ from an unbroken one.",
                    stacklevel=2,
                )
        return attributes

    @cached_property
    def _trees(self) -> TreeText:
        found = primitive_sets(self._toolbox)
        if len(found) != 1:
            raise ValueError(
                "A checkpoint of trees needs their primitive set. Assign toolbox.pset."
            )
        return TreeText(found[0])


def _refilled(template: Any, genes: list[Any]) -> Any:
    """Copy a list or an array of any class, and give the copy other contents."""
    if isinstance(template, np.ndarray):
        filled = np.array(genes, dtype=template.dtype).view(type(template))
        vars(filled).update(copy.deepcopy(vars(template)))
        return filled
    filled = copy.deepcopy(template)
    del filled[:]
    filled.extend(genes)
    return filled


@dataclass(frozen=True)
class Found:
    """What a search found. Entry k of the `formulas` is its best of at most k terms."""

    formulas: Annotated[list[list[Annotated[Monomial, Field(min_length=1)]]], Field(min_length=1)]
    fits: Annotated[int, Field(ge=0)]

    def __post_init__(self) -> None:
        if any(len(formula) > size for size, formula in enumerate(self.formulas)):
            raise ValueError("A fold's formula has too many terms.")

    @property
    def terms(self) -> list[Monomial]:
        """The terms of all formulas."""
        return list(dict.fromkeys(term for formula in self.formulas for term in formula))

    def formula(self, size: int) -> list[Monomial]:
        """Return the best formula of at most so many terms."""
        return self.formulas[min(size, len(self.formulas) - 1)]


@dataclass(frozen=True)
class Folds:
    """The unit of each searched row, the rows that each fold holds out, and the finished folds."""

    units: list[int]
    held_out: list[list[int]]
    finished: dict[int, Found]

    def __post_init__(self) -> None:
        if self.units and not self.finished.keys() <= set(range(len(self.held_out))):
            raise ValueError("A finished fold is not among the folds.")


@dataclass(frozen=True)
class _Content:
    """What a checkpoint holds.

    Attributes
    ----------
    terminals
        For polynomials, the factor behind each number in the trees and in the folds' formulas.
    folds
        What an estimator's folds found before this run.
    population, halloffame
        Positions in `individuals`, since one object can stand in several places.
    logbook
        It is empty until the first population has been evaluated.
    remembered
        The fingerprints of the evaluations that have been counted.
    """

    identity: Annotated[dict[str, str], Field(min_length=1)]
    seed: int
    terminals: dict[int, Factor] = field(default_factory=dict)
    folds: Folds | None = None
    last_improved: int = 0
    individuals: list[StoredIndividual] = field(default_factory=list)
    population: list[int] = field(default_factory=list)
    halloffame: list[int] = field(default_factory=list)
    logbook: list[dict[str, Any]] = field(default_factory=list)
    remembered: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (
            bool(self.population) == bool(self.logbook)
            and all(0 <= i < len(self.individuals) for i in self.population + self.halloffame)
            and all(type(record.get("fits")) is int for record in self.logbook)
        ):
            raise ValueError("The population, the archive and the logbook do not go together.")

    def terminal_numbers(self) -> list[int]:
        """List the terminals that the trees and the folds' formulas use."""
        trees = " ".join(str(one.genes) for one in self.individuals)
        found = self.folds.finished.values() if self.folds else ()
        in_folds = (index for fold in found for term in fold.terms for index in term)
        return sorted({*map(int, _TERMINAL.findall(trees)), *in_folds})

    def renumbered(self, numbers: dict[int, int]) -> "_Content":
        """Give the terminals other numbers."""

        def tree(one: StoredIndividual) -> StoredIndividual:
            genes = _TERMINAL.sub(lambda word: f"ARG{numbers[int(word[1])]}", str(one.genes))
            return replace(one, genes=genes)

        def fold(found: Found) -> Found:
            new = {term: product(*(numbers[index] for index in term)) for term in found.terms}
            formulas = [Polynomial(map(new.__getitem__, one)).ordered() for one in found.formulas]
            return Found(formulas, found.fits)

        folds = self.folds
        folds = folds and replace(folds, finished={n: fold(f) for n, f in folds.finished.items()})
        return replace(self, individuals=list(map(tree, self.individuals)), folds=folds)


_FORMAT = Format("checkpoint", _Content, CHECKPOINT_MIGRATIONS, max_megabytes=256)


def seed_to_resume(random_state: RandomState, path: PathLike | None) -> int:
    """Turn a ``random_state`` into a seed. None takes over that of a checkpoint, if one exists."""
    if random_state is None and path is not None and Path(path).exists():
        _, content = _FORMAT.read(path)
        if isinstance(content, dict) and isinstance(content.get("seed"), int):
            return content["seed"]
    return draw_seed(random_state)


def stored_identity(path: PathLike | None) -> dict[str, str] | None:
    """Give what a checkpoint says of its run, if one exists."""
    content = _FORMAT.read(path)[1] if path is not None and Path(path).exists() else None
    return content.get("identity") if isinstance(content, dict) else None


class Checkpoint:
    """Saves the run of a toolbox, and restores it only into a run of the same identity.

    That is the table, the settings and the operators. The number of generations and the limits are
    not part of it, so a finished run can be taken further. Another run's file is a `ValueError`.
    """

    def __init__(
        self, toolbox: base.Toolbox, path: PathLike, seed: int, plan: Plan | None = None
    ) -> None:
        plan, self._evaluator = plan or plan_for(toolbox), evaluator_of(toolbox)
        self._identity = identity_of(toolbox, plan) | {"algorithm": repr(plan.name)}
        self.path, self._codec = Path(path), Codec(toolbox)
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"The checkpoint's folder {self.path.parent} does not exist.")
        self._content = self._load(seed) if self.path.exists() else _Content(self._identity, seed)

    @property
    def folds(self) -> Folds | None:
        """What an estimator's folds have found."""
        return self._content.folds

    @property
    def has_begun(self) -> bool:
        """Whether the run has evaluated its first population."""
        return bool(self._content.logbook)

    def refusal(self, changed: str) -> ValueError:
        """Make the error for the file of another run."""
        return ValueError(
            f"The checkpoint {self.path} belongs to another run: it differs in {changed}. The "
            "file is untouched; delete it or name another."
        )

    def save(self, **parts: Any) -> None:
        """Replace the file, with some parts of its content changed."""
        content, problem = replace(self._content, **parts), self._evaluator.problem
        used = {n: problem.data.terminals[n] for n in content.terminal_numbers()} if problem else {}
        self._content = replace(content, identity=self._identity, terminals=used)
        write_atomically(self.path, _FORMAT.dumps(self._content))

    def save_run(self, run: Run) -> None:
        """Save a generation, unless a limit changed it. So a resume equals an unbroken run."""
        if run.limits.cut_short:
            if not self.path.exists():
                self.save()  # A resume still needs the seed.
            return
        individuals = {id(one): one for one in (*run.population, *run.archive)}
        positions = {key: position for position, key in enumerate(individuals)}
        records = [
            record | {name: chapter[row] for name, chapter in run.logbook.chapters.items()}
            for row, record in enumerate(run.logbook)
        ]
        self.save(
            last_improved=run.last_improved,
            individuals=list(map(self._codec.encode, individuals.values())),
            population=[positions[id(one)] for one in run.population],
            halloffame=[positions[id(one)] for one in run.archive],
            logbook=[{k: to_tagged(v, exact=False) for k, v in row.items()} for row in records],
            remembered=run.evaluator.tally.remembered(),
        )

    def restore(self, run: Run) -> None:
        """Bring a new run to the file's last generation, if there is one."""
        saved = self._content
        run.check = self._codec.encode  # It refuses individuals that could not be stored.
        if not self.has_begun:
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
        for record in saved.logbook:
            run.record({name: from_tagged(value) for name, value in record.items()})
        run.last_improved = saved.last_improved
        run.evaluator.tally.reset(run.logbook[-1]["fits"], saved.remembered)

    def _load(self, seed: int) -> _Content:
        """Read the file, and find each of its factors among the terminals of this run."""
        known, problem = Resumed(self._identity), self._evaluator.problem
        if problem:
            known = Resumed(self._identity, problem.data, problem.rows, problem.class_weights)
        own = {one.name: one for one in problem.settings.functions} if problem else {}
        saved = _FORMAT.load(self.path, known, function=FUNCTIONS | own)
        changed = differences(saved.identity, self._identity)
        if changed := changed + ["random_state"] * (saved.seed != seed):
            raise self.refusal(", ".join(changed))
        if problem is None:
            return saved
        numbers = saved.terminal_numbers()
        if not all(n in saved.terminals and problem.data.has(saved.terminals[n]) for n in numbers):
            raise ValueError(f"The checkpoint {self.path} is damaged: a terminal has no meaning.")
        places = self._evaluator.adopt([saved.terminals[number] for number in numbers])
        return saved.renumbered(dict(zip(numbers, places, strict=True)))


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
    values = [getattr(archive, name, None) for name in _ARCHIVE_ARGUMENTS]
    kind: Any = type(archive)
    return identity | describe_operators({"hall of fame": partial(kind, *values)})
