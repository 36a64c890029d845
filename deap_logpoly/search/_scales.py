"""The scales inside exp, sin and cos, such as the 0.07 of exp(-0.07*t).

They are fitted by least squares before a search, and then rounded and frozen. So a tree remains
sums and products of fixed terminals.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..expression import NEGATE, TIMES, Call, Expression, Function, Number, is_call, times
from ..factors import Factor, Term
from ..functions import EXPONENTIAL, WAVES, roundest
from ..terminals import TrainingSet
from ..training import standardised

_ROWS, _COLUMNS, _MOST_SCALES = 1000, 20, 5
_RATES = np.geomspace(0.25, 30, 22)
"""The rates of an exponential that are tried, over its column's whole range."""
_MOST_CYCLES, _STEPS_IN_A_CYCLE = 100, 4
_ERRORS = 1.5
"""A scale may move by so many standard errors to a rounder number."""

Curve = tuple[tuple[Function, ...], Expression]
"""Some functions that share a scale, and what that multiplies."""


def scaled_factors(data: TrainingSet) -> list[Factor]:
    """Add curves to the linear terms one at a time, until two in a row gain only by chance."""
    waves = tuple(function for function in WAVES if function in data.transforms.functions)
    kinds = [waves] * bool(waves) + [(EXPONENTIAL,)] * (EXPONENTIAL in data.transforms.functions)
    if not kinds:
        return []
    rows, cells = data.rows[:_ROWS], {name: own[:_ROWS] for name, own in data.cells.items()}
    plain: dict[str, Factor] = {}
    for factor in (data.terminals[index] for index in data.offered):
        if factor.is_linear and isinstance(factor.cell, Number) and not factor.is_binary:
            plain.setdefault(factor.column, factor)
    targets = np.eye(rows.classes)[rows.y.astype(int)].T[1:] if rows.classes else [rows.y]
    roots, values = np.sqrt(rows.weights), {n: f.values(cells[n]) for n, f in plain.items()}
    y = np.array([standardised(target, rows.weights) for target in targets]) * roots
    found: list[tuple[Curve, str]] = []
    scales, numbers = np.empty(0), [name for name in values if np.ptp(values[name])][:_COLUMNS]

    def residuals(curves: Sequence[tuple[Curve, str]], at: np.ndarray) -> np.ndarray:
        # Beside a line of its own column, an exponential would only have to give the bend.
        curved = {name for (functions, _), name in curves if functions != waves}
        terms = [standardised(values[name], rows.weights) for name in numbers if name not in curved]
        for ((functions, _), name), scale in zip(curves, at, strict=True):
            terms += _curves(functions, values[name], scale)
        return _left_of(y, np.array([np.ones(len(roots)), *terms]) * roots)

    # The best of all frequencies and columns gains this much by chance, beside BIC's price.
    price = 2 * math.log(len(roots) * max(len(numbers), 1)) + math.log(len(roots))
    path = [(len(roots) * math.log(np.sum(residuals([], scales) ** 2) + 1e-16), found, scales)]
    while numbers and len(found) < min(_MOST_SCALES, (len(roots) - len(numbers)) // 6):
        left, options = residuals(found, scales), []
        for name in numbers:
            for functions in kinds:
                more = [*found, ((functions, plain[name].expression), name)]
                grid = _starts(functions, values[name], left * roots)
                starts = [np.append(scales, k) for k in grid]
                if functions != waves and more[-2:] == more[-1:] * 2:
                    # Two exponentials of one column may both differ from the best single one.
                    starts += [np.append(scales[:-1], pair) for pair in combinations(grid[::2], 2)]
                start = min(starts, key=lambda at: np.sum(residuals(more, at) ** 2))
                options.append((np.sum(residuals(more, start) ** 2), start, more))
        _, start, more = min(options, key=lambda option: option[0])
        fitted = _fitted(lambda at: residuals(more, at), start)  # noqa: B023
        found, scales = more, fitted
        criterion = len(roots) * math.log(np.sum(residuals(found, scales) ** 2) + 1e-16)
        path.append((criterion + price * len(found), found, scales))
        if min(step[0] for step in path[-2:]) > min(step[0] for step in path):
            break
    _, found, scales = min(path, key=lambda step: step[0])
    rounded = _rounded(lambda at: residuals(found, at), scales)
    pairs = zip(found, rounded, strict=True)
    return [Factor(one(times(k, x))) for ((functions, x), _), k in pairs for one in functions]


def rescaled(
    terms: Sequence[Term], data: TrainingSet, y: np.ndarray, weights: np.ndarray
) -> list[Term]:
    """Fit the scales in some terms to a working response of the first rows, and round them."""
    factors = dict.fromkeys(factor for term in terms for factor in term)
    parts = {factor: found for factor in factors if (found := _scale_of(factor))}
    shared = list(dict.fromkeys(parts.values()))
    cells, roots = {n: own[: len(weights)] for n, own in data.cells.items()}, np.sqrt(weights)

    def at(scales: Sequence[float]) -> list[Term]:
        new = {}
        for factor, (scale, x) in parts.items():
            argument = times(float(scales[shared.index((scale, x))]), x)
            new[factor] = replace(factor, expression=factor.functions[0](argument))
        return [tuple(new.get(factor, factor) for factor in term) for term in terms]

    def residuals(scales: np.ndarray) -> np.ndarray:
        products = [math.prod(f.values(cells[f.column]) for f in term) for term in at(list(scales))]
        return _left_of(y * roots, np.array([np.ones(len(roots)), *products]) * roots)

    if not shared:
        return list(terms)
    return at(_rounded(residuals, _fitted(residuals, np.array([scale for scale, _ in shared]))))


def _scale_of(factor: Factor) -> tuple[float, Expression] | None:
    """Undo `times` in the argument of an exponential or a wave."""
    if not is_call(factor.expression, EXPONENTIAL, *WAVES):
        return None
    assert isinstance(factor.expression, Call)
    scale, (value,) = 1.0, factor.expression.arguments
    if isinstance(value, Call) and value.function == NEGATE:
        scale, (value,) = -1.0, value.arguments
    match value:
        case Call(function, (float(constant), inner)) if function == TIMES:
            return scale * constant, inner
    return scale, value


def _curves(functions: Sequence[Function], x: np.ndarray, scale: float) -> list[np.ndarray]:
    if functions[0] == EXPONENTIAL:
        return [np.exp(scale * x - (scale * x).max())]
    return [function.numpy(scale * x) for function in functions]


def _starts(functions: Sequence[Function], x: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Give the rates to try, or the strongest frequencies of a periodogram."""
    span = np.ptp(x)
    if functions[0] == EXPONENTIAL:
        return np.append(-_RATES, _RATES) / span
    cycles = min(len(np.unique(x)) / 2, _MOST_CYCLES)
    frequencies = 2 * np.pi * np.arange(1, cycles * _STEPS_IN_A_CYCLE) / _STEPS_IN_A_CYCLE / span
    power = (abs(np.exp(1j * frequencies[:, None] * (x - x[0])) @ residuals.T) ** 2).sum(axis=1)
    return frequencies[np.argsort(-power)[:_STEPS_IN_A_CYCLE]]


def _left_of(y: np.ndarray, design: np.ndarray) -> np.ndarray:
    design = design / (np.linalg.norm(design, axis=1, keepdims=True) + 1e-300)
    return y - np.linalg.lstsq(design.T, y.T)[0].T @ design


def _fitted(residuals: Callable[[np.ndarray], np.ndarray], start: np.ndarray) -> np.ndarray:
    from scipy.optimize import least_squares  # Slow to import, and scoring never needs it.

    # Each scale moves by a small factor. A far steeper one would single out one row.
    def in_logarithms(steps: np.ndarray) -> np.ndarray:
        return residuals(start * np.exp(steps)).ravel()

    found = least_squares(
        in_logarithms, np.zeros(len(start)), bounds=(-0.7, 0.7), gtol=None, max_nfev=60
    )
    return start * np.exp(found.x)


def _rounded(residuals: Callable[[np.ndarray], np.ndarray], scales: np.ndarray) -> list[float]:
    """Take for each scale the roundest number that fits about as well, with the others fixed."""
    left, found = residuals(scales), []
    for place, scale in enumerate(scales.tolist()):
        moved = scales * (1 + 1e-6 * (np.arange(len(scales)) == place))
        slope = np.linalg.norm(residuals(moved) - left) / 1e-6
        share = np.clip(_ERRORS * np.sqrt(np.mean(left**2)) / (slope + 1e-300), 1e-9, 0.5)
        low, high = abs(scale) * (1 - share), abs(scale) * (1 + share)
        found.append(
            math.copysign(1 if low <= 1 <= high else roundest(low, abs(scale), high), scale)
        )
    return found
