"""The forms in which a search is offered a number."""

import math

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.expression import IsCode, Number
from deap_logpoly.functions import fences

from ..tables import kind_of, loans

ROWS = 2000
EVEN = np.linspace(0, 1, ROWS)


def toolbox_of(x, y=None, **settings):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": x, "other": rng.normal(size=len(x))})
    y = rng.normal(size=len(x)) if y is None else y
    return lp.make_regression_toolbox(X, y, lp.Settings(**{"bends": True} | settings))


def forms(x, **options):
    """Give the terminals of a column by their names, in the toolbox's order."""
    toolbox = toolbox_of(x, **options)
    named = zip(toolbox.names, toolbox.problem.data.terminals, strict=True)
    return {name: factor for name, factor in named if factor.column == "x"}


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (1 + 99 * EVEN, ["ln(x)"]),
        (60 * EVEN, ["ln(x + 10)"]),
        (np.maximum(1200 * EVEN - 600, 0), ["ln(x + 100)"]),
        (0.6 * EVEN, ["ln(x + 0.1)"]),
        (50 + 10 * EVEN, []),
        (np.sinh(20 * EVEN - 10), ["asinh(x/100)"]),
        (20 * EVEN - 5, []),
    ],
    ids=[
        "positive",
        "a zero",
        "many zeros",
        "small",
        "narrow",
        "long tails",
        "negative",
    ],
)
def test_a_column_has_at_most_one_logarithm_whose_offset_is_a_power_of_ten(x, expected):
    assert [name for name in forms(x) if "ln(" in name or "asinh" in name] == expected


def test_a_bare_toolbox_logs_a_skewed_column_whatever_the_target():
    x = np.random.default_rng(1).lognormal(size=ROWS)
    (for_a_line,), (for_a_curve,) = (forms(x, y=y, bends=False) for y in (2 * x, np.log(x)))
    assert for_a_line == for_a_curve
    assert for_a_line.startswith("(ln(")


def test_a_logarithm_is_proposed_alone_but_allowed_in_a_product():
    toolbox = toolbox_of(1 + 99 * EVEN)
    grammar, logarithm = toolbox.problem.grammar, toolbox.names.index("ln(x)")
    assert grammar.offers((logarithm,))
    assert grammar.offers((0, 1))
    assert grammar.allows((1, logarithm))
    assert not grammar.offers((1, logarithm))


def test_a_few_round_knots_are_free_and_the_finer_ones_have_a_surcharge():
    offered = forms(18 + 62 * EVEN)
    rising = {n: factor for n, factor in offered.items() if n.startswith("max(x - ")}
    knots = {float(n[len("max(x - ") : -len(", 0)")]): f.surcharge for n, f in rising.items()}
    free = [knot for knot, surcharge in knots.items() if not surcharge]
    assert 2 <= len(free) < len(knots) / 2
    assert all(knot % 5 == 0 for knot in free)
    steps = {float(n[len("[x > ") : -1]): f.surcharge for n, f in offered.items() if " > " in n}
    assert steps == knots


@pytest.mark.parametrize("option", ["bends", "powers"])
def test_a_column_with_several_forms_comes_first_as_it_is_and_is_never_clipped(option):
    x = np.random.default_rng(1).standard_t(2, ROWS)
    offered = forms(x, **{"bends": False, option: True})
    assert next(iter(offered)) == "x"
    assert isinstance(offered["x"].expression, Number)
    assert {(f.cell.low, f.cell.high) for f in offered.values()} == {(-math.inf, math.inf)}


@pytest.mark.parametrize("side", [1, -1])
def test_one_more_hinge_holds_back_outliers(side):
    x = side * np.append(93 * EVEN, [5000, 9000])
    held, free = forms(x), forms(x, clip=False)
    (hinge,) = (factor for name, factor in held.items() if name not in free)
    assert kind_of(hinge) == "hinge"
    limit = max(map(abs, fences(np.sort(x), np.ones(len(x)))))
    assert not hinge.values(side * np.array([limit, 5000, 9000])).any()
    assert np.diff(hinge.values(x[:ROWS])) == pytest.approx(-93 / (ROWS - 1))
    assert forms(x[:ROWS]).keys() == forms(x[:ROWS], clip=False).keys()


def test_the_complement_of_a_flag_is_the_indicator_of_zero():
    offered = forms(np.arange(ROWS) % 2)
    assert offered["[x = 0]"].expression == IsCode("x", 0, is_amount=True)
    assert not [factor for factor in offered.values() if kind_of(factor) in ("step", "hinge")]


@pytest.mark.parametrize("column", ["Age", "Income", "Noise"])
def test_the_unit_of_a_column_does_not_change_the_order_of_the_rows(column):
    X, y = loans()
    first, second = (
        lp.make_toolbox(table, y).problem.data
        for table in (X, X.assign(**{column: 1000 * X[column]}))
    )
    assert first.copy_of.tolist() == second.copy_of.tolist()
    assert first.digest != second.digest


def test_only_a_column_with_a_huge_offset_is_shifted_to_a_round_origin():
    clock = 1_700_000_123 + 600 * EVEN
    first = next(iter(forms(clock).values()))
    assert first.values(clock) == pytest.approx(clock - 1_700_000_000)
    assert next(iter(forms(1990 + 30 * EVEN))) == "x"


def test_a_centre_or_a_logarithm_is_no_knot_and_costs_less_than_one():
    offered = forms(1 + 99 * EVEN)
    knotted = {name for name, factor in offered.items() if factor.has_knot}
    assert knotted == {name for name, f in offered.items() if kind_of(f) in ("hinge", "step")}
