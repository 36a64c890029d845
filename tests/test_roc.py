from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from deap_logpoly import ROCCurve


@st.composite
def scored_rows(draw):
    y = [0, 1, *draw(st.lists(st.integers(0, 1), max_size=20))]
    column = st.lists(st.integers(1, 6), min_size=len(y), max_size=len(y))
    return np.array(y), np.array(draw(column)), np.array(draw(column))


def rates(y, scores, threshold):
    return np.mean(scores[y == 1] >= threshold), np.mean(scores[y == 0] < threshold)


def equation_8(y, scores):
    return [
        max(
            ((scores < t) & (y == 0)).sum()
            for t in scores
            if ((scores >= t) & (y == 1)).sum() >= hits
        )
        for hits in range(1, y.sum() + 1)
    ]


@given(scored_rows())
def test_table_and_area_equal_their_definitions(rows):
    y, scores, _ = rows
    curve = ROCCurve.from_scores(y, scores)
    assert curve.true_negatives.tolist() == equation_8(y, scores)
    assert curve.auc == pytest.approx(roc_auc_score(y, scores))
    assert np.trapezoid(*reversed(curve.points())) == pytest.approx(curve.auc)


@given(scored_rows())
def test_strict_dominance_is_equation_9(rows):
    y, a, b = rows
    difference = np.subtract(equation_8(y, a), equation_8(y, b))
    expected = (difference >= 0).all() and (difference > 0).any()
    assert ROCCurve.from_scores(y, a).dominates(ROCCurve.from_scores(y, b)) == expected


@given(scored_rows())
def test_weights_count_as_repeated_rows(rows):
    y, scores, weights = rows
    repeated = ROCCurve.from_scores(y.repeat(weights), scores.repeat(weights))
    whole, fractional = (ROCCurve.from_scores(y, scores, weights * k) for k in (1, 0.37))
    assert whole.true_negatives.tolist() == repeated.true_negatives.tolist()
    assert fractional.auc == pytest.approx(roc_auc_score(y, scores, sample_weight=weights))
    assert fractional.specificity_at(0.55) == pytest.approx(repeated.specificity_at(0.55))


def test_ties_give_one_curve_in_every_row_order():
    rows = [(0, 1), (0, 2), (1, 2), (1, 3)]
    curves = [ROCCurve.from_scores(*zip(*order, strict=True)) for order in permutations(rows)]
    assert {(curve.auc, tuple(curve.true_negatives)) for curve in curves} == {(0.875, (2, 1))}


@pytest.mark.parametrize(
    ("y", "scores", "auc"),
    [
        ([0, 0, 1, 1], [7] * 4, 0.5),
        ([0, 0, 1, 1], [38, 39, 40, 41], 1),
        ([1, 1, 0, 0], [1, 2, 3, 4], 0),
    ],
)
def test_constant_saturated_and_reversed_scores(y, scores, auc):
    assert ROCCurve.from_scores(y, scores).auc == auc


@pytest.mark.parametrize(("worse", "dominates"), [(4, True), (5, False)])
def test_the_tolerance_is_a_strict_bound_on_the_share_of_levels(worse, dominates):
    y, negatives = np.repeat([0, 1], 100), np.arange(100)
    other = ROCCurve.from_scores(y, np.r_[negatives, [50.5] * 100])
    curve = ROCCurve.from_scores(y, np.r_[negatives, [80.5] * (100 - worse), [40.5] * worse])
    assert curve.dominates(other, tolerance=0.05) == dominates
    assert not curve.dominates(other)


def test_threshold_for_a_sensitivity():
    curve = ROCCurve.from_scores([0, 0, 1, 0, 1, 1], range(1, 7))
    assert curve.threshold_for(sensitivity=0.9) == 3
    assert curve.specificity_at(0.9) == pytest.approx(2 / 3)


@given(scored_rows(), st.sampled_from([0.3, 0.75, 1.0]))
def test_thresholds_are_the_best_by_brute_force(rows, goal):
    y, scores, _ = rows
    curve, options = ROCCurve.from_scores(y, scores), [*scores, np.inf]
    points = [rates(y, scores, threshold) for threshold in options]

    sensitivity, specificity = rates(y, scores, curve.threshold_for(specificity=goal))
    assert specificity >= goal
    assert sensitivity == max(s for s, q in points if q >= goal)

    def cost(threshold, false_alarm, miss):
        return (
            false_alarm * (scores[y == 0] >= threshold).sum()
            + miss * (scores[y == 1] < threshold).sum()
        )

    assert cost(curve.threshold_for(costs=(1, 3)), 1, 3) == min(cost(t, 1, 3) for t in options)
    assert cost(curve.threshold_for(rule="least_error"), 1, 1) == min(
        cost(t, 1, 1) for t in options
    )


def test_equal_error_rates():
    scores, y = np.r_[np.arange(100), np.arange(100) + 60], np.repeat([0, 1], 100)
    threshold = ROCCurve.from_scores(y, scores).threshold_for(rule="equal_error")
    assert rates(y, scores, threshold) == (0.8, 0.8)


def test_the_margin_is_the_clopper_pearson_bound():
    y, scores = np.tile([0, 1], 200), np.arange(400)
    threshold = ROCCurve.from_scores(y, scores).threshold_for(sensitivity=0.9, confidence=0.95)
    hits = (scores[y == 1] >= threshold).sum()
    lower = [binomtest(k, 200, alternative="greater").proportion_ci().low for k in (hits - 1, hits)]
    assert lower[0] < 0.9 <= lower[1]


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "exactly one"),
        ({"sensitivity": 90}, "between 0 and 1"),
        ({"costs": (0, 1)}, "positive"),
        ({"sensitivity": 0.9, "confidence": 0.95}, "too few"),
    ],
)
def test_impossible_goals_name_the_cause(goal, cause):
    with pytest.raises(ValueError, match=cause):
        ROCCurve.from_scores([0, 1], [0, 1]).threshold_for(**goal)


@pytest.mark.parametrize(
    ("y", "scores", "cause"),
    [
        ([1, 1], [0, 1], "one class"),
        ([0, 1], [0], "length"),
        ([0, 1], [0, np.nan], "NaN"),
        ([1, 2], [0, 1], "0 and 1"),
    ],
)
def test_bad_rows_name_the_cause(y, scores, cause):
    with pytest.raises(ValueError, match=cause):
        ROCCurve.from_scores(y, scores)
