"""The population stability index: how far the spread of a column, or of the score, has moved."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from ..model import Bins

_LARGE = 0.25
"""The customary mark of a large shift."""


class Spread(NamedTuple):
    """The shares of the rows in some bins, `now` and `before` in training."""

    now: np.ndarray
    before: np.ndarray

    @classmethod
    def of_numbers(
        cls, numbers: np.ndarray, weights: np.ndarray, bins: Bins, missing: float
    ) -> "Spread":
        """Sort numbers into the `bins` of training, and missing ones into one more."""
        places = np.where(np.isnan(numbers), len(bins.shares), np.searchsorted(bins.edges, numbers))
        now = np.bincount(places, weights, len(bins.shares) + 1) / (weights.sum() or 1)
        return cls(now, np.append(np.multiply(bins.shares, 1 - missing), missing))

    @classmethod
    def of_shares(cls, now: Sequence[float], before: Sequence[float]) -> "Spread":
        """Add a bin for all the rest."""
        return cls(*(np.append(shares, max(1 - sum(shares), 0)) for shares in (now, before)))

    def stability_index(self, size: float, training_size: float) -> float:
        """Add up the change of each share times that of its logarithm.

        An empty bin counts as half a row, or the logarithm would be infinite.
        """
        now, before = np.maximum(self.now, 0.5 / size), np.maximum(self.before, 0.5 / training_size)
        return float(abs(self.now - self.before) @ abs(np.log(now / before)))

    def p_value(self, size: float, training_size: float) -> float:
        """Test whether both samples have one distribution, by Pearson's chi-squared."""
        pooled = (size * self.now + training_size * self.before) / (size + training_size)
        used = pooled > 1e-9
        statistic = np.sum((self.now - self.before)[used] ** 2 / pooled[used])
        return float(chdtrc(max(used.sum() - 1, 1), statistic / (1 / size + 1 / training_size)))


def large_shifts(
    spreads: dict[str, Spread], size: float, training_size: float, false_alarms: float
) -> Iterator[tuple[str, float]]:
    """Name the spreads whose index is large and beyond chance, with that index."""
    for name, spread in spreads.items():
        index = spread.stability_index(size, training_size)
        if index > _LARGE and spread.p_value(size, training_size) < false_alarms / len(spreads):
            yield name, index
