"""Three or more classes: one multinomial logit over one shared set of terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from ..export import quoted
from ..expression import Label
from ..glm import Family, Multinomial
from ..model import EVENTS_PER_TERM, Model, Performance, Record, Statistics, Task
from ..roc import ClassCurves, Ranker, ROCCurve
from ..training import Rows, find_classes


class Multiclass(Task):
    """Each class is judged by its ROC curve against the rest."""

    kind = "multiclass"
    options = ("class_weight",)
    notes = (
        "A term's coefficients add up to zero. The difference of two is its effect on the "
        "log-odds between those two classes.",
    )

    @classmethod
    def read(cls, y: Any, positive: Label | None = None) -> Multiclass:
        target = find_classes(y)
        if len(target.labels) < 3:
            raise ValueError(f"The multiclass task needs three classes, but {target} has two.")
        if positive is not None:
            raise ValueError(
                f"positive names the event among two classes, but {target} has "
                f"{len(target.labels)}: {target.examples()}."
            )
        return cls(**vars(target))

    def family(self, rows: Rows, solver: str = "newton") -> Family:
        if solver != "newton":
            raise ValueError(f"Three or more classes need solver='newton', not {solver!r}.")
        return Multinomial(rows.y, rows.weights, len(self.labels))

    def scorer(self, family: Family) -> Callable[[np.ndarray], Performance]:
        rankers = [Ranker(family.y == code, family.weights) for code in range(len(self.labels))]
        return partial(_performance, family, rankers)

    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """Average the AUC over the classes that these rows have."""
        probabilities, present = self.expected(scores), np.unique(y[weights > 0]).astype(int)
        curves = [ROCCurve.from_scores(y == k, probabilities[k], weights) for k in present]
        return {"auc": ClassCurves(curves).auc}

    def model(self, record: Record) -> MultinomialPolynomial:
        return MultinomialPolynomial(record)

    def expected(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=0)

    def predict(self, scores: np.ndarray, cutoff: float = 0.0) -> np.ndarray:
        return scores.argmax(axis=0)

    @property
    def scored_labels(self) -> tuple[Label, ...]:
        return self.labels

    def intercept_shifts(self, class_weights: np.ndarray) -> np.ndarray:
        return np.log(class_weights) - np.log(class_weights).mean()

    @property
    def description(self) -> str:
        return f"The classes are {self.examples()}."

    @property
    def score_names(self) -> tuple[str, ...]:
        return tuple(f"z[{quoted(str(label))}]" for label in self.labels)

    @property
    def link_note(self) -> str:
        return f"P({quoted(self.subject)} = k) is exp(z[k]) over the sum of exp(z) for all classes"

    def score_title(self, index: int) -> str:
        return f"Score of {self.labels[index]}"

    def fit_text(self, found: Statistics, terms: int) -> str:
        parameters = (1 + terms) * (len(self.labels) - 1)
        return (
            f"Rows {found.rows:,.10g}, classes {len(self.labels)}, terms {terms}. On these "
            f"rows: mean AUC {found.measures['auc']:.4f}, deviance {found.deviance:.2f}"
            f"{found.criteria_text(found.deviance, parameters)}."
        )

    def decision_text(self, cutoff: float, reason: str, number: Callable[[float], str]) -> str:
        return "Predict the class with the highest score z."

    def scarcity(self, found: Statistics, terms: int) -> list[str]:
        counts = zip(self.labels, found.counts, strict=True)
        fewest = max(EVENTS_PER_TERM, 2 * terms)
        rare = ", ".join(f"{label!r} ({count:,.10g})" for label, count in counts if count < fewest)
        caution = (
            f"Rare classes have few rows for {terms} terms: {rare}. Their coefficients are "
            "unreliable; consider merging classes."
        )
        return [caution] if rare else []


def _performance(family: Any, rankers: list[Ranker], scores: np.ndarray) -> Performance:
    pairs = zip(rankers, family.probabilities(scores), strict=True)
    curves = ClassCurves([ranker.curve(probabilities) for ranker, probabilities in pairs])
    return Performance(curves.auc, curves)


class MultinomialPolynomial(Model):
    """A classifier of three or more classes. Each has a score, and the highest is predicted.

    A term's coefficients add up to zero over the classes.
    """

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self._record.task.labels

    @property
    def training_auc(self) -> float:
        """The mean AUC of each class against the rest, on the rows that gave the coefficients."""
        return self.performance()

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores, with shape (rows, classes). Two of them differ by a log-odds."""
        return self._scores(X).T

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities, with shape (rows, classes)."""
        return self._record.task.expected(self._scores(X)).T
