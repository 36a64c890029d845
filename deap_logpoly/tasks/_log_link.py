"""What the families share whose prediction is the exponential of a polynomial."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..export import quoted
from ..expression import Score, apply
from ..glm import Family
from ..model import Statistics
from ..variables import Outcomes
from ._quasi_likelihood import QuasiLikelihood
from ._regression import Regression


class LogLink(Regression):
    """Effects multiply, and predictions are positive. A family gives its `variance_power`."""

    takes_zero: ClassVar[bool] = False
    measure, measure_title = "d2", "Deviance explained"
    ratio, log_link = "rate_ratio", True
    inverse_link, score_names = (apply("exp", Score()),), ("z",)

    def encode(self, y: Any) -> np.ndarray:
        values = super().encode(y)
        if (faulty := values < 0 if self.takes_zero else values <= 0).any():
            needed = "target of 0 or more" if self.takes_zero else "positive target"
            raise ValueError(
                f"The family {self.family_name!r} needs a {needed}, but {self} has "
                f"{first_fault(y, values, faulty)}."
            )
        return values

    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
        observations, power = self.observations(rows), self.variance_power
        return QuasiLikelihood(rows.y, rows.weights, observations, power, solver=solver)

    def deviances(self, y: np.ndarray, means: np.ndarray | float) -> np.ndarray:
        losses = self.family(Outcomes(y, np.ones(len(y)), 0)).losses
        return losses(np.log(np.maximum(means, 1e-300))).clip(min=0)

    def advice(self, rows: Outcomes, design: np.ndarray) -> list[str]:
        return []

    def fit_text(self, found: Statistics, terms: int) -> str:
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
        return (f"ln(mean {quoted(self.subject)})",)

    def score_title(self, index: int) -> str:
        return f"Logarithm of the predicted {self.subject}"


def first_fault(given: Any, values: np.ndarray, faulty: np.ndarray) -> str:
    """Name the first faulty value and its row: by its index if it has one, else from 0."""
    place = int(faulty.argmax())
    row = given.index[place] if isinstance(given, pd.Series | pd.DataFrame) else place
    return f"{values[place]:g} in row {row}"
