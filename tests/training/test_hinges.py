import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import log_loss

import deap_logpoly as lp
from deap_logpoly.functions.knots import roundest

from ..tables import PLAIN, kind_of, loans, model_with


def ages(rows=3000, seed=0):
    """A risk that is flat up to 40, and rises from there."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"Age": rng.uniform(18, 80, rows).round(), "Noise": rng.normal(size=rows)})
    return X, rng.random(rows) < expit(-2.5 + 0.15 * np.maximum(X["Age"] - 40, 0))


def search(X, y, **parameters):
    parameters = {"folds": 2, "generations": 3, "max_terms": 4, "random_state": 0} | parameters
    return lp.LogisticPolynomialClassifier(**parameters).fit(X, y)


@pytest.fixture(scope="module")
def bent():
    return search(*ages()).model_


def test_a_threshold_is_found_and_printed_in_original_units(bent):
    (term,) = bent.terms
    knot = re.fullmatch(r"max\(Age - (\d+), 0\)", term)[1]
    assert int(knot) == pytest.approx(40, abs=2)
    assert bent.coefficient_table()["coefficient"].tolist() == pytest.approx([-2.5, 0.15], rel=0.1)
    assert rf"\max(\text{{Age}} - {knot}, 0)" in bent.to_latex()


def test_the_exports_and_the_file_carry_a_bend(bent, tmp_path):
    rows, module = pd.DataFrame({"Age": [-5, 39, 40, 41.5, 79, 500]}), {}
    exec(bent.to_python(), module)
    expected = pytest.approx(bent.predict_proba(rows)[:, 1], abs=1e-12)
    assert [module["predict_proba"](row) for row in rows.to_dict("records")] == expected
    assert [
        float(bent.to_sympy().subs(sympy.Symbol("Age"), age)) for age in rows["Age"]
    ] == expected
    bent.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == bent


def test_a_stored_bend_of_another_columns_number_is_refused(bent, tmp_path):
    bent.save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    arguments = document["content"][0]["formula"]["terms"][0][0]["expression"]["arguments"]
    arguments[1] = arguments[0]["arguments"][0] | {"column": "Noise"}
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"damaged.*must read one column"):
        lp.load(path)


@pytest.mark.parametrize(
    ("parameters", "bends"),
    [
        ({"bends": False}, False),
        ({"settings": lp.Settings(clip=False)}, False),
        ({"settings": lp.Settings(clip=False), "bends": True}, True),
    ],
)
def test_bends_follow_clipping_unless_they_are_asked_for(parameters, bends):
    front = search(*ages(), **parameters).front_
    assert any("max(" in term for model in front for term in model.terms) == bends


def test_a_bare_toolbox_has_bends_on_request_and_after_its_first_terminals():
    plain, bending = (lp.make_toolbox(*loans(), lp.Settings(bends=b)).names for b in (None, True))
    first_bend = next(i for i, name in enumerate(bending) if name.startswith("max("))
    first = plain.index("[Income is missing]")
    columns = [[re.search(r"[A-Z]\w+", n)[0] for n in names[:first]] for names in (plain, bending)]
    assert columns[0] == columns[1]
    assert {name for name in plain if name.startswith("[")} < set(bending)
    assert first_bend >= first >= loans()[0].shape[1]
    assert not [name for name in plain if name.startswith("max(")]


def test_a_knot_has_rows_on_both_sides():
    X, y = ages(rows=110)
    X = X[["Age"]]
    names = lp.make_toolbox(X, y, lp.Settings(bends=True)).names
    knots = [float(knot) for knot in re.findall(r"max\((\d+) - ", " ".join(names))]
    assert len(knots) >= 3
    assert min(min((X["Age"] < k).sum(), (X["Age"] > k).sum()) for k in knots) >= 15


@given(st.integers(-3000, 3000), st.integers(1, 400), st.integers(0, 100))
def test_no_rounder_knot_was_to_be_had(start, width, share):
    def roundness(cents):
        return max(step for step in (1, 5, 10, 50, 100, 500, 1000, 10**6) if cents % step == 0)

    low, high = start / 100, (start + width) / 100
    knot = roundest(low, low + (high - low) * share / 100, high)
    assert low <= knot <= high
    assert roundness(round(100 * knot)) == max(map(roundness, range(start, start + width + 1)))


def test_the_short_form_has_no_bound_or_fill_that_training_did_without():
    X, y = lp.datasets.load_ionosphere()
    model = model_with(X, y, ["x5"])
    assert "where" not in str(model)
    assert "a missing x5 is filled" in model.to_text()
    assert "clipped" not in model.to_text()
    assert re.search(r"clip.*a missing Income is filled", str(model_with(*loans(), ["Income"])))


def test_heavy_tails_on_both_sides_are_tamed():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 2.5, 12_000) * rng.choice([-1, 1], 12_000)
    X, truth = pd.DataFrame({"x": x, "n": rng.normal(size=12_000)}), expit(1.5 * np.arcsinh(x))
    y = rng.random(12_000) < truth
    model = search(X[:2000], y[:2000], max_terms=8).model_
    assert model.columns == ("x",)
    found = log_loss(y[2000:], model.predict_proba(X[2000:]))
    assert found == pytest.approx(log_loss(y[2000:], truth[2000:]), abs=0.005)


@pytest.mark.parametrize(("ridge", "margin"), [(0, 1e-4), (3, 0.05)])
@pytest.mark.parametrize("seed", range(3))
def test_a_few_wild_rows_neither_crush_a_slope_nor_pass_for_separation(seed, ridge, margin):
    rng = np.random.default_rng(seed)
    x = rng.standard_cauchy(2000) ** 3
    y = rng.random(2000) < expit(0.5 * x)
    model, tame = model_with(x[:, None], y, [0], ridge=ridge, **PLAIN), abs(x) < 100
    expected = sm.Logit(y[tame], sm.add_constant(x[tame])).fit(disp=False).params[1]
    assert model.coefficient_table()["coefficient"].iloc[1] == pytest.approx(expected, rel=margin)
    assert "Separation" not in model.summary()


def test_a_column_that_is_mostly_zero_gets_knots_among_its_other_values():
    X, y = ages()
    X["Debt"] = np.where(X["Noise"] > 1.5, X["Age"] * 100, 0)
    names = " ".join(lp.make_toolbox(X, y, lp.Settings(bends=True)).names)
    knots = [float(knot) for knot in re.findall(r"max\(Debt - (\S+),", names)]
    assert len(knots) > 3
    assert 1800 <= knots[0] <= 2500  # Beside the zeros, so that one bend tells them from the rest.


@pytest.mark.parametrize("trained_in", [np.float32, np.float64])
def test_a_step_scores_alike_in_four_and_eight_bytes(trained_in):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"ltv": rng.integers(1, 10, 900) / 10, "age": rng.integers(20, 70, 900)})
    X["rate"] = rng.choice([0.7, 1.1], 900)
    toolbox = lp.make_toolbox(X.astype(trained_in), X["ltv"] > 0.3, lp.Settings(bends=True))
    steps = [factor for factor in toolbox.problem.data.terminals if factor.is_binary]
    steps = [step for step in steps if kind_of(step) != "numeric"]
    assert {"[ltv > 0.35]", "[age > 40]"} <= set(toolbox.names)
    assert any(step.column == "rate" for step in steps)
    for step in steps:
        cells = X[step.column].to_numpy(float)
        assert (step.values(cells) == step.values(cells.astype(np.float32).astype(float))).all()
