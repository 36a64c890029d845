"""Counts, rates and amounts that may be 0, whose variance is in proportion to their mean."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..variables import Outcomes
from ._log_link import LogLink, first_fault


class Poisson(LogLink):
    """The fit is quasi-Poisson, so the target need not be whole. A weight is an exposure."""

    kind = family_name = baseline = "poisson"
    variance_power = 1
    takes_zero = weight_is_exposure = True
    description = "The target is a count, a rate or a positive amount."
    baseline_title = "Poisson regression"

    def outcomes(self, y: Any, sample_weight: Any, rows: int, groups: Any = None) -> Outcomes:
        """Take whole weights from 1 up as copies, as a bootstrap gives, if the target is whole too.

        Counts that were divided by such exposures would have fractions.
        """
        if sample_weight is not None:
            exposures = np.asarray(sample_weight, dtype=float).ravel()
            if (faulty := ~(exposures >= 0)).any():
                raise ValueError(
                    "With the family 'poisson' a weight is an exposure and must be 0 or more, but "
                    f"there is {first_fault(sample_weight, exposures, faulty)}."
                )
        given = super().outcomes(y, sample_weight, rows, groups)
        counts, weights = given.y[given.counted], given.weights[given.counted]
        if 1 in weights and (weights > 1).any() and not (np.append(counts, weights) % 1).any():
            return replace(given, copies=given.weights)
        return given

    def check_variety(self, y: np.ndarray, rows: str) -> None:
        if len(y) and not y.any():
            raise ValueError(f"The target is zero in every row of {rows}, so it has no logarithm.")
        super().check_variety(y, rows)

    def counts(self, rows: Outcomes) -> np.ndarray | None:
        counts = rows.y * rows.weights * rows.weight_unit
        whole = counts.round()
        return whole if whole.any() and abs(counts - whole).max() < 1e-3 else None
