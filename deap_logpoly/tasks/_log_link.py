"""The families whose prediction is the exponential of a polynomial: Poisson and gamma."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..export import quoted
from ..functions import EXP
from ..glm import Family, Fit, QuasiLikelihood
from ..model import CountErrors, Errors, Statistics, Unseen
from ..training import Rows, WeightKind
from ._regression import Regression


class LogLink(Regression):
    """Effects multiply, and predictions are positive. A family gives its `variance_power`."""

    takes_zero: ClassVar[bool] = False
    measure, measure_title = "d2", "Deviance explained"
    ratio, link, link_name, score_names = "rate_ratio", EXP, "log", ("z",)

    def encode(self, y: Any) -> np.ndarray:
        values = super().encode(y)
        if (faulty := values < 0 if self.takes_zero else values <= 0).any():
            needed = "target of 0 or more" if self.takes_zero else "positive target"
            raise ValueError(
                f"The family {self.family_name!r} needs a {needed}, but {self} has "
                f"{first_fault(y, values, faulty)}."
            )
        return values

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        observations, power = rows.observations, self.variance_power
        return QuasiLikelihood(rows.y, rows.weights, observations, power, solver=solver)

    def deviances(self, y: np.ndarray, means: np.ndarray | float) -> np.ndarray:
        losses = self.family(Rows(self, y, np.ones(len(y)))).losses
        return losses(np.log(np.maximum(means, 1e-300))).clip(min=0)

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        return self.expected(scores)

    def dispersion(self, rows: Rows, family: Family, fit: Fit, parameters: int) -> float | None:
        """It is for one unit of any exposure."""
        dispersion = family.dispersion(fit.scores, parameters) * rows.exposure_unit
        return dispersion if math.isfinite(dispersion) else None

    def effects(self, of_score: np.ndarray, of_mean: Callable[[], np.ndarray]) -> np.ndarray:
        return of_mean()

    def _measures_text(self, found: Statistics, terms: int) -> str:
        dispersion = "unknown" if found.dispersion is None else f"{found.dispersion:,.4g}"
        return (
            f"deviance explained {found.measures['d2']:.4f}, dispersion {dispersion}, which the "
            "intervals allow for"
        )

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """Keep a prediction within one per cent."""
        return 0.009

    @property
    def left_sides(self) -> tuple[str, ...]:
        return (f"ln({self.exponential})",)

    @property
    def exponential(self) -> str:
        return f"mean {quoted(self.subject)}"

    def score_title(self, index: int) -> str:
        return f"Logarithm of the predicted {self.subject}"


def first_fault(given: Any, values: np.ndarray, faulty: np.ndarray) -> str:
    """Name the first faulty value and its row: by its index if it has one, else from 0."""
    place = int(faulty.argmax())
    row = given.index[place] if isinstance(given, pd.Series | pd.DataFrame) else place
    return f"{values[place]:g} in row {row}"


class Poisson(LogLink):
    """The fit is quasi-Poisson, so the target need not be whole. A weight is an exposure."""

    kind = family_name = baseline = "poisson"
    variance_power = 1
    takes_zero, options = True, (*LogLink.options, "exposure")
    description = "The target is a count, a rate or a positive amount."
    baseline_title = "Poisson regression"

    def outcomes(
        self,
        X: Any,
        encoded: np.ndarray,
        sample_weight: Any = None,
        groups: Any = None,
        weights_are: Any = None,
    ) -> Rows:
        exposures = np.asarray([] if sample_weight is None else sample_weight, dtype=float).ravel()
        if (faulty := ~(exposures >= 0)).any():
            raise ValueError(
                "With the family 'poisson' a weight is an exposure and must be 0 or more, but "
                f"there is {first_fault(sample_weight, exposures, faulty)}."
            )
        return super().outcomes(X, encoded, sample_weight, groups, weights_are)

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


class Gamma(LogLink):
    """The dispersion is the square of the relative error."""

    kind = family_name = baseline = "gamma"
    variance_power = 2
    description = "The target is a positive amount."
    baseline_title = "gamma regression"
