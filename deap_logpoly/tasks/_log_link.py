"""What the families share whose prediction is the exponential of a polynomial."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..export import quoted
from ..functions import EXP
from ..glm import Family, Fit
from ..model import Statistics
from ..variables import Rows
from ._quasi_likelihood import QuasiLikelihood
from ._regression import Regression


class LogLink(Regression):
    """Effects multiply, and predictions are positive. A family gives its `variance_power`."""

    takes_zero: ClassVar[bool] = False
    measure, measure_title = "d2", "Deviance explained"
    ratio, link, score_names = "rate_ratio", EXP, ("z",)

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

    def advice(self, rows: Rows, design: np.ndarray) -> list[str]:
        return []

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
