"""The result of cross-validating a search beside its baseline."""

import html
from dataclasses import dataclass

import pandas as pd

from ..model import Task
from ._measures import Measures
from ._sample import Sample
from ._wording import estimate_text


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """How the search did on rows that it had not seen.

    Attributes
    ----------
    folds : DataFrame
        The task's measures and the ``terms``, for each ``fold`` and ``model``: ``polynomial``,
        and the baseline ``logistic``, ``linear`` or ``poisson``. A threshold is set on a fold's
        training rows.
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
    samples: dict[str, Sample]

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

    def verdict(self) -> str:
        """Say whether the polynomial is worth having."""
        measure, baseline = self.task.measure, self.task.baseline_title
        _, lower, upper = difference = self.difference.loc[measure]
        finding = "not clearly different from"
        if lower > 0:
            finding = "better than"
        elif upper < 0:
            finding = "worse than"
        return (
            f"The polynomial is {finding} {baseline}: the difference in {measure.upper()}, with "
            f"its 95% interval, is {estimate_text(difference)}."
        )

    def __repr__(self) -> str:
        return f"{self.summary().round(3).to_string()}\n{self.verdict()}"

    def _repr_html_(self) -> str:
        return f"{self.summary().round(3).to_html()}<p>{html.escape(self.verdict())}</p>"
