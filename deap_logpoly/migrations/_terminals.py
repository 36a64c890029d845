"""What ``ARG0``, ``ARG1`` and so on meant in checkpoints up to version 4, which stored no more.

The numbering followed from the table, so it is worked out again. The functions that are called here
must go on giving what they gave then. Before changing one, move its present form into this file.
"""

from collections.abc import Iterator
from dataclasses import replace
from enum import IntEnum, auto
from typing import Any

import numpy as np
import pandas as pd

from ..expression import ADD, Expression, IsLevel, IsMissing, minus, scaled
from ..factors import Factor
from ..functions import centred, hinge, indicators, knots, linear, power, step
from ..functions.logarithm import ASINH, LN, floor_under
from ..terminals import TrainingSet
from ..training import Column, Transforms, quantiles, standardised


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
            staged.append((_Stage.FIRST, _transformed(column)))
        if name not in data.redundant:
            staged += _of_levels(column) if column.is_text else _of_numbers(column, staged[-1][1])
            for factor in indicators.propose(column):
                if not isinstance(factor.cell, IsLevel):
                    is_missing = isinstance(factor.cell, IsMissing)
                    staged.append((_Stage.MISSING if is_missing else _Stage.CODES, factor))
    terminals = [factor for _, factor in sorted(staged, key=lambda pair: pair[0])]
    # A written factor was never taken for a coarse hinge.
    known = {factor for stage, factor in staged if stage != _Stage.COARSE_KNOTS}
    written = [term for term, is_exact in data.required.items() if is_exact]
    required = dict.fromkeys(data.terminals[index] for term in written for index in term)
    return terminals + [factor for factor in required if factor not in known]


def _of_numbers(column: Column, first: Factor) -> _Staged:
    x, allowed, scale = column.amounts, column.transforms, linear.safe_scale(column.amounts)
    plain = Factor(scaled(column.number, scale))
    if knots.has_knots(column):
        yield from _with_knots(column, first.cell)
    if allowed.alternatives and first.cost:
        yield _Stage.SECOND_FORMS, plain
    if allowed.alternatives and allowed.center and not column.order:
        mean = centred.round_mean(x, column.ascending.weights)
        if scale == 1 and (factor := Factor(minus(column.number, mean))) not in (first, plain):
            yield _Stage.FURTHER_FORMS, factor
        yield from ((_Stage.FURTHER_FORMS, one) for one in centred.centred_indicators(column))
    if allowed.alternatives and allowed.log and column.is_positive:
        factor = Factor(LN(replace(column.number, low=floor_under(x[0]))))
        if (is_wide := 3 * x[0] <= x[-1]) or allowed.log_link:
            yield _Stage.FURTHER_FORMS if is_wide else _Stage.NARROW_LOGARITHMS, factor
    if allowed.powers:
        yield from ((_Stage.POWERS, factor) for factor in power.powers(column))


def _with_knots(column: Column, clipped: Any) -> _Staged:
    x, number = column.amounts, column.number
    if not column.is_continuous:
        if (least := float(x[0])) < x[-1]:
            threshold = step.clear_of(least, least, float(x[-1]))
            yield _Stage.FINE_KNOTS, Factor(step.AT_MOST(number, threshold))
        return
    if linear.safe_scale(x.clip(clipped.low, clipped.high)) == 1:
        inside = x.clip(column.clipped.low, column.clipped.high)
        most = min(11, 1000 // column.table_width)
        for knot in knots.placed(inside, column.ascending.weights, most, slack=0.4):
            yield from ((_Stage.COARSE_KNOTS, one) for one in hinge.hinges(clipped, knot))
    fine = knots.fine_knots(column)
    for knot in fine if linear.safe_scale(x) == 1 else ():
        yield from ((_Stage.FINE_KNOTS, one) for one in hinge.sloping_hinges(column, knot))
    steps = step.steps(column, dict.fromkeys(fine, 0), is_safe=lambda *_: False)
    yield from ((_Stage.FINE_KNOTS, one) for one in steps)


def _transformed(column: Column) -> Factor:
    x, allowed = column.amounts, column.transforms
    if not x.size:
        return Factor(column.number)
    value = _logged(column) if allowed.log and column.is_continuous else column.clipped
    if allowed.center:
        values = Factor(value).values(x)
        median = column.rounded(float(quantiles(values, column.ascending.weights, 0.5)), values)
        value = minus(value, median if column.is_continuous else float(x[0]))
    return linear.safely_scaled(value, column)


def _logged(column: Column) -> Expression:
    """A long-tailed column had the logarithm that best followed the target, if any beat it."""
    x, rows, number = column.amounts, column.ascending, column.clipped
    is_signed, clipped = bool(x[0] < 0), Factor(number).values(x)
    z = standardised(clipped, rows.weights)
    cubes = z * z * z  # NumPy's power is many times slower.
    powers, usual = (cubes * z, 6) if is_signed else (cubes, 1)
    if powers @ rows.weights <= usual * rows.weights.sum():
        return number
    order = np.argsort(abs(x), kind="stable")[np.count_nonzero(x == 0) :]
    typical = float(quantiles(abs(x)[order], rows.weights[order], 0.5))
    if is_signed and abs(clipped).max() < 5 * typical:  # A point mass, not a tail.
        return number
    options: list[Expression] = [number]
    for multiple in (3.0, 1.0) if is_signed else (3.0, 1.0, 0.3, 0.1, 0.03):
        scale = float(f"{multiple * typical:.2g}")
        if is_signed:
            options.append(ASINH(scaled(number, scale)))
        else:
            options.append(LN(ADD(1.0, scaled(replace(number, low=max(number.low, 0.0)), scale))))
    # Rounding lets the plain column win a tie, whatever the order of the sums.
    return max(options, key=lambda one: round(rows.association(Factor(one).values(x)) ** 0.5, 9))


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
