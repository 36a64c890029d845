"""Trees as text, for any primitive set. DEAP's ``from_string`` would pass words to ``eval``."""

import json
from collections import Counter
from itertools import chain
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from deap import gp


class TreeText:
    """Writes and reads the trees of one primitive set, as one word for each node in prefix order.

    A word is the node's name. Typed nodes that share a name are numbered, as in ``add#1``, and a
    constant's value follows ``=``.
    """

    def __init__(self, pset: gp.PrimitiveSetTyped) -> None:
        self._root_type = pset.ret
        self._words: dict[tuple[Any, ...], str] = {}
        self._nodes: dict[str, Any] = {}
        uses = Counter[str]()
        for node in chain(*pset.primitives.values(), *pset.terminals.values()):
            if _signature(node) not in self._words:
                word = quote(node.name) + (f"#{uses[node.name]}" if uses[node.name] else "")
                self._words[_signature(node)], self._nodes[word] = word, node
                uses[node.name] += 1

    def write(self, tree: gp.PrimitiveTree) -> str:
        """Spell a tree, or raise `ValueError` if it could not be read back."""
        return " ".join(map(self._word, tree))

    def read(self, text: str) -> list[Any]:
        """Undo `write`."""
        nodes, open_types = [], [self._root_type]
        try:
            for word in text.split():
                nodes.append(self._node(word, open_types.pop()))
                open_types += reversed(getattr(nodes[-1], "args", ()))
        except (IndexError, KeyError, ValueError):
            open_types = [self._root_type]
        if open_types:
            raise ValueError(f"A stored tree is damaged, or has other primitives: {text[:60]!r}.")
        return nodes

    def _word(self, node: Any) -> str:
        word = self._words.get(_signature(node), "")
        if word and not isinstance(type(node), gp.MetaEphemeral):
            return word
        value = getattr(node, "value", None)
        if isinstance(value, np.generic):
            value = value.item()
        # gp.compile evaluates the text of a terminal that is symbolic.
        is_text = isinstance(value, str) and node.conv_fct is repr
        if not (isinstance(value, int | float) or is_text):
            raise ValueError(
                f"A checkpoint cannot store the node {node.name!r}. It stores the nodes of the "
                "primitive set, and constants that are numbers or text."
            )
        return f"{word}={quote(json.dumps(value))}"

    def _node(self, word: str, type_: Any) -> Any:
        name, _, constant = word.partition("=")
        if isinstance(self._nodes.get(name), gp.MetaEphemeral) != bool(name and constant):
            raise ValueError(word)
        if not constant:
            return self._nodes[name]
        value = json.loads(unquote(constant))
        if not name:
            return gp.Terminal(value, False, type_)
        node = self._nodes[name]()
        node.value = value
        return node


def _signature(node: Any) -> tuple[Any, ...]:
    return node.name, node.ret, *getattr(node, "args", ())
