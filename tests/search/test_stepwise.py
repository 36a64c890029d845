"""Sequences of swaps, against real fits and brute force."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.factors import TRANSFORM_COST
from deap_logpoly.tasks import regression_task

from ..tables import PLAIN, problem_of


def problem_with_three_true_columns(seed, **constraints):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 7)) + 0.5 * rng.normal(size=(200, 1))
    y = X[:, :3] @ [3, -2, 1] + rng.normal(size=200)
    lines = lp.Settings(max_degree=1, ridge=0, **PLAIN, **constraints)
    return problem_of(X, y, regression_task(y, "gaussian"), lines)


def lines(*columns):
    return lp.Polynomial((column,) for column in columns)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_one_sequence_replaces_three_idle_columns_by_the_best_three(seed):
    problem = problem_with_three_true_columns(seed)
    fits = [problem.fitter(lines(*columns)) for columns in combinations(range(7), 3)]
    best = min(fits, key=lambda fit: fit.criterion)
    same_size, longer, shorter = problem.ranker.moves(problem.fitter(lines(4, 5, 6))).sequences
    assert same_size.polynomial == best.polynomial
    assert shorter.polynomial < best.polynomial < longer.polynomial
    for move in (same_size, longer, shorter):
        assert move.criterion == pytest.approx(problem.fitter(move.polynomial).criterion, abs=0.05)


def test_the_best_formula_of_its_size_has_no_sequence():
    problem = problem_with_three_true_columns(0)
    assert problem.ranker.moves(problem.fitter(lines(0, 1, 2))).sequences == []


def test_a_sequence_keeps_required_terms_and_signs():
    problem = problem_with_three_true_columns(0, required_terms=[6], monotone={1: 1})
    same_size, *_ = problem.ranker.moves(problem.fitter(lines(4, 5, 6))).sequences
    assert same_size.polynomial == lines(0, 2, 6)


@pytest.mark.parametrize("seed", range(3))
def test_the_forecasts_of_moves_among_forms_are_those_of_real_fits(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 9, size=(600, 3))
    y = np.log(X[:, 0]) + abs(X[:, 1] - 4.3) + 0.1 * X[:, 0] * X[:, 2] + rng.normal(size=600)
    problem = problem_of(X, y, regression_task(y, "gaussian"), lp.Settings(bends=True, ridge=0))
    parent = lines(0, 1)
    for _ in range(3):
        moves = problem.ranker.moves(problem.fitter(parent))
        for move in (move for kind in moves for move in kind):
            real = problem.fitter(move.polynomial).criterion
            # A forgotten price would be at least TRANSFORM_COST times that of a form.
            least_price = TRANSFORM_COST * problem.criterion.prices.cost / 2
            assert move.criterion == pytest.approx(real, abs=least_price / 4)
        parent = moves.additions[0].polynomial
