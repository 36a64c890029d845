"""Trees and lists of numbers, with their plain attributes, as a checkpoint holds them."""

import array
import copy
import warnings
from numbers import Real
from typing import Any

import numpy as np
from deap import base, gp

from ..running import StoredIndividual, held_by
from ..trees import TreeText

_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}


class Codec:
    """Turns the individuals of one toolbox into what JSON can hold, and back."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        self._text: TreeText | None = None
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
        genes = self._trees().read(stored.genes) if isinstance(stored.genes, str) else stored.genes
        individual = _refilled(template, genes)
        for name, data in stored.attributes.items():
            value, usual = _from_json(data), getattr(template, name, None)
            # The strategy of an evolution strategy is a list or an array of a class of its own.
            if isinstance(value, list) and isinstance(usual, list | array.array):
                value = _refilled(usual, value)
            vars(individual)[name] = value
        del individual.fitness.values
        for name, data in stored.fitness.items():
            vars(individual.fitness)[name] = _from_json(data)
        return individual

    def _genes(self, individual: Any) -> str | list[Any]:
        if isinstance(individual, gp.PrimitiveTree):
            return self._trees().write(individual)
        if isinstance(individual, np.ndarray) and individual.dtype.kind in "biuf":
            return individual.tolist()
        is_list = isinstance(individual, list | array.array)
        if is_list and all(isinstance(gene, Real | np.bool_) for gene in individual):
            return _to_json(list(individual))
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
                attributes[name] = _to_json(value)
            except TypeError as problem:
                self._left_out.add(name)
                warnings.warn(
                    f"The checkpoint leaves out the attribute {name!r}, as {problem}. "
                    "A resumed run may differ from an unbroken one.",
                    stacklevel=2,
                )
        return attributes

    def _trees(self) -> TreeText:
        if self._text is None:
            self._text = TreeText(_primitive_set(self._toolbox))
        return self._text


def primitive_sets(toolbox: base.Toolbox) -> list[gp.PrimitiveSetTyped]:
    """List ``toolbox.pset``, or else the primitive sets that the registered functions hold."""
    if isinstance(getattr(toolbox, "pset", None), gp.PrimitiveSetTyped):
        return [toolbox.pset]
    parts = [part for _, part in held_by(tuple(vars(toolbox).values()))]
    return list({id(p): p for p in parts if isinstance(p, gp.PrimitiveSetTyped)}.values())


def _primitive_set(toolbox: base.Toolbox) -> gp.PrimitiveSetTyped:
    found = primitive_sets(toolbox)
    if len(found) != 1:
        raise ValueError("A checkpoint of trees needs their primitive set. Assign toolbox.pset.")
    return found[0]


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


def _to_json(value: Any) -> Any:
    """Keep numbers, texts and lists as they are, and label other containers with their type."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.tolist(), value.dtype.name]}
    if isinstance(value, list | array.array) and not hasattr(value, "fitness"):
        return list(map(_to_json, value))
    if type(value) in _CONTAINERS.values():
        items = value.items() if isinstance(value, dict) else value
        return {type(value).__name__: list(map(_to_json, items))}
    raise TypeError(f"it holds a {type(value).__name__}, which is not plain data")


def _from_json(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_from_json, data))
    if not isinstance(data, dict):
        return data
    try:
        ((label, items),) = data.items()
        return np.array(*items) if label == "array" else _CONTAINERS[label](_from_json(items))
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"A stored attribute is damaged: {str(data)[:60]}.") from None
