"""A number: a polynomial with least-squares coefficients (Hunter, eq. 1)."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..export import Rule, quoted
from ..expression import Label
from ..glm import Family, Gaussian
from ..model import Model, Record, Task, Verdict, coefficient_table, information_criteria
from ..variables import Outcomes, read_response


class Regression(Task):
    """The search minimises the mean squared error, and models report R squared."""

    kind = "regression"
    measure, chance, worst = "r2", 0.0, sys.float_info.max**0.5

    @classmethod
    def read(cls, y: Any, positive: Label | None = None) -> Regression:
        if positive is not None:
            raise ValueError("positive names one of two classes, and a regression has none.")
        return cls(**vars(read_response(y)))

    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
        return Gaussian.of(rows.y, rows.weights, solver)

    def judge(self, family: Family) -> Callable[[np.ndarray], Verdict]:
        return partial(_verdict, family)

    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        error = float(np.average((y - scores[0]) ** 2, weights=weights))
        variance = float(np.cov(y, aweights=weights, ddof=0))
        return {"r2": 1 - error / variance if variance else math.nan, "mse": error}

    def model(self, record: Record) -> RegressionPolynomial:
        return RegressionPolynomial(record)


def _verdict(family: Family, scores: np.ndarray) -> Verdict:
    return Verdict(float(family.weights @ family.losses(scores) / family.weights.sum()))


class RegressionPolynomial(Model):
    """A model of a number, with its preprocessing and statistics."""

    _task_type = Regression

    @property
    def training_error(self) -> float:
        """The mean squared error on the rows that gave the coefficients."""
        return self._record.statistics.measures["mse"]

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate coefficients, standard errors and Student's intervals."""
        freedom = self._record.statistics.rows - self.n_terms - 1
        return coefficient_table(self._record, confidence, freedom)

    def _rule(self) -> Rule:
        target = self._record.task.name or "y"
        return Rule(self._record.formula, target, (quoted(target),))

    def _outputs(self, scores: np.ndarray) -> list[np.ndarray]:
        return [scores[0]]

    def _fit_line(self) -> str:
        found, error = self._record.statistics, max(self.training_error, sys.float_info.min)
        deviance = found.rows * (math.log(2 * math.pi * error) + 1)
        return (
            f"Rows {found.rows:,.10g}, terms {self.n_terms}. On these rows: "
            f"R2 {found.measures['r2']:.4f}, RMSE {math.sqrt(error):.5g}, "
            f"{information_criteria(deviance, 1 + self.n_terms, found.rows)}."
        )
