"""The measures of classes: of two, and of more as a whole and each against the rest."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, log_softmax, logsumexp

from ..glm import Binomial
from ..model import count_text
from ..tasks import Binary
from ._measures import Estimate, Measures, ScoredRows

_MAX_LOGIT = 30
"""No table could tell log-odds beyond this from a certainty, so they are clipped."""
_SLOPE_RIDGE = 1e-3
"""Keeps the calibration slope finite where the scores separate the classes."""
_AGAINST_THE_REST = Binary(None, (False, True))
_OF_EACH_CLASS = ("auc", "calibration_intercept", "calibration_slope", "sensitivity", "ppv")
_SHOWN_FOR_EACH_CLASS = {
    "auc": "AUC",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
}


class BinaryMeasures(Measures):
    titles: ClassVar = {
        "auc": "AUC",
        "brier": "Brier score",
        "calibration_intercept": "Calibration intercept",
        "calibration_slope": "Calibration slope",
        "sensitivity": "Sensitivity",
        "specificity": "Specificity",
        "ppv": "Positive predictive value",
        "npv": "Negative predictive value",
    }
    calibrated: ClassVar = {"": ("probabilities", "events")}
    in_folds = ("auc", "brier", "calibration_slope", "sensitivity", "specificity")
    by_level: ClassVar = {
        "calibration_slope": "slope",
        "sensitivity": "sens.",
        "specificity": "spec.",
    }

    def performance(self, sample: ScoredRows) -> tuple[float, np.ndarray]:
        return delong(sample)

    def totals(self, sample: ScoredRows) -> dict[str, float]:
        events, flagged = sample.y == 1, sample.predicted == 1
        return {
            "observed": sample.total(events),
            "expected": sample.total(self.task.expected(sample.scores)[0]),
            "true_positives": sample.total(events & flagged),
            "false_positives": sample.total(~events & flagged),
            "false_negatives": sample.total(events & ~flagged),
            "true_negatives": sample.total(~events & ~flagged),
        }

    def totals_table(self, counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
        table = counts.set_axis(["rows", "observed", "expected", "TP", "FP", "FN", "TN"], axis=1)
        return {"Events, and the true and false positives and negatives": table.map(count_text)}

    def estimates(self, sample: ScoredRows) -> dict[str, Estimate]:
        events, flagged = sample.y == 1, sample.predicted == 1
        return {
            "auc": auc_interval(sample, *delong(sample)),
            "brier": sample.loss(*sample.mean(self.losses(sample)[0]), most=1),
            "calibration_intercept": _calibration_intercept(sample),
            "calibration_slope": calibration_slope(sample),
            "sensitivity": sample.share(flagged, events),
            "specificity": sample.share(~flagged, ~events),
            "ppv": sample.share(events, flagged),
            "npv": sample.share(~events, ~flagged),
        }

    def columns(self, name: str, sample: ScoredRows) -> dict[str, np.ndarray]:
        return {"event": sample.y.astype(int), name: self.task.expected(sample.scores)[0]}

    def counts(self, sample: ScoredRows) -> str:
        return f"{super().counts(sample)}, {sample.cases(sample.y == 1):,} events"


def delong(sample: ScoredRows) -> tuple[float, np.ndarray]:
    """Return the AUC, and the rows' influence on it (DeLong, DeLong and Clarke-Pearson, 1988).

    A row's placement is the share of the other class that it is ranked rightly against.
    """
    events, ranks = sample.y == 1, np.unique(sample.scores[0], return_inverse=True)[1]

    def share_below(among: np.ndarray) -> np.ndarray:
        tied = np.bincount(ranks, sample.weights * among)
        return ((tied.cumsum() - tied / 2) / tied.sum())[ranks]

    auc, of_events = sample.mean(share_below(~events), events)
    return auc, of_events + sample.mean(1 - share_below(events), ~events)[1]


def auc_interval(sample: ScoredRows, auc: float, influence: np.ndarray) -> Estimate:
    """Give DeLong's interval, unless a perfect ranking would leave it no width.

    Each case of the rarest class then counts as one successful trial.
    """
    if sample.variance(influence) < 1e-24:
        return sample.wilson(auc, min(sample.size(sample.y == k) for k in np.unique(sample.y)))
    return Estimate(*np.clip(sample.interval(auc, influence), 0, 1))


def calibration_slope(sample: ScoredRows) -> Estimate:
    """Regress the events on their log-odds. Under separation the slope has no interval."""
    logits = sample.scores[0].clip(-_MAX_LOGIT, _MAX_LOGIT)
    if not (np.ptp(sample.y) and np.ptp(logits)):
        return Estimate()
    design = np.array([np.ones(len(logits)), logits])
    family = Binomial(sample.y, sample.weights * sample.cases() / sample.weights.sum())
    fit = family.fit(design, np.array([0, _SLOPE_RIDGE]))
    if family.diverging(design, fit.scores)[1]:
        return Estimate(fit.coefficients[1])
    return sample.interval(fit.coefficients[1], _influence(sample, design, fit.scores)[1])


def _calibration_intercept(sample: ScoredRows) -> Estimate:
    """Find what must be added to every log-odds for the expected events to equal the observed."""
    logits = sample.scores[0].clip(-_MAX_LOGIT, _MAX_LOGIT)
    if not np.ptp(sample.y):
        return Estimate()
    shift = brentq(
        lambda a: sample.weights @ (sample.y - expit(logits + a)), -4 * _MAX_LOGIT, 4 * _MAX_LOGIT
    )
    return sample.interval(shift, _influence(sample, np.ones((1, len(logits))), logits + shift)[0])


def _influence(sample: ScoredRows, design: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Give the rows' influence on logistic coefficients, with the shape of the `design`.

    For independent rows the likelihood gives the size of a residual, and so the usual errors.
    """
    variances = expit(logits) * expit(-logits)
    residuals = np.sqrt(variances) if sample.units is None else sample.y - expit(logits)
    return np.linalg.pinv(design * sample.weights * variances @ design.T) @ design * residuals


class MulticlassMeasures(Measures):
    titles: ClassVar = {
        "auc": "Mean AUC",
        "accuracy": "Accuracy",
        "brier": "Brier score",
        "log_loss": "Log loss",
    }
    totals_title = "Right predictions, observed and expected"

    def performance(self, sample: ScoredRows) -> tuple[float, np.ndarray]:
        """The mean AUC is over the classes that these rows have."""
        present = (part for part in against_the_rest(sample) if part.y.any())
        aucs, influences = zip(*map(delong, present), strict=True)
        return float(np.mean(aucs)), np.mean(influences, axis=0)

    def totals(self, sample: ScoredRows) -> dict[str, float]:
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

    def estimates(self, sample: ScoredRows) -> dict[str, Estimate]:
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

    def details(self, sample: ScoredRows, figures: pd.Series) -> dict[str, pd.DataFrame]:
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

    def columns(self, name: str, sample: ScoredRows) -> dict[str, np.ndarray]:
        pairs = zip(self.task.labels, self.task.expected(sample.scores), strict=True)
        observed = self.task.decode(sample.y.astype(int))
        return {"observed": observed} | {f"{name}_{label}": values for label, values in pairs}


def confusion(sample: ScoredRows) -> np.ndarray:
    """Add up the weights by observed class (in rows) and predicted class (in columns)."""
    table = np.zeros((sample.classes, sample.classes))
    np.add.at(table, (sample.y.astype(int), sample.predicted.astype(int)), sample.weights)
    return table


def against_the_rest(sample: ScoredRows) -> list[ScoredRows]:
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
