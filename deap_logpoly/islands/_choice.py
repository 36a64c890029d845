"""What the held-out rows say: whether there is any signal, and how many terms it bears."""

import math

import numpy as np

from ..search import Candidate
from ._folds import PARTS
from ._records import IslandRecord

_MARGIN, _STRICT_MARGIN = 1.0, 1.5
"""By how many standard errors one model must beat another. A search picks up the chance effects of
the whole table, which show in every fold, so its word alone must pass the strict margin."""
_TERM_SHARE = 0.02
"""A further term must cut the loss by this share of what the average term so far has."""
_ROUNDING = 1e-12
"""Losses that differ by less than this share of the constant's differ only by rounding."""


class HeldOut:
    """The islands' results by number of terms, from 0. One more entry is the linear model's.

    Parameters
    ----------
    shortest, rows
        The number of required terms, and of searched rows.

    Attributes
    ----------
    losses
        The weighted mean over all held-out rows.
    shrunk_losses
        The same, with each size's scores shrunk by the factor that suits them best. Selected terms
        look stronger than they are, so a formula can rank rows well and still have a poor loss.
    scores
        The mean AUC of the islands, or else the share of the constant's loss that is explained.
    """

    def __init__(self, records: list[IslandRecord], shortest: int, rows: int) -> None:
        self.longest = max(len(record.formulas) for record in records) - 1
        self.linear, self._shortest, self._rows = self.longest + 1, shortest, rows
        weight = sum(record.weight for record in records)
        # A second round of folds holds out the same rows again, and so brings no new evidence.
        rounds = max(1, len(records) / PARTS)
        totals, from_shortest, from_linear, aucs = [], [], [], []
        for record in records:
            places = record.positions(self.longest)
            scale = rounds * (record.losses[0][0] / weight) ** 2
            totals.append(np.array(record.losses)[places])
            from_shortest.append(scale * np.array(record.variances_from_shortest)[places])
            from_linear.append(scale * np.array(record.variances_from_linear)[places])
            if None not in record.scores:
                aucs.append(np.array(record.scores)[places])
        means = np.sum(totals, axis=0) / weight
        best = np.arange(len(means)), means.argmin(axis=1)
        self.losses, self.shrunk_losses = means[:, 0], means[best]
        self.scores = np.mean(aucs, axis=0) if aucs else 1 - self.losses / self.losses[0]
        self._variances_from_shortest = np.sum(from_shortest, axis=0)[best]
        self._variances_from_linear = np.sum(from_linear, axis=0)

    def chosen_size(self) -> int:
        """Choose the number of terms: the best, if any size clearly beats the shortest formula."""
        sizes = np.arange(self._shortest, self.longest + 1)
        best = sizes[self.shrunk_losses[sizes].argmin()]
        # The linear model selects nothing, and so is an independent witness of a signal.
        margin = _MARGIN if self._beats_shortest(self.linear, _MARGIN) else _STRICT_MARGIN
        if not self._beats_shortest(best, margin):
            return self._shortest
        losses = self.shrunk_losses[sizes]
        bic_price = losses.min() * math.log(self._rows) / self._rows
        return self._shortest + _terms_worth_having(losses, bic_price, _ROUNDING * self.losses[0])

    def beats_linear(self, size: int) -> bool:
        """Tell whether a size clearly beats a linear model of all inputs."""
        gain = self.losses[self.linear] - self.losses[size]
        return self._is_clear(gain, self._variances_from_linear[size], _MARGIN)

    def _beats_shortest(self, model: int, margin: float) -> bool:
        gain = self.losses[self._shortest] - self.shrunk_losses[model]
        return self._is_clear(gain, self._variances_from_shortest[model], margin)

    def _is_clear(self, gain: float, variance: float, margin: float) -> bool:
        """Tell whether a gain exceeds so many standard errors."""
        return bool(gain > margin * math.sqrt(variance) + _ROUNDING * self.losses[0])


def without_idle_terms(fits: list[Candidate], size: int, rows: int) -> int:
    """Lower a size where the search on all rows needs fewer terms than the islands did.

    The first of the `fits` is the shortest formula.
    """
    shortest = len(fits[0].polynomial)
    deviances = [
        min(fit.deviance for fit in fits if len(fit.polynomial) <= terms)
        for terms in range(shortest, size + 1)
    ]
    return shortest + _terms_worth_having(np.array(deviances), math.log(rows), 0)


def _terms_worth_having(losses: np.ndarray, bic_price: float, rounding: float) -> int:
    """Count the further terms that pay, given the loss with none, with one, and so on.

    A term that earns the price of BIC always pays, however small it is beside the others.
    """
    mean_gains = (losses[0] - losses.min()) / np.arange(1, len(losses))
    prices = np.minimum(_TERM_SHARE * mean_gains, bic_price) + rounding
    return int(np.argmin(losses + np.cumsum([0, *prices])))
