"""`explain` against Shapley's definition, worked out over all sets of columns."""

import json
import math
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.model import messages, record_of

from ..evidence.cases import fitted, table
from ..tables import PLAIN, cautions_of, model_with, numeric

SAMPLES = Path(__file__).parent.parent / "samples"


def check(model, X, label=None):
    found, count = model.explain(X, label), len(model.columns)
    reference = pd.Series(found.attrs["reference"], dtype=object)[list(model.columns)]
    sets = np.array(list(product([False, True], repeat=count)))
    sizes = sets.sum(axis=1)
    for (_, row), explained in zip(X[list(model.columns)].iterrows(), found.values, strict=True):
        mixed = pd.DataFrame(np.where(sets, row.astype(object), reference), columns=model.columns)
        scores = getattr(model, "decision_function", model.predict)(mixed)
        scores = scores if label is None else scores[:, model.classes.index(label)]
        expected = [scores[0]]
        for has in sets.T:
            weights = [1 / (count * math.comb(count - 1, size)) for size in sizes[~has]]
            expected.append(weights @ (scores[has] - scores[~has]))
        assert explained == pytest.approx(expected, abs=1e-9)
        assert explained.sum() == pytest.approx(scores[-1])
    assert (found.columns.tolist(), found.index.tolist()) == (
        ["baseline", *model.columns],
        [*X.index],
    )


def odd_rows():
    X = table("binary", 12, seed=3)[0].set_axis(range(50, 62))
    X.loc[50, ["Home", "Income", "Age"]] = ["castle", np.nan, 200]
    X.loc[51, ["Home", "Age"]] = [None, -7]
    return X


@pytest.mark.parametrize(
    ("kind", "label"), [("binary", None), ("regression", None), ("multiclass", "mid")]
)
def test_each_task(kind, label):
    check(fitted(kind).model_, odd_rows(), label)


@pytest.mark.slow
def test_bends_codes_and_missing_cells():
    X, y = table("regression")
    X.loc[:59, "Age"] = -7
    y += 3 * (X["Age"] - 45).clip(0) * (X["Home"] == "rent") + 40 * (X["Age"] < 0)
    y += 30 * X["Income"].isna()
    search = lp.PolynomialRegressor(special_values=[-7], max_terms=9, random_state=0)
    model = search.fit(X, y).model_
    assert all(part in str(model) for part in ("max(", "[Age = -7]", "[Income is missing]"))
    check(model, odd_rows())


@pytest.mark.parametrize("name", ["ab170ff/credit.model.json", "model-1.json"])
def test_stored_models_of_the_release(name):
    rows = {"model-1.json": "model-1-rows.csv"}.get(name, "ab170ff/credit.rows.csv")
    check(lp.load(SAMPLES / name), pd.read_csv(SAMPLES / rows)[:8])


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.sets(
        st.lists(st.integers(0, 6), min_size=1, max_size=7).map(sorted).map(tuple),
        min_size=1,
        max_size=4,
    )
)
def test_any_polynomial(terms):
    X, y = numeric(columns=7)
    X = pd.DataFrame(X + 1, columns=list("abcdefg"))
    check(model_with(X, y, sorted(terms), max_degree=7, **PLAIN), X[:2])


def test_the_reference_row_has_the_medians_and_no_contributions():
    (X, _), model = table("binary"), fitted("binary").model_
    reference = model.explain(X).attrs["reference"]
    assert reference["Income"] == pytest.approx(X["Income"].median(), rel=0.01)
    assert not model.explain(pd.DataFrame([reference])).iloc[0, 1:].any()


@pytest.mark.parametrize(("kind", "label"), [("binary", "bad"), ("multiclass", None)])
def test_a_label_goes_with_three_or_more_classes(kind, label):
    with pytest.raises(ValueError, match="label"):
        fitted(kind).model_.explain(odd_rows(), label)


def houses(names=("clay", "slate", "tile"), counts=(20, 40, 340)):
    rng = np.random.default_rng(0)
    roof = rng.permutation(np.repeat([0, 1, 2], counts))
    X = pd.DataFrame({"roof": np.array(names)[roof], "area": rng.normal(100, 20, 400).round()})
    y = X["area"] + np.array([0, 10, 30])[roof] + rng.normal(size=400)
    return X, y, regression_with(X, y, ["area", f"roof={names[1]}", f"roof={names[2]}"], **PLAIN)


def regression_with(X, y, terms, **settings):
    settings = lp.Settings(required_terms=terms, max_terms=len(terms), generations=0, **settings)
    return lp.evolve(lp.make_regression_toolbox(X, y, settings), random_state=0).front[0]


def test_an_ordinary_level_is_no_reason():
    X, _, model = houses()
    assert model.explain(X).attrs == {"reference": {"roof": "tile", "area": X["area"].median()}}
    assert "roof" not in model.explain(X, reasons=2).to_numpy()
    assert "in 'roof', 'clay'." in " ".join(messages(record_of(model), "note"))


@pytest.mark.parametrize("counts", [(20, 40, 340), (40, 180, 180)])
def test_the_names_of_the_levels_change_nothing(counts):
    (X, _, model), (renamed, _, other) = houses(counts=counts), houses(("z", "b", "a"), counts)
    expected = model.explain(X)
    pd.testing.assert_frame_equal(other.explain(renamed)[expected.columns], expected)


def test_details_give_the_value_the_typical_value_and_the_size():
    X, _, model = houses()
    median, rows = X["area"].median(), pd.DataFrame({"roof": "tile", "area": [150, 10]})
    size = model.predict(rows)[0] - model.predict(rows.assign(area=median))[0]
    assert model.explain(rows, reasons=1, details=True).to_dict("list") == {
        "reason_1": ["area", ""],
        "reason_1_detail": [f"value 150; typical {median:g}; contribution {size:+.4g}", ""],
    }


def test_a_reason_says_that_its_cell_is_missing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"arrears": np.where(rng.random(200) < 0.2, np.nan, rng.poisson(0.1, 200))})
    y = 3 * X["arrears"].isna() + rng.normal(size=200)
    model = lp.PolynomialRegressor(max_terms=1, generations=0, folds=0).fit(X, y).model_
    details = model.explain(X, reasons=1, details=True)["reason_1_detail"]
    assert model.terms == ["[arrears is missing]"]
    assert details.str.startswith("missing; typical 0;").equals(X["arrears"].isna())


def test_the_rows_of_each_term_and_a_caution_on_thin_ones(tmp_path):
    X, y, model = houses(counts=(45, 15, 340))
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == model
    rows = model.coefficient_table()["rows"].to_dict()
    assert rows == {"intercept": 400, "area": 400, "[roof = slate]": 15, "[roof = tile]": 340}
    assert [c for c in cautions_of(model) if "[roof = slate] (15 of 400)" in c and "tile" not in c]
    doubled = model.refit(X, y, np.full(400, 2))
    assert doubled.coefficient_table()["rows"].to_dict() == {n: 2 * k for n, k in rows.items()}
    assert not cautions_of(doubled)


def test_an_odds_ratio_has_its_own_interval():
    row = model_with(*table("binary"), ["Home=rent"]).coefficient_table().iloc[1]
    ratios = row[["odds_ratio", "odds_ratio_lower", "odds_ratio_upper"]]
    assert np.log(ratios).tolist() == pytest.approx(row[["coefficient", "lower", "upper"]].tolist())


def test_a_stored_model_says_what_it_lacks_until_it_is_refitted(tmp_path):
    X, y, new = houses()
    document = json.loads((Path(__file__).with_name("houses-4.json")).read_text())
    document["content"][0]["profile"] = None
    (tmp_path / "old.json").write_text(json.dumps(document))
    old = lp.load(tmp_path / "old.json")
    assert old.explain(X).attrs["reference"]["roof"] == "clay"
    assert old.explain(X).attrs["note"] in messages(record_of(old), "reference")
    assert old.coefficient_table()["rows"].drop("intercept").isna().all()
    details = old.explain(X, reasons=2, details=True).to_csv()
    assert "reference clay" in details
    assert "typical" not in details
    assert old.refit(X, y).explain(X).attrs == new.explain(X).attrs
