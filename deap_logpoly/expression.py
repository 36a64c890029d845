"""A small tree that says how a number follows from a row. Every export is a printer of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit

T = TypeVar("T")
Label = bool | int | float | str
COMPARISONS = (">", ">=", "<", "<=")

EXP_LIMIT = 700
"""The bound on the operand of exp. A little beyond it, the result leaves the range of doubles."""


@dataclass(frozen=True)
class Number:
    """A column's number: `fill` for a missing cell or a code, then clipped to `low` and `high`.

    `filled` tells whether any training row needed the fill.
    """

    column: str
    fill: float
    low: float = -math.inf
    high: float = math.inf
    codes: tuple[float, ...] = ()
    filled: bool = True


@dataclass(frozen=True)
class IsLevel:
    """1 where a text column has one of these spellings, and 0 elsewhere.

    They are those of the `level` or, if the `relation` is ``>=``, of the higher levels too. A
    missing cell gives `if_missing`.
    """

    column: str
    level: str
    spellings: tuple[str, ...]
    if_missing: bool = False
    relation: str = "="


@dataclass(frozen=True)
class IsMissing:
    """1 where a cell is missing, and 0 elsewhere."""

    column: str


@dataclass(frozen=True)
class IsCode:
    """1 where a numeric column holds exactly this number, and 0 elsewhere."""

    column: str
    code: float


@dataclass(frozen=True)
class Score:
    """The value of one of a model's polynomials."""

    index: int = 0


@dataclass(frozen=True)
class Highest:
    """The label that goes with the highest of some values. Of equals, the first wins."""

    labels: tuple[Label, ...]
    values: tuple[Expression, ...]


@dataclass(frozen=True)
class Operation:
    """One of add, subtract, divide, max, sqrt, ln, asinh, exp, logistic and softmax, with operands.

    It may also be one of the `COMPARISONS`, which gives 1 if it holds and otherwise 0.
    Softmax gives the share of one score among all of a model's scores.
    """

    name: str
    operands: tuple[Expression, ...]


Leaf = Number | IsLevel | IsMissing | IsCode
"""The nodes that read a cell."""

Expression = float | Leaf | Score | Highest | Operation


def apply(name: str, *operands: Expression) -> Operation:
    """Make an operation."""
    return Operation(name, operands)


def minus(value: Expression, constant: float) -> Expression:
    """Subtract a constant as a person would write it: no ``- 0``, and no ``- -1``."""
    return apply("add" if constant < 0 else "subtract", value, abs(constant)) if constant else value


def interpret(
    expression: Expression, leaf: Callable[[Any], T], operations: Mapping[str, Callable[..., T]]
) -> T:
    """Work a tree out from its leaves upwards."""
    if not isinstance(expression, Operation):
        return leaf(expression)
    operands = (interpret(operand, leaf, operations) for operand in expression.operands)
    return operations[expression.name](*operands)


def evaluate(expressions: Sequence[Expression], scores: np.ndarray) -> list[np.ndarray]:
    """Compute expressions of scores of shape (scores, rows). `Highest` gives a label's position."""

    @cache
    def top_and_total() -> tuple[np.ndarray, np.ndarray]:
        top = scores.max(axis=0)
        return top, np.exp(scores - top).sum(axis=0)

    def softmax(own: np.ndarray) -> np.ndarray:
        top, total = top_and_total()
        return np.exp(own - top) / total

    operations: dict[str, Callable[..., Any]] = {
        "exp": lambda z: np.exp(np.clip(z, -EXP_LIMIT, EXP_LIMIT)),
        "logistic": expit,
        "softmax": softmax,
    }

    def leaf(node: Expression) -> Any:
        match node:
            case Score(index):
                return scores[index]
            case Highest(_, values):
                return np.argmax(np.broadcast_arrays(*evaluate(values, scores)), axis=0)
        return node

    return [interpret(expression, leaf, operations) for expression in expressions]


def spell(expression: Expression, leaf: Callable[[Any], str], forms: Mapping[str, str]) -> str:
    """Print a tree with a format for each operation, and the brackets that a quotient needs."""
    if not isinstance(expression, Operation):
        return leaf(expression)
    operands = [spell(operand, leaf, forms) for operand in expression.operands]
    match expression:
        case Operation("divide", (Operation("add" | "subtract"), _)):
            operands[0] = f"({operands[0]})"
        case Operation("divide", (_, Operation("divide"))):
            operands[1] = f"({operands[1]})"
    return forms[expression.name].format(*operands)


def as_factor(expression: Expression, text: str) -> str:
    """Put brackets round the printed `text` of a sum or a quotient, so it can be multiplied."""
    is_loose = getattr(expression, "name", None) in ("add", "subtract", "divide")
    return f"({text})" if is_loose else text


def leaves(expression: Expression) -> list[Expression]:
    """List a tree's leaves from left to right."""
    if not isinstance(expression, Operation):
        return [expression]
    return [leaf for operand in expression.operands for leaf in leaves(operand)]
