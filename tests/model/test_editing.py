"""Effects, edits and recalibration, against statsmodels and against scoring changed rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import log_softmax, stdtrit

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.model import record_of

from ..sandwich import sandwich
from ..tables import PLAIN, changed, loans, model_with

RELEASED = Path(__file__).parent.parent / "samples" / "ab170ff"
TERMS = ["Age", ("Age", "Age"), ("Age", "Noise"), "Home=rent"]
FAMILIES = {
    "binary": sm.families.Binomial(),
    "gaussian": sm.families.Gaussian(),
    "poisson": sm.families.Poisson(),
}


def table(kind, seed=0):
    X, status = loans(rows=400, seed=seed)
    X["Home"] = X["Home"].fillna("owner")
    counts = np.random.default_rng(seed).poisson(np.exp(X["Age"] / 40 + (X["Home"] == "rent")))
    return X, pd.Series((status == "bad").astype(int) if kind == "binary" else counts, name="y")


def design(X):
    age, rent = X["Age"].astype(float), X["Home"] == "rent"
    return np.column_stack([np.ones(len(X)), age, age**2, age * X["Noise"], rent])


def reference(kind, y, matrix, **more):
    return sm.GLM(y, matrix, FAMILIES[kind], **more).fit(tol=1e-12)


def covariance(kind, fit):
    return np.asarray(fit.cov_params()) if kind == "binary" else sandwich(fit)


def is_interval(found, effect, gradient, kind, fit):
    """Tell Wald's interval for two classes, and else Student's with over 20 degrees."""
    error = np.sqrt(gradient @ covariance(kind, fit) @ gradient)
    value, lower, upper = found
    most = stdtrit(np.inf if kind == "binary" else 20, 0.975)
    is_centred = [value, (lower + upper) / 2] == pytest.approx([effect, effect], rel=1e-4)
    return is_centred and 1.9599 < (upper - value) / error < most + 1e-4


@pytest.fixture(scope="module", params=FAMILIES)
def case(request):
    X, y = table(request.param)
    if request.param == "binary":
        return request.param, X, y, model_with(X[1:], y[1:], TERMS, **PLAIN).refit(X, y)
    search = lp.PolynomialRegressor(
        family=request.param, required_terms=["Age"], max_terms=1, generations=0, folds=0
    )
    constant = changed(search.fit(X[1:], y[1:]).model_.refit(X, y), required_terms=())
    return request.param, X, y, constant.refit(X, y, drop="Age", add=TERMS)


def test_effects_and_their_intervals_are_those_of_statsmodels(case):
    kind, X, y, model = case
    fit, effects = reference(kind, y, design(X)), model.effects(X).set_index("column")
    assert set(effects.index) == {"Age", "Noise", "Home"}
    for name in ("Age", "Noise"):
        assert effects.loc[name, ["start", "end"]].tolist() == pytest.approx(
            X[name].quantile([0.25, 0.75]).tolist()
        )
    assert effects.loc["Home", "start"] == X["Home"].mode().item()
    for name, row in effects.iterrows():
        before, after = (design(X.assign(**{name: row[end]})) for end in ("start", "end"))
        gradient = (after - before).mean(axis=0)
        effect = gradient @ fit.params
        if ratio := record_of(model).task.ratio:
            found = row[[ratio, f"{ratio}_lower", f"{ratio}_upper"]].tolist()
            assert is_interval(np.log(found), effect, gradient, kind, fit)
            assert f"{row[ratio]:.3g}" in model.summary()
        if kind == "poisson":
            gradient = (fit.predict(after) @ after - fit.predict(before) @ before) / len(X)
            effect = np.mean(fit.predict(after) - fit.predict(before))
        assert is_interval(row[["effect", "lower", "upper"]], effect, gradient, kind, fit)


def test_the_stored_effects_are_those_of_the_training_rows(tmp_path):
    X, y = loans(rows=300)
    X, y = pd.concat([X, X[:50]]), pd.concat([y, y[:50]])
    model_with(X, y, ["Income", ("Age", "Records")]).save(tmp_path / "model.json")
    model = lp.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(model.effects(), model.effects(X))
    ax = lp.plots.plot_forest(model)
    assert ax.lines[-1].get_xdata() == pytest.approx(model.effects(X)["odds_ratio"])


def test_each_of_three_classes_has_its_effects_and_one_slope_serves_all():
    X, y = loans(rows=300)
    y = y.where(X["Noise"] < 0.5, "late")
    model = model_with(X[:150], y[:150], ["Age", ("Age", "Noise"), "Records"])
    for place, label in enumerate(model.classes):
        for row in model.effects(X, label=label).itertuples():
            before, after = (X.assign(**{row.column: value}) for value in (row.start, row.end))
            change = model.decision_function(after) - model.decision_function(before)
            assert row.lower <= row.effect == pytest.approx(change[:, place].mean())
    with pytest.raises(ValueError, match="label"):
        model.effects(X)
    scores, members = model.decision_function(X), pd.get_dummies(y)[list(model.classes)].to_numpy()
    best = minimize(lambda p: -log_softmax(p[:3] + p[3] * scores, 1)[members].sum(), np.ones(4)).x
    expected = np.exp(log_softmax(best[:3] + best[3] * scores, 1))
    assert model.recalibrate(X, y).predict_proba(X) == pytest.approx(expected, abs=1e-5)


def test_a_released_model_has_effects_without_intervals_and_can_be_edited():
    model, X = lp.load(RELEASED / "credit.model.json"), pd.read_csv(RELEASED / "credit.rows.csv")
    effects = model.effects(X)
    assert set(effects["column"]) == set(model.columns)
    assert effects["effect"].notna().all()
    assert effects[["lower", "upper"]].isna().all(axis=None)
    rng = np.random.default_rng(0)
    X = X[list(model.columns)].sample(400, replace=True, random_state=0)
    X = X.apply(lambda cells: rng.permutation(cells)).assign(
        Job=rng.choice(["partime", "fixed"], 400), Marital=rng.choice(["separated", "single"], 400)
    )
    X.iloc[:20, X.columns.get_loc("Income")] = np.nan
    edited = model.refit(X, rng.choice(["bad", "good"], 400), drop=["(Expenses - 51)^2"])
    assert set(model.terms) - set(edited.terms) == {"(Expenses - 51)^2"}


def test_an_edit_is_the_fit_of_statsmodels(case, tmp_path):
    kind, _, _, model = case
    X, y = table(kind, seed=1)
    edited = model.refit(X, y, drop=["Age^2", "Noise"], add=["Home", "Income", ("Age", "Records")])
    homes = pd.get_dummies(X["Home"]).iloc[:, 1:]
    income = X["Income"].fillna(X["Income"].quantile(0.5, interpolation="lower"))
    matrix = np.column_stack([design(X)[:, :2], homes, income, X["Age"] * X["Records"]])
    fit = reference(kind, y, matrix.astype(float))
    assert next(iter(record_of(edited).outputs(X).values())) == pytest.approx(
        fit.fittedvalues, rel=1e-5
    )
    errors = edited.coefficient_table()["standard_error"]
    assert errors["Income"] == pytest.approx(covariance(kind, fit)[4, 4] ** 0.5, rel=1e-4)
    assert "dropped Age^2, Age*Noise; added" in edited.summary()
    edited.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == edited


@pytest.mark.parametrize("slope", [True, False])
def test_a_recalibration_is_the_fit_of_statsmodels(case, slope):
    kind, _, _, model = case
    X, y = table(kind, seed=2)
    scores = record_of(model).formula.scores(X)[0]
    if slope:
        fit = reference(kind, y, sm.add_constant(scores))
    else:
        fit = reference(kind, y, np.ones(len(y)), offset=scores)
    moved = model.recalibrate(X, y, slope=slope)
    assert next(iter(record_of(moved).outputs(X).values())) == pytest.approx(
        fit.fittedvalues, rel=1e-6
    )
    assert moved.terms == model.terms
    assert "Recalibrated on 400 rows" in moved.summary()


def test_dropping_every_term_gives_the_constant_and_none_of_the_searchs_claims(loan_classifier):
    X, y = loans()
    constant = loan_classifier.model_.refit(X, y, drop=loan_classifier.model_.terms)
    assert (constant.n_terms, constant.columns, record_of(constant).resampling) == (0, (), None)
    assert constant.predict_proba(X)[:, 1] == pytest.approx((y == "bad").mean())
    assert constant.effects(X).empty
    assert "Effects" not in constant.summary()
    assert constant.recalibrate(X[:99], y[:99]).predict_proba(X)[0, 1] == pytest.approx(
        (y[:99] == "bad").mean()
    )


def test_an_added_column_is_read_as_it_was_declared():
    X, y = loans()
    X["stage"] = pd.cut(X["Noise"], [-9, -0.5, 0.5, 9], labels=["I", "II", "III"]).astype(str)
    X["shop"] = pd.Categorical(X["Age"] % 3)
    model = model_with(X, y, ["Records"], ordered={"stage": ["I", "II", "III"]})
    edited = model.refit(X.astype({"shop": int}), y, add=["stage", "shop=1"])
    assert edited.terms[1:] == ["[stage >= II]", "[stage >= III]", "[shop = 1]"]
    with pytest.raises(ValueError, match="'stage>=IV' is unknown"):
        model.refit(X, y, add=["stage>=IV"])
    with pytest.raises(ValueError, match="'IV', which its order lacks"):
        model.refit(X.replace({"III": "IV"}), y, add=["stage"])
    for method in (edited.refit, edited.recalibrate):
        with pytest.raises(ValueError, match="'IV', which its order lacks"):
            method(X.replace({"III": "IV"}), y)


def test_the_effects_of_ordered_levels_come_in_their_order():
    X, y = loans()
    order = ["none", "mild", "moderate", "severe"]
    X["pain"] = pd.cut(X["Noise"], [-9, -1, 0.5, 1, 9], labels=order)
    effects = model_with(X, y, ["pain>=mild", "pain>=moderate", "pain>=severe"]).effects(X)
    assert effects["start"].tolist() == ["none"] * 3
    assert effects["end"].tolist() == ["mild", "moderate", "severe"]


def test_a_straight_line_can_be_dropped_without_its_column():
    X, y = loans(rows=200)
    model = model_with(X, y, TERMS, **PLAIN)
    assert model.refit(X, y, drop="Age").terms == ["[Home = rent]"]
    assert set(model.terms) - set(model.refit(X, y, drop="Age^1").terms) == {"Age"}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"drop": ["Agee"]}, "no term or column 'Agee'.*'Age'"),
        ({"drop": ["Noise"]}, "no term or column 'Noise'"),
        ({"add": ["Age*Noise"]}, "monotone in 'Age'"),
        ({"add": ["Wage"]}, "no column 'Wage'"),
        ({"add": ["Home=castle"]}, "'Home=castle' is unknown"),
        ({"add": [("Age", "Noise")]}, "monotone in 'Age'"),
        ({"add": [("Records", "Records")]}, "no meaning"),
        ({"add": ["Home=rent", "Home=owner", "Home=parents"]}, "follows from the other terms"),
    ],
)
def test_a_faulty_edit_gets_an_error_that_names_the_cause(edit, cause):
    X, y = loans(rows=200)
    model = model_with(X, y, ["Age"], monotone={"Age": 1})
    with pytest.raises(ValueError, match=cause):
        model.refit(X, y, **edit)


def test_a_required_term_stays_through_any_edits(tmp_path):
    X, y = loans(rows=200)
    search = lp.LogisticPolynomialClassifier(
        required_terms=["Income"], max_terms=3, generations=0, folds=0, random_state=0
    )
    search.fit(X, y).front_[-1].save(tmp_path / "model.json")
    model = lp.load(tmp_path / "model.json").refit(X, y, add="Noise").refit(X, y, drop="Noise")
    with pytest.raises(ValueError, match=r"Income.* is a required term"):
        model.refit(X, y, drop="Income")


@pytest.mark.parametrize("method", ["refit", "recalibrate"])
def test_rows_of_one_class_are_refused(method):
    X, y = loans(rows=200)
    with pytest.raises(ValueError, match="class"):
        getattr(model_with(X, y, ["Age"]), method)(X[y == "bad"], y[y == "bad"])


def test_the_command_edits_and_recalibrates_a_stored_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = model_with(*loans(), ["Records"]).refit(*loans(), add=["Noise"])
    model.save("model.json")
    X, y = loans(seed=3)
    X.join(y).to_csv("new.csv", index=False, sep=";", decimal=",")
    command = ["refit", "model.json", "new.csv", "--target", "Status", "--out", "new.json"]
    for flags, expected in {
        "--drop Noise --add Income --add Age Home": model.refit(
            X, y, drop=["Noise"], add=["Income", ("Age", "Home")]
        ),
        "--recalibrate": model.recalibrate(X, y),
        "--recalibrate --keep-slope": model.recalibrate(X, y, slope=False),
    }.items():
        assert main([*command, *flags.split()]) == 0
        assert lp.load("new.json").predict_proba(X) == pytest.approx(expected.predict_proba(X))
        assert "History" in capsys.readouterr().out
    assert main([*command, "--recalibrate", "--drop", "Age"]) == 1
    assert "keeps the terms" in capsys.readouterr().err
