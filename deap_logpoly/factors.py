"""A factor is an expression of one column with an exponent, and a term is a product of factors.

All that a search or a report needs to know about a factor follows from its tree.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from .expression import (
    ADD,
    DIVIDE,
    KNOT_COST,
    POWER_COST,
    SUBTRACT,
    TRANSFORM_COST,
    Call,
    Cell,
    Expression,
    Function,
    Interval,
    IsCode,
    IsLevel,
    IsMissing,
    Number,
    computed,
    interval_of,
    nodes_of,
)
from .polynomial import HIGHEST_DEGREE
from .tables import Cells, fold, matches, read_numbers, read_text


@dataclass(frozen=True)
class Factor:
    """An expression of one column, raised to a whole or half exponent.

    A function may propose it at a `surcharge` on its `cost`, as for a knot that is not round. That
    only guides a search, and is no part of a formula.
    """

    expression: Expression
    exponent: float = 1.0
    surcharge: Annotated[float, Field(exclude=True)] = field(default=0, compare=False, repr=False)

    def __post_init__(self) -> None:
        if len({node for node in nodes_of(self.expression) if isinstance(node, Cell)}) != 1:
            raise ValueError("A factor must read one column, in one way.")
        if 2 * self.exponent % 1 or not 0 < abs(self.exponent) <= HIGHEST_DEGREE:
            raise ValueError(f"An exponent goes by halves, up to {HIGHEST_DEGREE}.")

    @cached_property
    def cell(self) -> Cell:
        """The node that reads the column."""
        return next(node for node in nodes_of(self.expression) if isinstance(node, Cell))

    @cached_property
    def column(self) -> str:
        """The column's name."""
        return self.cell.column

    @property
    def is_text(self) -> bool:
        """Whether the column is read as text."""
        cell = self.cell
        return cell.is_text if isinstance(cell, IsMissing) else isinstance(cell, IsLevel)

    @cached_property
    def is_binary(self) -> bool:
        """Whether it has only two values, so that a power of it says nothing new."""
        return self._has_binary_cell or self._is_step

    @property
    def is_divisor_or_root(self) -> bool:
        """Whether its exponent is negative or a fraction."""
        return self.exponent < 0 or bool(self.exponent % 1)

    @property
    def is_complement(self) -> bool:
        """Whether it is 1 less a step that reads better, and so is new only in a product."""
        return self._is_step and self.interval.direction == -1

    @property
    def is_linear(self) -> bool:
        """Whether it is the column or an indicator, but for bounds, a centre and a scale."""
        return self.exponent == 1 and set(self.functions) <= {ADD, SUBTRACT, DIVIDE}

    @property
    def in_units(self) -> bool:
        """Whether its coefficient is the effect of one unit of its column, or of being on."""
        return self._is_step or (self.is_linear and DIVIDE not in self.functions)

    @cached_property
    def cost(self) -> float:
        """What a reader pays for it beyond the plain column, which costs 1."""
        cell, costs = self.cell, [function.cost for function in self.functions]
        if isinstance(cell, Number) and (cell.low, cell.high) != (-math.inf, math.inf):
            costs.append(TRANSFORM_COST)
        if self.is_divisor_or_root:
            costs.append(POWER_COST)
        # Between two values there is no knot to choose.
        return min(max(costs, default=0), TRANSFORM_COST if self._has_binary_cell else KNOT_COST)

    @property
    def has_knot(self) -> bool:
        """Whether it is a hinge or a step, or any other form with a constant that was chosen."""
        return self.cost >= KNOT_COST

    @cached_property
    def is_curve(self) -> bool:
        """Whether it has a function with a shape of its own, such as a sine."""
        return any(function.is_curve for function in self.functions)

    @cached_property
    def shape(self) -> Hashable:
        """What it shares with factors that differ only in a bound, a centre or a transform.

        A formula never has two terms whose factors have the same shapes.
        """
        cell, direction = self.cell, self.interval.direction
        if isinstance(cell, IsLevel):
            return cell.column, cell.relation, fold(cell.level)
        if not isinstance(cell, Number):
            return cell
        if direction and not (self.has_knot or self.is_curve):
            return cell.column, self.exponent
        constants = tuple(node for node in nodes_of(self.expression) if isinstance(node, float))
        return cell.column, constants, "step" if self._is_step else (self.functions, direction)

    @cached_property
    def interval(self) -> Interval:
        """The values that it can take for any cell at all, and how it follows its column."""
        low, high, direction = interval_of(self.expression)
        if isinstance(self.cell, IsCode) and self.expression != self.cell:
            direction = None  # A centred indicator is that of an amount between others.
        if self.exponent == 1:
            return Interval(low, high, direction)
        with np.errstate(all="ignore"):
            ends = np.array([low, high, min(max(low, 0.0), high)]) ** self.exponent
        if direction:
            direction = direction * int(np.sign(self.exponent)) if low >= 0 else None
        return Interval(float(ends.min()), float(ends.max()), direction)

    @property
    def largest(self) -> float:
        """The greatest size that it can have."""
        return max(abs(self.interval.low), abs(self.interval.high))

    @property
    def is_bounded(self) -> bool:
        """Whether it stays within limits, for any cell at all. A divisor's floor is no help."""
        return self.is_binary or (self.largest < math.inf and self.exponent > 0)

    @cached_property
    def checksum(self) -> str:
        """A short text that stands for it in any process."""
        return hashlib.blake2b(ascii(self).encode(), digest_size=8).hexdigest()

    def values(self, cells: Cells) -> np.ndarray:
        """Compute the factor from its column."""
        # A user's function may be undefined in some rows, which `out_of_range` flags.
        with np.errstate(all="ignore") if self.is_curve else nullcontext():
            values = computed(self.expression, partial(_leaf_values, cells=cells))
        return values if self.exponent == 1 else values**self.exponent

    def is_defined(self) -> bool:
        """Tell whether every cell gives it a value, as a floor under a divisor ensures."""
        nodes = [node for node in nodes_of(self.expression) if isinstance(node, Call)]
        positive = [node.arguments[0] for node in nodes if node.function.needs_positive]
        positive += [self.expression] * (self.exponent < 0)
        is_real = not self.exponent % 1 or interval_of(self.expression).low >= 0
        return is_real and all(interval_of(node).low > 0 for node in positive)

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        """The functions in its tree, from the outermost."""
        return tuple(node.function for node in nodes_of(self.expression) if isinstance(node, Call))

    @property
    def _has_binary_cell(self) -> bool:
        return not isinstance(self.cell, Number) or self.cell.is_binary

    @cached_property
    def _is_step(self) -> bool:
        return any(function.is_comparison for function in self.functions)


Term = tuple[Factor, ...]


def multiplied(factors: Iterable[Factor]) -> Term:
    """Make the term of some factors, in which each expression has one exponent."""
    exponents: dict[Expression, float] = defaultdict(float)
    for factor in factors:
        exponents[factor.expression] += factor.exponent
    return tuple(Factor(*pair) for pair in exponents.items() if pair[1])


def split_into_terminals(term: Term) -> list[Factor]:
    """Undo `multiplied` for a tree of products, in which x^1.5 is three times sqrt(x)."""
    terminals = []
    for factor in term:
        step = math.copysign(0.5 if factor.exponent % 1 else 1.0, factor.exponent)
        terminals += [Factor(factor.expression, step)] * round(factor.exponent / step)
    return terminals


def degree_of(factors: Sequence[Factor]) -> int:
    """Add up the sizes of a term's exponents, rounding up. It is at least the number of columns."""
    total = math.ceil(sum(abs(factor.exponent) for factor in factors))
    return max(total, len({factor.column for factor in factors}))


def required_sign(term: Sequence[Factor], monotone: Mapping[str, int]) -> int | None:
    """Give the sign that a term's coefficient must have: 0 if any will do, None if none will.

    A term follows one of its factors if all the others are never negative. A sum follows a column
    if each of its terms does. That holds for any input at all.
    """
    signs = set()
    for place, factor in enumerate(term):
        if factor.column not in monotone or (direction := factor.interval.direction) == 0:
            continue
        others = [*term[:place], *term[place + 1 :]]
        if direction is None or not all(other.interval.low >= 0 for other in others):
            return None
        signs.add(monotone[factor.column] * direction)
    if len(signs) > 1:
        return None
    return signs.pop() if signs else 0


def read_cells(factors: Sequence[Factor], frame: pd.DataFrame) -> dict[str, Cells]:
    """Read each column of some factors from raw rows, as text or as numbers."""
    codes: dict[str, set[float]] = defaultdict(set)
    for cell in (factor.cell for factor in factors):
        if isinstance(cell, Number | IsCode):
            codes[cell.column].update(cell.codes if isinstance(cell, Number) else [cell.code])
    return {
        name: read_text(frame[name]) if is_text else read_numbers(frame[name], codes[name])
        for name, is_text in {factor.column: factor.is_text for factor in factors}.items()
    }


def factor_values(factors: Sequence[Factor], frame: pd.DataFrame) -> np.ndarray:
    """Compute factors from raw rows, as an array of shape (factors, rows)."""
    cells = read_cells(factors, frame)
    values = np.empty((len(factors), len(frame)))
    for row, factor in zip(values, factors, strict=True):
        row[:] = factor.values(cells[factor.column])
    return values


def _leaf_values(leaf: Expression, cells: Cells) -> np.ndarray:
    match leaf:
        case Number():
            absent = np.isnan(cells)
            for code in leaf.codes:
                absent |= cells == code
            values = np.where(absent, leaf.fill, cells)
            if leaf.low > -np.inf:
                np.maximum(values, leaf.low, out=values)
            if leaf.high < np.inf:
                np.minimum(values, leaf.high, out=values)
            return values
        case IsCode():
            return (cells == leaf.code).astype(float)
        case IsLevel(if_missing=True):
            return (matches(cells, leaf.spellings) | pd.isna(cells)).astype(float)
        case IsLevel():
            return matches(cells, leaf.spellings).astype(float)
        case IsMissing():
            return pd.isna(cells).astype(float)
    return np.asarray(leaf)
