"""What the held-out rows say: whether there is any signal, and how many terms it bears."""

import math

import numpy as np

from ._folds import PARTS
from ._records import IslandRecord

_SIGNAL_MARGIN = 0.5
"""By how many standard errors the best size must beat the shortest formula."""
_SIZE_MARGIN = 0.25
"""Within how many standard errors of the best size a shorter formula is preferred."""
_ROUNDING = 1e-12
"""Losses that differ by less than this share of the constant's differ only by rounding."""


class HeldOut:
    """The islands' results by number of terms, from 0. One more entry is the linear model's.

    Attributes
    ----------
    losses
        The weighted mean over all held-out rows.
    scores
        The mean AUC of the islands, or else the share of the constant's loss that is explained.
    """

    def __init__(self, records: list[IslandRecord]) -> None:
        self.longest = max(len(record.formulas) for record in records) - 1
        self.linear = self.longest + 1
        weight = sum(record.weight for record in records)
        totals, products, aucs = [], [], []
        for record in records:
            places = record.positions(self.longest)
            totals.append(np.take(record.losses, places))
            scale = (record.losses[0] / weight) ** 2
            products.append(scale * np.array(record.products)[np.ix_(places, places)])
            if None not in record.scores:
                aucs.append(np.take(np.array(record.scores), places))
        self.losses = np.sum(totals, axis=0) / weight
        self.scores = np.mean(aucs, axis=0) if aucs else 1 - self.losses / self.losses[0]
        # A second round of folds holds out the same rows again, and so brings no new evidence.
        self._covariance = np.sum(products, axis=0) * max(1, len(records) / PARTS)

    def chosen_size(self, shortest: int) -> int:
        """Choose the number of terms. `shortest` is that of the required terms alone."""
        best = shortest + int(np.argmin(self.losses[shortest : self.longest + 1]))
        if not self.is_worse(shortest, best, _SIGNAL_MARGIN):
            return shortest
        return next(
            k for k in range(shortest, best + 1) if not self.is_worse(k, best, _SIZE_MARGIN)
        )

    def is_worse(self, model: int, rival: int, margin: float) -> bool:
        """Tell whether a model's loss exceeds its rival's by so many standard errors."""
        covariance = self._covariance
        variance = (
            covariance[model, model] + covariance[rival, rival] - 2 * covariance[model, rival]
        )
        allowance = margin * math.sqrt(max(variance, 0)) + _ROUNDING * self.losses[0]
        return bool(self.losses[model] - self.losses[rival] > allowance)
