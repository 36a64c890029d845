"""ROC curves, ROC dominance (Hunter, section 3.2) and decision thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

_MAX_REPEATED_ROWS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class ROCCurve:
    """The operating points of one score. A score at or above the threshold is positive.

    Attributes
    ----------
    auc
        The area under the curve; ties count half.
    true_negatives : ndarray
        The table of eq. 8: for each positive, best first, the negatives strictly below it.
        Whole-number weights count as repeated rows. Other weights give the weight of those
        negatives, at equally spaced sensitivities.
    """

    auc: float
    true_negatives: np.ndarray
    _table_sum: float
    _negatives: float
    # One entry for each positive row, best first.
    _thresholds: np.ndarray
    _hits: np.ndarray
    _below: np.ndarray
    _at_or_below: np.ndarray

    @classmethod
    def from_scores(
        cls, y: ArrayLike, scores: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> ROCCurve:
        """Rank rows by `scores`, where `y` is 1 for a positive and 0 for a negative.

        Pass logits if you have them: probabilities round to 0 or 1 and then tie.

        Examples
        --------
        >>> curve = lp.ROCCurve.from_scores([0, 0, 1, 1], [1, 3, 2, 4])
        >>> curve.auc, curve.threshold_for(sensitivity=1)
        (0.75, 2.0)
        """
        y, scores = np.asarray(y), np.asarray(scores, dtype=float)
        weights = np.ones(y.shape) if sample_weight is None else np.asarray(sample_weight, float)
        if y.ndim != 1 or not y.shape == scores.shape == weights.shape:
            raise ValueError(
                "y, scores and any weights must be one-dimensional and of one length; "
                f"their shapes are {y.shape}, {scores.shape} and {weights.shape}."
            )
        if not ((y == 0) | (y == 1)).all():
            raise ValueError("y must hold 0 and 1, or booleans.")
        if not np.isfinite(scores).all():
            raise ValueError("The scores hold NaN or infinite values.")
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("The weights must be finite and not negative.")
        return Ranker(y == 1, weights).curve(scores)

    def dominates(self, other: ROCCurve, tolerance: float = 0.0) -> bool:
        """Tell whether this curve is better than `other` along its whole length (eq. 9).

        With a `tolerance`, it may be worse at under that share of the sensitivity levels. Its
        table must have the greater sum in any case, which rules out cycles.
        """
        return self.covers(other, tolerance) and self._table_sum > other._table_sum

    def covers(self, other: ROCCurve, tolerance: float = 0.0) -> bool:
        """Tell whether this curve is below `other` nowhere, or at under `tolerance` of levels."""
        levels = len(self.true_negatives)
        if levels != len(other.true_negatives) or self._negatives != other._negatives:
            raise ValueError("Only curves from the same rows can be compared.")
        worse = np.count_nonzero(self.true_negatives < other.true_negatives)
        return bool(worse == 0 or worse / levels < tolerance)

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the false and true positive rates of the corners, from (0, 0) to (1, 1)."""
        ends = self._ends_of_ties()
        hits = self._hits[ends] / self._hits[-1]
        false = 1 - np.column_stack([self._at_or_below[ends], self._below[ends]]) / self._negatives
        true = np.column_stack([np.r_[0, hits[:-1]], hits])
        return np.r_[0, false.ravel(), 1], np.r_[0, true.ravel(), 1]

    def specificity_at(self, sensitivity: float) -> float:
        """Return the best specificity among thresholds that reach this sensitivity (eq. 8)."""
        flagged = np.count_nonzero(self._thresholds >= self.threshold_for(sensitivity=sensitivity))
        return float(self._below[flagged - 1] / self._negatives) if flagged else 1.0

    def threshold_for(
        self,
        *,
        sensitivity: float | None = None,
        specificity: float | None = None,
        costs: tuple[float, float] | None = None,
        rule: Literal["equal_error", "least_error"] | None = None,
        confidence: float | None = None,
    ) -> float:
        """Find the threshold, on the scale of the scores, that meets one goal.

        Parameters
        ----------
        sensitivity, specificity
            Reach at least this rate, and keep the other as high as possible.
        costs
            The costs of one false positive and one false negative. Minimise their total.
        rule
            ``"equal_error"`` brings the two rates closest; ``"least_error"`` is equal costs.
        confidence
            Reach the rate with its one-sided Clopper-Pearson bound at this level, such as 0.95.
            Without a margin, new rows miss the goal about half of the time.

        Returns
        -------
        float
            A positive row's score, or infinity if the goal is best met by flagging nothing.
        """
        check_goal(sensitivity, specificity, costs, rule, confidence)
        ends = self._ends_of_ties()
        thresholds = np.r_[np.inf, self._thresholds[ends]]
        hits, positives = np.r_[0, self._hits[ends]], self._hits[-1]
        cleared, negatives = np.r_[self._negatives, self._below[ends]], self._negatives
        if sensitivity is not None:
            best = _reaching(sensitivity, hits, positives, confidence, "positive")[0]
        elif specificity is not None:
            best = _reaching(specificity, cleared, negatives, confidence, "negative")[-1]
        elif rule == "equal_error":
            best = np.argmin(abs(hits / positives - cleared / negatives))
        else:
            false_alarm, miss = costs or (1, 1)
            best = np.argmin(false_alarm * (negatives - cleared) + miss * (positives - hits))
        return float(thresholds[best])

    def _ends_of_ties(self) -> np.ndarray:
        return np.r_[self._thresholds[1:] != self._thresholds[:-1], True]

    def __repr__(self) -> str:
        return f"<ROCCurve auc={self.auc:.4f}>"


class ClassCurves:
    """The curve of each class against the rest, compared as one. `auc` is their mean."""

    def __init__(self, curves: Sequence[ROCCurve]) -> None:
        self.curves = tuple(curves)
        self.auc = math.fsum(curve.auc for curve in curves) / len(curves)
        self._table_sum = math.fsum(curve._table_sum for curve in curves)

    @property
    def true_negatives(self) -> np.ndarray:
        """The classes' tables, one after the other."""
        return np.concatenate([curve.true_negatives for curve in self.curves])

    def dominates(self, other: ClassCurves, tolerance: float = 0.0) -> bool:
        """Tell whether each curve covers the other's, and the tables have the greater sum."""
        return self._table_sum > other._table_sum and self.covers(other, tolerance)

    def covers(self, other: ClassCurves, tolerance: float = 0.0) -> bool:
        """Tell whether the curve of each class covers the other's."""
        return all(a.covers(b, tolerance) for a, b in zip(self.curves, other.curves, strict=True))


class Ranker:
    """Draws the ROC curves of many scores on the same rows, without checking the scores."""

    def __init__(self, positive: np.ndarray, weights: np.ndarray) -> None:
        rows = np.flatnonzero(weights)
        whole = (weights == weights.round()).all()
        whole &= weights.sum() <= max(_MAX_REPEATED_ROWS, len(rows))
        if whole and weights.sum() > len(rows):
            rows = np.repeat(rows, weights[rows].astype(int))
        self._weights = None if whole else weights
        self._positives, self._negatives = rows[positive[rows]], rows[~positive[rows]]
        if not (self._positives.size and self._negatives.size):
            raise ValueError("An ROC curve needs both classes, but the rows hold only one class.")
        self._counts = np.arange(1, self._positives.size + 1)

    def curve(self, scores: np.ndarray) -> ROCCurve:
        """Return the curve of one finite score for each row."""
        positives, negatives = scores[self._positives], scores[self._negatives]
        if self._weights is not None:
            return self._weighted_curve(positives, negatives, self._weights)
        positives.sort()
        negatives.sort()
        below = negatives.searchsorted(positives, "left")[::-1].astype(np.int32)
        at_or_below = negatives.searchsorted(positives, "right")[::-1].astype(np.int32)
        table_sum = int(below.sum())
        auc = (table_sum + int(at_or_below.sum())) / (2 * positives.size * negatives.size)
        return ROCCurve(
            auc, below, table_sum, negatives.size, positives[::-1], self._counts, below, at_or_below
        )

    def _weighted_curve(
        self, positives: np.ndarray, negatives: np.ndarray, weights: np.ndarray
    ) -> ROCCurve:
        best_first, rising = np.argsort(-positives), np.argsort(negatives)
        positives, negatives = positives[best_first], negatives[rising]
        total = float(weights[self._negatives].sum())
        # Sums depend on their order in the last digits, and that must not decide dominance.
        shares = np.r_[0, weights[self._negatives][rising].cumsum()] / total
        passed = total * shares.round(10)
        below = passed[negatives.searchsorted(positives, "left")]
        at_or_below = passed[negatives.searchsorted(positives, "right")]
        gains = weights[self._positives][best_first]
        hits = gains.cumsum()
        table = below[hits.searchsorted(self._counts / len(hits) * hits[-1] * (1 - 1e-10))]
        auc = min(1.0, float(gains @ (below + at_or_below) / (2 * hits[-1] * total)))
        return ROCCurve(auc, table, float(table.sum()), total, positives, hits, below, at_or_below)


def check_goal(
    sensitivity: float | None = None,
    specificity: float | None = None,
    costs: tuple[float, float] | None = None,
    rule: str | None = None,
    confidence: float | None = None,
) -> None:
    """Raise `ValueError` unless these are valid arguments for `ROCCurve.threshold_for`."""
    if sum(goal is not None for goal in (sensitivity, specificity, costs, rule)) != 1:
        raise ValueError("Give exactly one of sensitivity, specificity, costs and rule.")
    for name, rate in (("sensitivity", sensitivity), ("specificity", specificity)):
        if rate is not None and not 0 <= rate <= 1:
            raise ValueError(f"{name} must be between 0 and 1, not {rate}.")
    if costs is not None and not (len(costs) == 2 and all(0 < cost < math.inf for cost in costs)):
        raise ValueError(f"costs must be two positive numbers, not {costs}.")
    if rule not in (None, "equal_error", "least_error"):
        raise ValueError(f"rule must be 'equal_error' or 'least_error', not {rule!r}.")
    if confidence is not None:
        if sensitivity is None and specificity is None:
            raise ValueError("confidence goes with a sensitivity or a specificity.")
        if not 0.5 <= confidence < 1:
            raise ValueError(f"confidence must be at least 0.5 and below 1, not {confidence}.")


def _reaching(
    goal: float, correct: np.ndarray, total: float, confidence: float | None, kind: str
) -> np.ndarray:
    """Index the operating points whose rate, or its lower bound, reaches the goal."""
    rates = correct / total
    if confidence is not None:
        rates = np.nan_to_num(betaincinv(correct, total - correct + 1, 1 - confidence))
    reaching = np.flatnonzero(rates >= goal - 1e-12)
    if not reaching.size:
        raise ValueError(
            f"{total:g} {kind} rows are too few to show a rate of {goal} with confidence "
            f"{confidence}; the most that they can show is {rates.max():.3f}."
        )
    return reaching
