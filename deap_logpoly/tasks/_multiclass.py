"""Three or more classes: one multinomial logit over one shared set of terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..export import quoted
from ..expression import Expression, Highest, Label, Score, apply
from ..glm import Family, Multinomial
from ..model import Model, Performance, Record, Task, information_criteria
from ..roc import ClassCurves, Ranker, ROCCurve
from ..variables import Outcomes, find_classes


class Multiclass(Task):
    """Each class is judged by its ROC curve against the rest."""

    kind = "multiclass"
    has_classes = score_per_class = True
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

    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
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

    @property
    def inverse_link(self) -> tuple[Expression, ...]:
        return tuple(apply("softmax", score) for score in self._scores)

    def decision(self, cutoff: float) -> Expression:
        return Highest(self.labels, self._scores)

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

    @property
    def _scores(self) -> tuple[Score, ...]:
        return tuple(map(Score, range(len(self.labels))))


def _performance(family: Any, rankers: list[Ranker], scores: np.ndarray) -> Performance:
    pairs = zip(rankers, family.probabilities(scores), strict=True)
    curves = ClassCurves([ranker.curve(probabilities) for ranker, probabilities in pairs])
    return Performance(curves.auc, curves)


class MultinomialPolynomial(Model):
    """A classifier of three or more classes. Each has a score, and the highest is predicted.

    A term's coefficients add up to zero over the classes.
    """

    _task_type = Multiclass

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.task.labels

    @property
    def training_auc(self) -> float:
        """The mean AUC of each class against the rest, on the rows that gave the coefficients."""
        return self.performance()

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the scores, with shape (rows, classes). Two of them differ by a log-odds."""
        return self._scores(X).T

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities, with shape (rows, classes)."""
        return self.task.expected(self._scores(X)).T

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate coefficients, standard errors and Wald intervals by class and term."""
        table = super().coefficient_table(confidence)
        labels = pd.Index(self.classes, name="class").repeat(1 + self.n_terms)
        return table.set_index([labels, table.index])

    def _decision_line(self, number: Callable[[float], str]) -> str:
        return "Predict the class with the highest score z."

    def _fit_line(self) -> str:
        found, parameters = self._record.statistics, (1 + self.n_terms) * (len(self.classes) - 1)
        return (
            f"Rows {found.rows:,.10g}, classes {len(self.classes)}, terms {self.n_terms}. On these "
            f"rows: mean AUC {self.training_auc:.4f}, deviance {found.deviance:.2f}, "
            f"{information_criteria(found.deviance, parameters, found.rows)}."
        )
