"""The measures of three or more classes: of the whole, and of each class against the rest."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_softmax, logsumexp

from ..tasks import Binary
from ._binary import BinaryMeasures, auc_interval, delong
from ._measures import Measures
from ._sample import Estimate, Sample

_OF_EACH_CLASS = ("auc", "calibration_intercept", "calibration_slope", "sensitivity", "ppv")


class MulticlassMeasures(Measures):
    titles: ClassVar = {
        "auc": "Mean AUC",
        "accuracy": "Accuracy",
        "brier": "Brier score",
        "log_loss": "Log loss",
    }

    def estimates(self, sample: Sample) -> dict[str, Estimate]:
        """The mean AUC is over the classes that these rows have."""
        truth = sample.y == np.arange(len(sample.scores))[:, None]
        logs = log_softmax(sample.scores, axis=0)
        parts = dict(zip(self.task.labels, against_the_rest(sample), strict=True))
        aucs, influences = zip(*(delong(p) for p in parts.values() if p.y.any()), strict=True)
        against_rest = BinaryMeasures(Binary(None, (False, True)))
        each = {label: against_rest.estimates(part) for label, part in parts.items()}
        return {
            "auc": auc_interval(sample, float(np.mean(aucs)), np.mean(influences, axis=0)),
            "accuracy": sample.share(sample.predicted == sample.y),
            "brier": sample.loss(*sample.mean(((np.exp(logs) - truth) ** 2).sum(axis=0)), most=2),
            "log_loss": sample.loss(*sample.mean(-(logs * truth).sum(axis=0))),
        } | {f"{name}[{label}]": each[label][name] for name in _OF_EACH_CLASS for label in each}

    def details(self, sample: Sample, figures: pd.Series) -> dict[str, pd.DataFrame]:
        labels = self.task.labels
        table = {
            BinaryMeasures.titles[name]: [figures[f"{name}[{label}]"] for label in labels]
            for name in _OF_EACH_CLASS
        }
        return {"Each class against the rest": pd.DataFrame(table, list(labels))}

    def columns(self, name: str, sample: Sample) -> dict[str, np.ndarray]:
        pairs = zip(self.task.labels, self.task.expected(sample.scores), strict=True)
        observed = self.task.decode(sample.y.astype(int))
        return {"observed": observed} | {f"{name}_{label}": values for label, values in pairs}


def against_the_rest(sample: Sample) -> list[Sample]:
    """Make a sample of two classes for each class, whose score is its log-odds."""
    return [
        replace(
            sample,
            classes=2,
            y=(sample.y == code).astype(float),
            scores=(own - logsumexp(np.delete(sample.scores, code, axis=0), axis=0))[None],
            predicted=sample.predicted == code,
        )
        for code, own in enumerate(sample.scores)
    ]
