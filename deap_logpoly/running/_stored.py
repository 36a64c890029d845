"""Individuals as a checkpoint holds them."""

import array
import copy
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from deap import base, gp

from ..storage import from_tagged, to_tagged
from ..trees import TreeText
from ._identity import primitive_sets

_NUMBER = int | float | np.integer | np.floating | np.bool_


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
