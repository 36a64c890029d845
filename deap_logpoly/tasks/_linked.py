"""A number whose logarithm, inverse or square is the polynomial. Many laws are short there."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..export import quoted
from ..expression import Function
from ..functions import INVERSE_LINKS, floor_under
from ..glm import Family, LinkedGaussian, QuasiLikelihood
from ..training import Rows
from ._regression import Regression

LINKS = {"identity": 1, "log": 0, "inverse": -1, "square": 2, "inverse_square": -2}
"""The power of the mean that each link takes, where 0 means the logarithm."""


@dataclass(frozen=True)
class Linked(Regression):
    """Least squares on the target's own scale. The score is on the `scale` of a link."""

    scale: Literal["log", "inverse", "square", "inverse_square"] = "log"

    kind, score_names = "linked regression", ("z",)

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        if solver != "newton":
            raise ValueError(f"The link {self.scale!r} needs solver='newton', not {solver!r}.")
        if not np.average(rows.y, weights=rows.weights) > 0:
            raise ValueError(f"The link {self.scale!r} needs a positive target, unlike {self}.")
        return LinkedGaussian.linked(rows.y, rows.weights, LINKS[self.scale])

    @property
    def link(self) -> Function:
        return INVERSE_LINKS[self.scale]

    @property
    def link_name(self) -> str:
        return self.scale

    @property
    def direction(self) -> int:
        return -1 if LINKS[self.scale] < 0 else 1

    @property
    def least_score(self) -> float:
        power = LINKS[self.scale]
        return -math.inf if not power else 0.0 if power > 0 else math.ulp(0)

    def floor(self, rows: Rows, scores: np.ndarray) -> float:
        """A pole is guarded as a divisor is, far under the score of the greatest target."""
        power = LINKS[self.scale]
        return floor_under(float(rows.y.max()) ** power) if power < 0 else self.least_score

    def expected(self, scores: np.ndarray) -> np.ndarray:
        # The end of an interval may lie where a formula's floor keeps no score.
        return super().expected(
            np.maximum(scores, 1e-100 if self.direction < 0 else self.least_score)
        )

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        power = LINKS[self.scale]
        means = self.expected(scores)
        return np.where(means > 0, means, np.inf if power > 1 else 0) ** (1 - power) / (power or 1)

    def effects(self, of_score: np.ndarray, of_mean: Callable[[], np.ndarray]) -> np.ndarray:
        return of_mean()

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """Allow a small share of what the typical error would be on the score's scale."""
        share = max(0.02 * math.sqrt(max(1 - measures["r2"], 0)), 1e-5)
        return min(share * spread, 0.009) if self.scale == "log" else share * spread

    @property
    def left_sides(self) -> tuple[str, ...]:
        return (quoted(self.subject),)

    @property
    def wrapper(self) -> str:
        return self.link.printed(["{}"], "text")

    @property
    def exponential(self) -> str | None:
        return quoted(self.subject) if self.scale == "log" else None

    def effect_title(self, index: int) -> str:
        return super().score_title(index)

    def score_title(self, index: int) -> str:
        name = "Logarithm" if self.scale == "log" else self.scale.replace("_", " ").capitalize()
        return f"{name} of the predicted {self.subject}"


class Relative(Linked):
    """The log link, for a target whose errors grow with it. The fit is the gamma family's."""

    kind, variance_power = "relative regression", 2
    notes = ("The errors grow with the target, so the fit has weighed each by its relative size.",)

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        if not self.takes(rows.y):
            raise ValueError(f"This model's errors grow with {self}, which must be positive.")
        power = self.variance_power
        return QuasiLikelihood(rows.y, rows.weights, rows.observations, power, solver=solver)

    @classmethod
    def takes(cls, y: np.ndarray) -> bool:
        """Whether the family's deviance is defined for this target."""
        return bool(y.min() > 0)


class Counted(Relative):
    """The same for a target with zeros, such as counts. The fit is the Poisson family's."""

    kind, variance_power = "counted regression", 1
    notes = ("The errors grow with the target, so the fit has weighed them as those of counts.",)

    @classmethod
    def takes(cls, y: np.ndarray) -> bool:
        return bool(y.min() >= 0 and y.any())
