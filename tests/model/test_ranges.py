import warnings

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..tables import PLAIN, loans, model_with
from .cases import regression, visits
from .test_reading import model_of_names

AGES = pd.DataFrame({"age": [30, 999, 72, 17, np.nan, -100]}, index=list("abcdef"))


@pytest.fixture(scope="module")
def model():
    X, counts, _ = visits()
    return regression(X, counts, "poisson")


def test_far_values_are_flagged_and_those_just_past_the_range_are_not(model):
    assert model.out_of_range(AGES).to_dict() == {"age": {row: row in "bf" for row in "abcdef"}}


def test_one_warning_names_the_column_the_rows_and_the_range(model):
    for method in (model.predict, model.predict_interval):
        with pytest.warns(UserWarning, match=r"'age'.*20 to 69, in 2 rows.*row b") as seen:
            method(AGES)
        assert [warning.filename for warning in seen] == [__file__]
    with warnings.catch_warnings(action="ignore"):
        intercept, slope = model.coefficient_table()["coefficient"]
        assert model.predict(AGES)[1] == pytest.approx(np.exp(intercept + 999 * slope))
    with warnings.catch_warnings(action="error"):
        model.predict(AGES.drop(["b", "f"]))
        cautions = lp.validate(model, AGES, np.arange(6)).cautions
    assert any("'age' is far outside" in caution for caution in cautions)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifier_flags_its_numeric_columns(classes):
    X, y = loans()
    y = y.mask(X["Age"] > 60, "old") if classes == 3 else y
    model = model_with(X, y, ["Age", "Income", "Home=rent"], **PLAIN)
    rows = X[:2].assign(Age=[1e30, 40], Income=[1e6, 50])
    assert model.out_of_range(rows).to_dict("list") == {"Age": [1, 0], "Income": [1, 0]}
    for method in (model.predict, model.predict_proba, model.decision_function):
        with pytest.warns(UserWarning, match="'Age'.*'Income'") as seen:
            method(rows)
        assert len(seen) == 1


def test_a_value_is_flagged_where_the_formula_stands_still_but_a_code_is_not():
    X, counts, _ = visits()
    assert regression(X, counts, clip=True).out_of_range(AGES)["age"].tolist() == [0, 1, 0, 0, 0, 1]
    coded = regression(X.mask(X > 67, 999), counts, special_values=[999])
    assert coded.out_of_range(AGES)["age"].tolist() == [0, 0, 0, 0, 0, 1]
    names = lp.make_toolbox(X, counts > 6, lp.Settings(bends=True)).names
    bend = model_of_names(X, counts > 6, [[next(n for n in names if n.startswith("max(age - "))]])
    assert bend.out_of_range(AGES)["age"].tolist() == [0, 1, 0, 0, 0, 1]


@pytest.mark.parametrize("strays", [[500], [500, 480], [500, -400]])
def test_stray_training_cells_do_not_hide_a_far_row(strays, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(50, 10, 200), "b": rng.normal(size=200)})
    y = 0.3 * X["a"] + X["b"] + rng.normal(size=200)
    X.loc[: len(strays) - 1, "a"] = strays
    regression(X, y).save(tmp_path / "model.json")
    model, rows = lp.load(tmp_path / "model.json"), pd.DataFrame({"a": [200, 85, 50], "b": 0})
    assert model.out_of_range(rows)["a"].tolist() == [True, False, False]
    assert model.out_of_range(X).sum().to_dict() == {"a": len(strays), "b": 0}
    with pytest.warns(UserWarning, match="'a' is far outside"):
        model.predict(rows)
    assert any(
        "'a' is far" in caution for caution in lp.validate(model, rows, [60, 25, 15]).cautions
    )


def test_a_yearly_trend_is_flagged_a_decade_on():
    X = pd.DataFrame({"year": np.repeat(np.arange(2015, 2025), 20)})
    model = regression(X, 1.5 * X["year"] + np.sin(X.index))
    assert model.out_of_range(pd.DataFrame({"year": [2026, 2035]}))["year"].tolist() == [0, 1]


@pytest.mark.parametrize("spread", [0.5, 1, 2])
def test_a_heavy_tail_is_almost_free_of_flags(spread):
    X = pd.DataFrame(np.random.default_rng(0).lognormal(0, spread, (6000, 5))).add_prefix("x")
    model = regression(X[:1000], np.log(X[:1000]).sum(axis="columns"))
    assert model.out_of_range(X).any(axis="columns").mean() < 0.001


def test_a_logarithm_is_flagged_at_zero():
    X = pd.DataFrame({"dose": np.random.default_rng(0).lognormal(0, 2, 300)})
    y = np.log(X["dose"]) + np.sin(X.index)
    model = regression(X, y).refit(X, y, add=["ln(dose)"])
    assert model.out_of_range(pd.DataFrame({"dose": [0, 1, np.nan]}))["dose"].tolist() == [1, 0, 0]


def test_a_divisor_is_flagged_near_zero_and_a_straight_line_is_not():
    X = pd.DataFrame({"volume": np.random.default_rng(0).uniform(1, 500, 300)})
    line, rows = regression(X, X["volume"] + np.sin(X.index)), pd.DataFrame({"volume": [0.01, 9]})
    search = lp.PolynomialRegressor(folds=0, generations=2, max_terms=1, random_state=0)
    ratio = search.fit(X, 1 / X["volume"]).model_
    assert ratio.terms == ["1/volume"]
    assert line.out_of_range(rows)["volume"].tolist() == [False, False]
    assert ratio.out_of_range(rows)["volume"].tolist() == [True, False]


def test_recalibration_meets_the_total_and_names_a_wild_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400)})
    counts = rng.poisson(np.exp(0.5 + 0.5 * X["x"]))
    model = regression(X, counts, "poisson")
    for wild in (99, 999):
        X.loc[7, "x"] = wild
        moved = model.recalibrate(X, counts, slope=False)
        with pytest.warns(UserWarning, match="'x'"):
            assert moved.predict(X).sum() == pytest.approx(counts.sum())
        assert "in 1 row (row 7)" in moved.notices[-1]


def test_recalibration_refuses_reversed_labels():
    X, y = loans()
    with pytest.raises(ValueError, match=r"negative slope.*other way round"):
        model_with(X, y, ["Records"]).recalibrate(X, y.map({"good": "bad", "bad": "good"}))
