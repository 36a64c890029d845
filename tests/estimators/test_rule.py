"""The rules for the signal and the prices, on made-up tables."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from deap_logpoly.estimators._rule import LEVEL, prices_against
from deap_logpoly.estimators._signal import gain_p_value, joined, linear_p_value


def test_without_trust_in_the_target_a_term_must_save_one_and_a_column_nothing():
    prices = prices_against(distance=1000, trust=0, rows=500, coefficients=1, chance=5)
    assert (prices.cost, prices.column) == (1, 0)


@given(st.floats(1e-6, 1e6), st.floats(0, 0.6), st.integers(30, 10**6), st.integers(1, 19))
def test_a_term_pays_if_it_covers_a_twentieth_of_the_distance_and_beats_the_noise(
    distance, trust, rows, count
):
    prices = prices_against(distance, trust, rows, count, chance=5)
    noise = trust**2 * (0.8 * count * np.log(rows) + 5)
    assert noise <= count * prices.cost + prices.column <= (0.05 * distance + noise) * (1 + 1e-12)


@given(st.floats(1e-6, 1e6), st.floats(0, 0.6), st.integers(30, 10**4))
def test_more_rows_never_make_a_term_cheaper(distance, trust, rows):
    few, many = (prices_against(distance, trust, n, 1, chance=5) for n in (rows, 100 * rows))
    assert many.cost >= few.cost * (1 - 1e-12)


def centred(values):
    return values - values.mean(axis=-1, keepdims=True)


def test_the_p_value_of_one_line_is_that_of_all_permutations():
    rng = np.random.default_rng(0)
    line = centred(rng.normal(size=8))
    residuals = centred(0.5 * line + rng.normal(size=8))
    permuted = np.array(list(itertools.permutations(residuals)))
    exact = np.mean(abs(permuted @ line) >= abs(line @ residuals) - 1e-12)
    assert 0.02 < exact < 0.5
    found = linear_p_value(line[None], residuals[None], np.ones(8), np.arange(8), seed=0)
    assert found == pytest.approx(exact, abs=0.04)


def p_values(draw, units, count=100):
    tables = (draw(np.random.default_rng(seed)) for seed in range(count))
    ones = np.ones(len(units))
    return np.array(
        [linear_p_value(centred(x), centred(y)[None], ones, units, 1) for x, y in tables]
    )


def test_noise_has_uniform_p_values_and_many_faint_effects_do_not():
    def draw(rng, slope=0.0):
        x = rng.normal(size=(10, 80))
        return x, slope * x.sum(axis=0) + rng.normal(size=80)

    noise = p_values(draw, np.arange(80))
    assert 0.07 <= np.mean(noise <= 0.15) <= 0.23
    assert np.mean(noise) == pytest.approx(0.5, abs=0.08)
    assert np.mean(p_values(lambda rng: draw(rng, 0.15), np.arange(80), 30) <= 0.15) > 0.7


def test_groups_are_not_taken_for_a_signal_and_do_not_hide_one():
    groups = np.arange(100) // 10

    def draw(rng, slope=0.0):
        x = rng.normal(size=(3, 10))[:, groups] + 0.5 * rng.normal(size=(3, 100))
        return x, slope * x[0] + rng.normal(size=10)[groups] + 0.5 * rng.normal(size=100)

    assert np.mean(p_values(draw, np.arange(100), 40) <= 0.15) > 0.7
    assert np.mean(p_values(draw, groups, 40) <= 0.15) < 0.3
    assert np.mean(p_values(lambda rng: draw(rng, 3), groups, 10) <= 0.15) > 0.8


def test_the_gain_is_tested_as_scipy_tests_the_means_of_units():
    gains = np.random.default_rng(0).normal(0.2, 1, 60)
    expected = ttest_1samp(gains.reshape(20, 3).mean(axis=1), 0, alternative="greater").pvalue
    assert gain_p_value(gains, np.ones(60), np.arange(60) // 3) == pytest.approx(expected)


def test_the_two_tests_together_spend_the_level():
    grid = (np.arange(1000) + 0.5) / 1000
    by_lines = np.mean([joined(p, 1) <= LEVEL for p in grid])
    by_gain = np.mean([joined(1, p) <= LEVEL for p in grid])
    assert by_lines + by_gain == pytest.approx(LEVEL)
    assert joined(1, 1) == 1
