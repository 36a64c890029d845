"""The format of a checkpoint in each version, and individuals as it holds them."""

import array
import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from deap import base, gp
from pydantic import Field, TypeAdapter

from ..storage import Format
from ..trees import TreeText
from ._identity import primitive_sets

_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}
_NUMBER = int | float | np.integer | np.floating | np.bool_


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
    """Version 3 had another name for the folds, no types in its logbook, and no ``customise``."""
    saved = TypeAdapter(Saved).validate_python(old | {"folds": old.get("islands")})
    if "initial_share" in saved.identity:  # A feature selector wrote its bits as a text.
        texts = [list(one.genes) for one in saved.individuals]
        subsets = TypeAdapter(list[list[int]]).validate_python(texts)
        logbook = [row | {"subset": tuple(row.get("subset", ()))} for row in saved.logbook]
        saved = replace(saved, individuals=list(map(StoredIndividual, subsets)), logbook=logbook)
    identity = {"customise": ""} | saved.identity
    return replace(saved, identity=identity, logbook=each_field(to_json, saved.logbook))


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


FORMAT = Format(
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
            value, usual = from_json(data), getattr(template, name, None)
            # The strategy of an evolution strategy is a list or an array of a class of its own.
            if isinstance(value, list) and isinstance(usual, list | array.array):
                value = _refilled(usual, value)
            vars(individual)[name] = value
        del individual.fitness.values
        for name, data in stored.fitness.items():
            vars(individual.fitness)[name] = from_json(data)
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
                attributes[name] = to_json(value)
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


def each_field(convert: Callable[[Any], Any], records: list[Any]) -> list[dict[str, Any]]:
    """Apply `to_json` or `from_json` to the values in a logbook."""
    return [{name: convert(value) for name, value in record.items()} for record in records]


def to_json(value: Any, exact: bool = True) -> Any:
    """Keep numbers, texts and lists as they are, and label other containers with their type.

    Unless it must be `exact`, an instance of a container's subclass is stored as that container.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.tolist(), value.dtype.name]}
    if isinstance(value, list | array.array) and not (exact and hasattr(value, "fitness")):
        return [to_json(item, exact) for item in value]
    for label, kind in _CONTAINERS.items():
        if type(value) is kind or (isinstance(value, kind) and not exact):
            items = value.items() if isinstance(value, dict) else value
            return {label: [to_json(item, exact) for item in items]}
    raise TypeError(f"it holds a {type(value).__name__}, which is not plain data")


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(from_json, data))
    if not isinstance(data, dict):
        return data
    try:
        ((label, items),) = data.items()
        return np.array(*items) if label == "array" else _CONTAINERS[label](from_json(items))
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"A stored attribute is damaged: {str(data)[:60]}.") from None
