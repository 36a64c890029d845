"""A formula beside its baseline: in a cross-validation, or on one set of other rows."""

import html
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from ..model import Task, estimate_text, number_text
from ._measures import Estimate, Measures, ScoredRows

_SMALL_LEAD = 0.01
"""Up to this difference in AUC or R squared, two models are called about equal."""


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """How the search did on rows that it had not seen.

    Attributes
    ----------
    folds : DataFrame
        The task's measures and the ``terms``, for each ``fold`` and ``model``: ``polynomial``,
        and the baseline ``logistic``, ``linear``, ``poisson`` or ``gamma``. A threshold is set on
        a fold's training rows. If some fold's target does not vary, as with few claims, the folds
        have no R squared of their own. Each then gets its part in that of all held-out rows.
    difference : DataFrame
        For each measure, the polynomial less the baseline: the mean ``value`` over the folds, and
        the ``lower`` and ``upper`` ends of a 95% interval.
    predictions : DataFrame
        For each held-out ``row``: its ``event`` (0 or 1) or ``observed`` target, both models'
        probabilities or predictions, and its ``fold``.
    recurrence, column_recurrence : Series
        The share of folds whose chosen model has each term, and that uses each column.
    """

    folds: pd.DataFrame
    difference: pd.DataFrame
    predictions: pd.DataFrame
    recurrence: pd.Series
    column_recurrence: pd.Series
    measures: Measures
    samples: dict[str, ScoredRows]

    @property
    def task(self) -> Task:
        """What was predicted."""
        return self.measures.task

    def summary(self) -> pd.DataFrame:
        """Average over the folds, and give the standard deviation of the AUC or of R squared."""
        by_model = self.folds.drop(columns="fold").groupby("model", sort=False)
        table, measure = by_model.mean(), self.task.measure
        table.insert(1, f"{measure}_sd", by_model[measure].std())
        return table

    def verdict(self, judge: bool = True) -> str:
        """Say whether the polynomial is worth having or, without `judge`, only how it compares."""
        measure = self.task.measure
        return _verdict(self.task, self.summary()[measure], self.difference.loc[measure], judge)

    def __repr__(self) -> str:
        return f"{self.summary().round(3).to_string()}\n{textwrap.fill(self.verdict(), 100)}"

    def _repr_html_(self) -> str:
        return f"{self.summary().round(3).to_html()}<p>{html.escape(self.verdict())}</p>"


@dataclass(frozen=True, eq=False)
class BaselineResult:
    """How the baseline did on the rows of a validation. `difference` is the formula less it."""

    sample: ScoredRows
    value: float
    difference: Estimate
    finding: str
    verdict: str

    @classmethod
    def of(cls, measures: Measures, formula: ScoredRows, baseline: ScoredRows) -> "BaselineResult":
        """Pair the two models row by row, which for the AUC is DeLong's test."""
        own, own_influence = measures.performance(formula)
        value, influence = measures.performance(baseline)
        difference = formula.interval(own - value, own_influence - influence)
        text = partial(_verdict, measures.task, (own, value), difference)
        return cls(baseline, value, difference, text(judge=False), text())


def _verdict(
    task: Task, values: Iterable[float], difference: Iterable[float], judge: bool = True
) -> str:
    """Set the polynomial's value against the baseline's. To `judge`, a plain sentence leads."""
    own, baseline = values
    value, lower, upper = difference
    finding = "not clearly different from"
    if lower > 0 or upper < 0:
        finding = "better than" if lower > 0 else "worse than"
    if max(own, baseline) <= task.chance:
        opening = "Neither model beats a blind guess."
    elif lower > 0 and value > _SMALL_LEAD:
        opening = "The formula wins."
    elif upper < 0 and value < -_SMALL_LEAD:
        opening = "A linear model wins."
    elif max(abs(lower), abs(upper)) <= 3 * _SMALL_LEAD or lower > 0 or upper < 0:
        opening = "A linear model does about as well."
    else:
        opening = "These rows cannot tell whether a linear model does as well."
    figures = (
        f"The polynomial is {finding} {task.baseline_title} with a tuned penalty: "
        f"{task.measure.upper()} {number_text(own)} against {number_text(baseline)}, "
        f"a difference of {estimate_text(difference)}."
    )
    return f"{opening} {figures}" if judge else figures
