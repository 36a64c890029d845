"""What ``ARG0``, ``ARG1`` and so on meant in checkpoints up to version 4, which stored no more.

The numbering followed from the table, so it is worked out again. The functions that are called here
must go on giving what they gave then. Before changing one, move its present form into this file.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum, auto

import pandas as pd

from ..expression import IsLevel, IsMissing, Number
from ..factors import Factor
from ..functions import centred, hinge, indicators, knots, linear, logarithm, power, step
from ..terminals import TrainingSet
from ..training import Column, Transforms


class _Stage(IntEnum):
    """Terminals were numbered by stage, and then by column."""

    FIRST = auto()
    MISSING = auto()
    CODES = auto()
    COARSE_KNOTS = auto()
    SECOND_FORMS = auto()
    FURTHER_FORMS = auto()
    FURTHER_LEVELS = auto()
    FINE_KNOTS = auto()
    NARROW_LOGARITHMS = auto()
    POWERS = auto()


_Staged = Iterator[tuple[_Stage, Factor]]


def old_terminals(data: TrainingSet, transforms: Transforms) -> list[Factor]:
    """List the terminals that the releases gave a table."""
    staged: list[tuple[_Stage, Factor]] = []
    for name in data.cells:
        column = Column(data, name, transforms)
        if not column.is_text:
            staged.append((_Stage.FIRST, linear.transformed(column)))
        if name not in data.redundant:
            staged += _of_levels(column) if column.is_text else _of_numbers(column, staged[-1][1])
            for factor in indicators.propose(column):
                if not isinstance(factor.cell, IsLevel):
                    is_missing = isinstance(factor.cell, IsMissing)
                    staged.append((_Stage.MISSING if is_missing else _Stage.CODES, factor))
    terminals = [factor for _, factor in sorted(staged, key=lambda pair: pair[0])]
    # A written factor was never taken for a coarse hinge.
    known = {factor for stage, factor in staged if stage != _Stage.COARSE_KNOTS}
    required = dict.fromkeys(data.terminals[index] for term in data.required for index in term)
    return terminals + [factor for factor in required if factor not in known]


def _of_numbers(column: Column, first: Factor) -> _Staged:
    x, plain = column.amounts, linear.plain(column)
    if column.is_continuous and knots.has_knots(column):
        number = first.cell
        assert isinstance(number, Number)
        is_safe = linear.safe_scale(x.clip(number.low, number.high)) == 1
        for knot in knots.coarse_knots(column) if is_safe else ():
            yield from ((_Stage.COARSE_KNOTS, one) for one in hinge.hinges(number, knot))
        fine = hinge.sloping_hinges(column, column.number, knots.fine_knots)
        yield from ((_Stage.FINE_KNOTS, one) for one in fine)
    if column.transforms.alternatives and first.cost:
        yield _Stage.SECOND_FORMS, plain
    for factor in centred.propose(column):
        if factor not in (first, plain):
            yield _Stage.FURTHER_FORMS, factor
    for factor in logarithm.propose(column):
        yield _Stage.FURTHER_FORMS if 3 * x[0] <= x[-1] else _Stage.NARROW_LOGARITHMS, factor
    yield from ((_Stage.FINE_KNOTS, factor) for factor in step.propose(column))
    yield from ((_Stage.POWERS, factor) for factor in power.propose(column))


def _of_levels(column: Column) -> _Staged:
    """The level that missing cells count as came first without them, and later with them."""
    has_gaps, is_ordered = pd.isna(column.cells).any(), bool(column.order)
    for number, level in indicators.common_levels(column).items():
        if number == column.levels.left_out:
            if column.transforms.alternatives and not is_ordered:
                yield _Stage.FURTHER_LEVELS, Factor(level)
        elif level.if_missing and has_gaps:
            yield _Stage.FIRST, Factor(replace(level, if_missing=False))
            yield from [] if is_ordered else [(_Stage.SECOND_FORMS, Factor(level))]
        else:
            yield _Stage.FIRST, Factor(level)
    contrasts = list(centred.propose(column))
    contrasts.sort(
        key=lambda one: isinstance(one.cell, IsLevel) and one.cell.if_missing and has_gaps
    )
    yield from ((_Stage.FURTHER_FORMS, factor) for factor in contrasts)
    for level in indicators.level_indicators(column) if is_ordered else ():
        yield _Stage.FURTHER_LEVELS, Factor(level)
