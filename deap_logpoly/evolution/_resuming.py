"""Which run a checkpoint belongs to, and how its individuals are read back."""

from dataclasses import asdict
from typing import Any

from deap import base

from ..pareto import ThresholdFitness, keeps_values
from ..running import (
    Checkpoint,
    Plan,
    Run,
    StoredIndividual,
    borrowed_generators,
    data_of,
    name_of,
    parts_of,
    variables_of,
)
from ..search import Tally
from ..storage import PathLike
from ._planning import archive_of, new_population, plan_for
from ._stored import Codec, primitive_sets
from ._toolbox import Toolbox

_OPERATORS = ("expr", "evaluate", "fitness", "mate", "mutate", "select")
_ARCHIVE_ARGUMENTS = ("maxsize", "best_per_size", "distance", "neighbours")


def identity_of(toolbox: base.Toolbox, plan: Plan) -> dict[str, str]:
    """Describe what decides the course of a search: the data, settings and operators."""
    if isinstance(toolbox, Toolbox):
        identity = {"data": toolbox.problem.data.digest}
        identity |= {name: repr(value) for name, value in asdict(toolbox.settings).items()}
        del identity["generations"]
        operators = {name: getattr(toolbox, name) for name in _OPERATORS}
    else:
        nodes = [list(pset.mapping) for pset in primitive_sets(toolbox)]
        identity = {"data": data_of(toolbox.evaluate), "primitives": str(nodes)}
        operators = {name: part for name, part in vars(toolbox).items() if callable(part)}
        del operators["map"]
    if callable(plan.algorithm):
        operators["generation step"] = plan.algorithm
    for name in ("population_size", "crossover_rate", "mutation_rate"):
        identity[name] = str(getattr(plan, name))
    for name, operator in operators.items():
        identity[name] = name_of(operator)
        identity[f"{name}'s arguments"] = parts_of(operator)
        identity[f"{name}'s variables"] = variables_of(operator)
    archive = archive_of(toolbox)
    arguments = tuple(getattr(archive, name, None) for name in _ARCHIVE_ARGUMENTS)
    return identity | {"archive's arguments": type(archive).__name__ + parts_of(arguments)}


def checkpoint_of(toolbox: base.Toolbox, path: PathLike, plan: Plan | None = None) -> Checkpoint:
    """Give the checkpoint that `evolve` keeps at `path`, tied to a table, settings and operators.

    The number of generations and the limits are not part of that, so a finished run can be taken
    further.
    """
    plan = plan or plan_for(toolbox)
    identity = identity_of(toolbox, plan) | {"algorithm": repr(plan.name)}
    if isinstance(toolbox, Toolbox):
        # Every tree is evaluated again, by whatever is registered.
        identity = {key: text for key, text in identity.items() if not key.startswith("evaluate")}
    return Checkpoint(path, identity)


class RunCheckpoint:
    """Saves and resumes the individuals and the count of fits of one call to `evolve`."""

    def __init__(self, path: PathLike, toolbox: base.Toolbox, plan: Plan, tally: Tally) -> None:
        self._file, self._codec = checkpoint_of(toolbox, path, plan), Codec(toolbox)
        self._toolbox, self._tally = toolbox, tally

    def check(self, population: list[Any]) -> None:
        """Raise an error if these individuals could not be stored."""
        for individual in population:
            self._codec.encode(individual)

    def save(self, state: Run) -> None:
        """Replace the file with the state after a whole generation."""
        self._file.save(state, self._codec.encode, self._tally.remembered())

    def save_seed(self, state: Run) -> None:
        """Start a file without a generation, unless there is a file."""
        if not self._file.path.exists():
            self._file.save_folds(state.seed, None)

    def resume(self, state: Run, start: list[Any] | None) -> None:
        """Fill a fresh `state` from the file, if that holds a generation."""

        def decode(stored: list[StoredIndividual]) -> list[Any]:
            template = (start or new_population(self._toolbox, 1))[0]
            return [self._evaluated(self._codec.decode(one, template)) for one in stored]

        with borrowed_generators():
            remembered = self._file.restore(state, decode)
        if state.logbook:
            self._tally.reset(state.logbook[-1]["fits"], remembered)

    def _evaluated(self, individual: Any) -> Any:
        """Evaluate again where the stored numbers are not all that a fitness holds."""
        fitness = individual.fitness
        if isinstance(self._toolbox, Toolbox) or keeps_values(fitness) or not fitness.valid:
            values = self._toolbox.evaluate(individual)
            # An algorithm may have added objectives of its own, such as an age. A ThresholdFitness
            # holds two rates in place of the first value.
            given = len(values) + 1 if isinstance(fitness, ThresholdFitness) else len(values)
            added = fitness.values[given:]
            fitness.values = values + added if added else values
        return individual
