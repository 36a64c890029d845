"""Counts, rates and amounts that may be 0, whose variance is in proportion to their mean."""

from typing import Any

import numpy as np

from ..model import CountErrors, Errors, Unseen
from ..variables import Rows, WeightKind
from ._log_link import LogLink, first_fault


class Poisson(LogLink):
    """The fit is quasi-Poisson, so the target need not be whole. A weight is an exposure."""

    kind = family_name = baseline = "poisson"
    variance_power = 1
    takes_zero, options = True, (*LogLink.options, "exposure")
    description = "The target is a count, a rate or a positive amount."
    baseline_title = "Poisson regression"

    def rows(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Rows:
        exposures = np.asarray([] if sample_weight is None else sample_weight, dtype=float).ravel()
        if (faulty := ~(exposures >= 0)).any():
            raise ValueError(
                "With the family 'poisson' a weight is an exposure and must be 0 or more, but "
                f"there is {first_fault(sample_weight, exposures, faulty)}."
            )
        return super().rows(X, y, sample_weight, groups)

    def weight_kind(self, rows: Rows) -> WeightKind:
        """Take whole weights from 1 up as copies, as a bootstrap gives, if the target is whole too.

        Counts that were divided by such exposures would have fractions.
        """
        y, weights = rows.y[rows.counted], rows.weights[rows.counted]
        is_whole = not (np.append(y, weights) % 1).any()
        return "counts" if is_whole and 1 in weights and (weights > 1).any() else "exposures"

    def check_variety(self, y: np.ndarray, rows: str) -> None:
        if len(y) and not y.any():
            raise ValueError(f"The target is zero in every row of {rows}, so it has no logarithm.")
        super().check_variety(y, rows)

    def events(self, rows: Rows) -> np.ndarray | None:
        """Counts say more than the rows do if they are rare, or have exposures."""
        if (counts := _counts(rows)) is None:
            return None
        is_rare = counts.sum() < rows.observations.sum()
        return counts if is_rare or not np.allclose(rows.exposures, 1) else None

    def _errors(self, rows: Rows, unseen: Unseen) -> Errors:
        return super()._errors(rows, unseen) if _counts(rows) is None else CountErrors.of(unseen)


def _counts(rows: Rows) -> np.ndarray | None:
    """Multiply rates by their exposures, if that gives whole numbers."""
    counts = rows.y * rows.weights * rows.weight_unit
    whole = counts.round()
    return whole if whole.any() and abs(counts - whole).max() < 1e-3 else None
