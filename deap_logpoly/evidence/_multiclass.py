"""The measures of three or more classes: of the whole, and of each class against the rest."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_softmax, logsumexp

from ..model import count_text
from ..tasks import Binary
from ._binary import BinaryMeasures, auc_interval, delong
from ._measures import Measures
from ._sample import Estimate, Sample

_AGAINST_THE_REST = Binary(None, (False, True))
_OF_EACH_CLASS = ("auc", "calibration_intercept", "calibration_slope", "sensitivity", "ppv")
_SHOWN_FOR_EACH_CLASS = {
    "auc": "AUC",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
}


class MulticlassMeasures(Measures):
    titles: ClassVar = {
        "auc": "Mean AUC",
        "accuracy": "Accuracy",
        "brier": "Brier score",
        "log_loss": "Log loss",
    }
    totals_title = "Right predictions, observed and expected"

    def performance(self, sample: Sample) -> tuple[float, np.ndarray]:
        """The mean AUC is over the classes that these rows have."""
        present = (part for part in against_the_rest(sample) if part.y.any())
        aucs, influences = zip(*map(delong, present), strict=True)
        return float(np.mean(aucs)), np.mean(influences, axis=0)

    def totals(self, sample: Sample) -> dict[str, float]:
        """Without a label, ``observed`` and ``expected`` count the right predictions."""
        labels, probabilities = self.task.labels, self.task.expected(sample.scores)
        totals = {
            "observed": sample.total(sample.predicted == sample.y),
            "expected": sample.total(probabilities.max(axis=0)),
        }
        for code, label in enumerate(labels):
            totals[f"observed[{label}]"] = sample.total(sample.y == code)
            totals[f"expected[{label}]"] = sample.total(probabilities[code])
        for (row, column), count in np.ndenumerate(confusion(sample)):
            totals[f"{labels[row]} as {labels[column]}"] = float(count)
        return totals

    @property
    def calibrated(self) -> dict[str, tuple[str, str]]:
        return {f"[{k}]": (f"probabilities of {k!r}", "such rows") for k in self.task.labels}

    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        truth = sample.y == np.arange(len(sample.scores))[:, None]
        logs = log_softmax(sample.scores, axis=0)
        parts = dict(zip(self.task.labels, against_the_rest(sample), strict=True))
        against_rest = BinaryMeasures(_AGAINST_THE_REST)
        each = {label: against_rest.estimates(part) for label, part in parts.items()}
        return {
            "auc": auc_interval(sample, *self.performance(sample)),
            "accuracy": sample.share(sample.predicted == sample.y),
            "brier": sample.loss(*sample.mean(self.losses(sample)[0]), most=2),
            "log_loss": sample.loss(*sample.mean(-(logs * truth).sum(axis=0))),
        } | {f"{name}[{label}]": each[label][name] for name in _OF_EACH_CLASS for label in each}

    def details(self, sample: Sample, figures: pd.Series) -> dict[str, pd.DataFrame]:
        labels = self.task.labels
        table = {
            heading: [figures[f"{name}[{label}]"] for label in labels]
            for name, heading in _SHOWN_FOR_EACH_CLASS.items()
        }
        counts = pd.DataFrame(confusion(sample), labels, [f"as {label}" for label in labels])
        counts.insert(0, "observed", counts.sum(axis="columns"))
        counts.insert(1, "expected", self.task.expected(sample.scores) @ sample.weights)
        return {
            "The rows of each class, and what they were predicted as": counts.map(count_text),
            "Each class against the rest": pd.DataFrame(table, list(labels)),
        }

    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        pairs = zip(self.task.labels, self.task.expected(sample.scores), strict=True)
        observed = self.task.decode(sample.y.astype(int))
        return {"observed": observed} | {f"{name}_{label}": values for label, values in pairs}


def confusion(sample: Sample) -> np.ndarray:
    """Add up the weights by observed class (in rows) and predicted class (in columns)."""
    table = np.zeros((sample.classes, sample.classes))
    np.add.at(table, (sample.y.astype(int), sample.predicted.astype(int)), sample.weights)
    return table


def against_the_rest(sample: Sample) -> list[Sample]:
    """Make a sample of two classes for each class, whose score is its log-odds."""
    return [
        replace(
            sample,
            target=_AGAINST_THE_REST,
            y=(sample.y == code).astype(float),
            scores=(own - logsumexp(np.delete(sample.scores, code, axis=0), axis=0))[None],
            predicted=sample.predicted == code,
        )
        for code, own in enumerate(sample.scores)
    ]
