"""Two classes: a logistic function of a polynomial (Hunter, eq. 2)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..export import event_text, quoted
from ..expression import Label
from ..functions import LOGISTIC
from ..glm import Binomial, Family
from ..model import Model, Performance, Record, Statistics, Task, are_training_rows, interval_table
from ..roc import Ranker, ROCCurve
from ..training import Rows, read_classes


class Binary(Task):
    """The second label is the event."""

    kind = "binary"
    options = ("event", "class_weight", "monotone", "interval")
    ratio = "odds_ratio"
    link, score_names = LOGISTIC, ("z",)

    @classmethod
    def read(cls, y: Any, positive: Label | None = None) -> Binary:
        return cls(**vars(read_classes(y, positive)))

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        return Binomial(rows.y, rows.weights, solver=solver)

    def scorer(self, family: Family) -> Callable[[np.ndarray], Performance]:
        classes = np.array([family.y, 1 - family.y]) * family.weights
        shares = classes / classes.sum(axis=1, keepdims=True)
        return partial(_performance, Ranker(family.y == 1, family.weights), shares)

    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        return {"auc": ROCCurve.from_scores(y, scores[0], weights).auc}

    def model(self, record: Record) -> LogisticPolynomial:
        return LogisticPolynomial(record)

    def predict(self, scores: np.ndarray, cutoff: float = 0.0) -> np.ndarray:
        return (scores[0] >= cutoff).astype(int)

    @property
    def description(self) -> str:
        return f"The event is {self.labels[1]!r}, not {self.labels[0]!r}."

    @property
    def left_sides(self) -> tuple[str, ...]:
        return (f"logit P({event_text(self.subject, self.labels[1])})",)

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """A probability moves by at most a quarter as much as its log-odds."""
        return 0.036

    def score_title(self, index: int) -> str:
        return f"Log-odds of {self.labels[1]}"

    def fit_text(self, found: Statistics, terms: int) -> str:
        return (
            f"Rows {found.rows:,.10g}, events {found.counts[1]:,.10g}, terms {terms}. "
            f"On these rows: AUC {found.measures['auc']:.4f}, deviance {found.deviance:.2f}"
            f"{found.criteria_text(found.deviance, 1 + terms)}."
        )

    def decision_text(self, cutoff: float, reason: str, number: Callable[[float], str]) -> str:
        other, event = (quoted(str(label)) for label in self.labels)
        return (
            f"Threshold: predict {event} if P >= {LOGISTIC.numpy(cutoff):.6g} "
            f"(z >= {number(cutoff)}), else {other}; {reason}."
        )

    def _fewest(self, found: Statistics) -> tuple[float, str]:
        return min((found.counts[1], "events"), (found.counts[0], "non-events"))


def _performance(ranker: Ranker, shares: np.ndarray, scores: np.ndarray) -> Performance:
    roc, (hits, false_alarms) = ranker.curve(scores), shares.dot(scores >= 0).tolist()
    return Performance(roc.auc, roc, (hits, 1 - false_alarms))


class LogisticPolynomial(Model):
    """A classifier of two classes, with its preprocessing, statistics and threshold.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> model = lp.LogisticPolynomialClassifier(max_terms=3, random_state=0).fit(X, y).model_
    >>> model.event, model.predict_proba(X).shape
    ('good = 1', (351, 2))
    """

    @property
    def classes(self) -> tuple[Label, Label]:
        """The other class and the event, in the order of `predict_proba`'s columns."""
        other, event = self._record.task.labels
        return other, event

    @property
    def event(self) -> str:
        """The event in words, such as ``Status = bad``."""
        return event_text(self._record.task.subject, self.classes[1])

    @property
    def threshold(self) -> float:
        """The probability from which `predict` gives the event."""
        return float(LOGISTIC.numpy(self._record.cutoff))

    @property
    def training_auc(self) -> float:
        """The AUC on the rows that gave the coefficients, which is optimistic."""
        return self.performance()

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of the event."""
        return self._scores(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of the other class and of the event, with shape (rows, 2)."""
        scores = self._scores(X)
        # Subtracting from 1 would round a small probability of the other class to 0.
        return LOGISTIC.numpy(np.vstack([-scores, scores])).T

    def predict_interval(self, X: Any, *, confidence: float = 0.9) -> pd.DataFrame:
        """Give each row's probability of the event, with the range in which its true risk lies.

        The range allows for the search, for the columns that the formula lacks, and for blank
        cells. It is NaN in a row that has a term without a standard error.

        Parameters
        ----------
        X
            The new rows.
        confidence
            The share of rows whose true risk the intervals should hold.

        Returns
        -------
        DataFrame
            ``prediction``, ``lower`` and ``upper``.
        """
        self._scores(X)  # Values that are out of range get their warning.
        return interval_table(self._record, X, confidence)

    def roc(self, X: Any, y: Any, sample_weight: Any = None) -> ROCCurve:
        """Return the ROC curve of the log-odds on some rows. Rows without a class do not count."""
        scores, rows = self._scored(X, y, sample_weight)
        return ROCCurve.from_scores(rows.y, scores[0], rows.weights)

    def with_threshold(
        self, X: Any, y: Any, sample_weight: Any = None, **goal: Any
    ) -> LogisticPolynomial:
        """Return a copy whose threshold meets a goal on these rows.

        Parameters
        ----------
        X, y, sample_weight
            The rows. If they are the search's own and the goal has a ``confidence``, each class's
            scores first lose what the search's held-out rows showed them to have gained.
        **goal
            As for `ROCCurve.threshold_for`, such as ``sensitivity=0.9``.
        """
        record, (logits,) = self._record, self._record.formula.scores(X)
        given = record.task.outcomes(X, record.task.encode(y), sample_weight)
        optimism = record.resampling.optimism if record.resampling else ()
        is_bound = goal.get("confidence") is not None and record.statistics.searched
        if optimism and is_bound and are_training_rows(record, given):
            logits -= np.take(optimism[min(self.n_terms, len(optimism) - 1)], given.y == 1)
        rows = given.used()
        curve = ROCCurve.from_scores(rows.y, logits[given.counted], rows.weights)
        lowest_flagged = curve.threshold_for(**goal)
        # Halfway between two rows, rounding in a printed or exported formula moves neither.
        above = min(lowest_flagged, logits.max() + 1)
        below = logits[logits < above].max(initial=above - 1)
        wanted = ", ".join(f"{name} {value}" for name, value in goal.items() if value is not None)
        cutoff = max(float((above + below) / 2), np.nextafter(below, np.inf).item())
        return type(self)(replace(self._record, cutoff=cutoff, cutoff_reason=f"set for {wanted}"))
