"""How far a new row's outcome may lie from its prediction.

Both kinds of distribution scale the residuals of unseen rows so that they are alike at every
prediction, and keep their quantiles. That is normalised conformal prediction (Lei et al., 2018).
Outcomes and means are totals over a row's exposure, if it has one.
"""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field
from scipy.special import betainc, ndtr, ndtri, stdtrit

from ..training import in_order

_STORED_QUANTILES = 33
_BINS, _FEWEST_IN_A_BIN = (1, 2, 3, 5, 8), 25
_LEAST_DISPERSION = 1.001
"""At 1 the negative binomial is Poisson's distribution, which its parameters cannot express."""

Positive = Annotated[float, Field(gt=0)]


class Unseen(NamedTuple):
    """Outcomes, and the `means` that were predicted without them. So many `rows` of them differ.

    The spread is learnt along the `fitted` means. Those left out one by one would not do: among
    rows of equal inputs, they are in the order of the residuals.
    """

    y: np.ndarray
    means: np.ndarray
    fitted: np.ndarray
    weights: np.ndarray
    rows: int


@dataclass(frozen=True)
class Quantiles:
    """Quantiles of the residuals of so many `rows`, evenly spaced on the scale of Student's t.

    They reach from the least residual to the greatest. Beyond those they grow as t does.
    """

    values: Annotated[tuple[float, ...], Field(min_length=2)]
    rows: Annotated[int, Field(ge=2)]

    @classmethod
    def of(cls, residuals: np.ndarray, weights: np.ndarray, rows: int) -> Self:
        """Place rank k at k / (rows + 1), the chance that a new residual falls below it."""
        ascending, weights = in_order(residuals, weights)
        ranks = np.cumsum(weights) - weights / 2
        ranks = 1 + (rows - 1) * (ranks - ranks[0]) / (ranks[-1] - ranks[0])
        places = stdtrit(rows - 1, ranks / (rows + 1))
        grid = np.linspace(places[0], places[-1], _STORED_QUANTILES)
        return cls(tuple(np.interp(grid, places, ascending).round(4).tolist()), rows)

    def central(self, confidence: float) -> np.ndarray:
        """Give the two residuals between which this share of new ones will fall."""
        wanted, last = stdtrit(self.rows - 1, [(1 + confidence) / 2, self.rows / (self.rows + 1)])
        grid = np.linspace(-last, last, len(self.values))
        return np.interp([-wanted, wanted], grid, self.values) * max(1, wanted / last)


@dataclass(frozen=True)
class AmountErrors:
    """Errors of a number, on the scale of this `power` of it, where 0 means its logarithm.

    On that scale the mean size of a residual is `spreads` at the `knots`, and linear between them.
    """

    power: float
    knots: Annotated[tuple[float, ...], Field(min_length=1)]
    spreads: tuple[Positive, ...]
    quantiles: Quantiles
    kind: Literal["amount"] = "amount"

    def __post_init__(self) -> None:
        if len(self.knots) != len(self.spreads):
            raise ValueError("There must be one spread for each knot.")

    @classmethod
    def of(cls, unseen: Unseen, power: float) -> Self:
        """Let the spread follow the prediction as closely as Akaike's criterion allows."""
        y, means, fitted, weights, rows = unseen
        x, shares = _scaled(fitted, power), weights / weights.sum()
        residuals = _scaled(y, power) - _scaled(means, power)
        sizes = abs(residuals) + 1e-3 * (shares @ abs(residuals)) + 1e-300

        def criterion(curve: tuple[np.ndarray, np.ndarray]) -> float:
            spreads = np.interp(x, *curve)
            return rows * shares @ (sizes / spreads + np.log(spreads)) + len(curve[0])

        allowed = [bins for bins in _BINS if bins == 1 or bins * _FEWEST_IN_A_BIN <= rows]
        knots, spreads = min(_spread_curves(x, sizes, shares, allowed), key=criterion)
        quantiles = Quantiles.of(residuals / np.interp(x, knots, spreads), weights, rows)
        return cls(power, tuple(knots.tolist()), tuple(spreads.tolist()), quantiles)

    def interval(self, means: np.ndarray, confidence: float, *unsure: np.ndarray) -> np.ndarray:
        """Give the ends, with shape (2, rows), for means that are `unsure` between two bounds."""
        x, residuals = _scaled(means, self.power), self.quantiles.central(confidence)
        ends = x + residuals[:, None] * np.interp(x, self.knots, self.spreads)
        if self.power != 1:
            ends = np.maximum(ends, 0) ** (1 / self.power) if self.power else np.exp(ends)
        return _joined(means, ends, unsure, least=-np.inf if self.power == 1 else 0)


@dataclass(frozen=True)
class CountErrors:
    """A negative binomial whose variance is its mean times `dispersion` + `growth` * mean.

    The quantiles are those of its randomised quantile residuals (Dunn and Smyth, 1996), so they
    correct whatever that distribution gets wrong.
    """

    dispersion: Annotated[float, Field(gt=1)]
    growth: Annotated[float, Field(ge=0)]
    quantiles: Quantiles
    kind: Literal["count"] = "count"

    @classmethod
    def of(cls, unseen: Unseen) -> Self:
        """Regress the squared residuals on the mean and its square, by their rough precisions."""
        from scipy.optimize import nnls  # Slow to import, and scoring never needs it.

        y, means, _, weights, rows = unseen
        y, means = y.round(), means.clip(1e-100, 1e100)
        roots = np.sqrt(weights / means / (1 + means))
        excess = (y - means) ** 2 - _LEAST_DISPERSION * means
        (extra, growth), _ = nnls((roots * [means, means**2]).T, roots * excess)
        errors = cls(_LEAST_DISPERSION + float(extra), float(growth), Quantiles((0, 0), rows))
        below, up_to = errors._chance_below(np.array([y, y + 1]), means)
        chances = below + np.random.default_rng(0).random(len(y)) * (up_to - below)
        residuals = ndtri(chances.clip(1e-9, 1 - 1e-9))
        return replace(errors, quantiles=Quantiles.of(residuals, weights, rows))

    def interval(self, means: np.ndarray, confidence: float, *unsure: np.ndarray) -> np.ndarray:
        """Give whole ends. The upper tail takes what rounding leaves of the lower tail's chance."""
        from scipy.stats import nbinom  # Slow to import, and other models never need it.

        low, high = ndtr(self.quantiles.central(confidence)).clip(1e-12, 1 - 1e-12)
        bounded = means.clip(1e-100, 1e15)
        distribution = nbinom(*self._parameters(bounded))
        lower = distribution.ppf(low)
        upper = distribution.ppf(high - low + self._chance_below(lower, bounded))
        lower, upper = _joined(means, np.array([lower, upper]), unsure, least=0)
        return np.array([np.floor(lower), np.ceil(upper)])

    def _parameters(self, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        dispersions = self.dispersion + self.growth * means
        return means / (dispersions - 1), 1 / dispersions

    def _chance_below(self, counts: np.ndarray, means: np.ndarray) -> np.ndarray:
        size, chance = self._parameters(means)
        return np.where(counts > 0, betainc(size, np.maximum(counts, 1), chance), 0.0)


Errors = Annotated[AmountErrors | CountErrors, Field(discriminator="kind")]


def widened(errors: Errors, factor: float) -> Errors:
    """Multiply the residuals by a factor."""
    values = tuple(round(factor * value, 4) for value in errors.quantiles.values)
    return replace(errors, quantiles=replace(errors.quantiles, values=values))


def _joined(
    means: np.ndarray, ends: np.ndarray, unsure: tuple[np.ndarray, ...], least: float
) -> np.ndarray:
    """Let the ends hold the means, and add the distances to any further bounds as errors add."""
    ends = np.array([np.minimum(ends[0], means), np.maximum(ends[1], means)])
    if not unsure:
        return ends
    wider = means + np.array([[-1], [1]]) * np.hypot(ends - means, unsure - means)
    return np.where(unsure[0] == unsure[1], ends, wider.clip(min=least))


def _scaled(values: np.ndarray, power: float) -> np.ndarray:
    return values**power if power else np.log(values)


def _spread_curves(
    x: np.ndarray, sizes: np.ndarray, shares: np.ndarray, counts: list[int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Join the mean sizes in equal bins of `x`, and carry the outer lines on to its ends."""
    _, ranks = np.unique(x, return_inverse=True)
    tied = np.bincount(ranks, shares)
    places, curves = (tied.cumsum() - tied / 2)[ranks], []
    for count in counts:
        bins = (places * count).astype(int)
        totals = np.array([np.bincount(bins, shares * values) for values in (1, x, sizes)])
        weights, knots, spreads = totals[:, totals[0] > 0]
        knots, spreads = knots / weights, spreads / weights
        if len(knots) > 1:
            ends, outer = np.array([x.min(), x.max()]), [0, -1]
            slopes = np.diff(spreads)[outer] / np.maximum(np.diff(knots)[outer], math.ulp(0))
            last = np.maximum(spreads[outer] + slopes * (ends - knots[outer]), spreads[outer] / 4)
            knots[outer], spreads[outer] = ends, last
        curves.append((knots, spreads))
    return curves
