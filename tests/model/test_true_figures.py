"""Intervals that allow for the search, and the figures and cautions beside them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import deap_logpoly as lp
from deap_logpoly.model import record_of
from deap_logpoly.model._posterior import Posterior, prior_weights
from experiments import truth

from ..estimators.test_units import line, regressor
from ..tables import PLAIN, model_with

pytestmark = pytest.mark.filterwarnings("ignore:Column .* is far outside")


def study(seed, rows=200, columns=12):
    rng = np.random.default_rng(seed)
    X = truth.inputs(rng, rows, columns, has_groups=False)
    risks = expit(X["x0"] + 0.5 * X["x3"])
    return X, (rng.random(rows) < risks).astype(int), risks


def classifier(**parameters):
    defaults = {"random_state": 0, "generations": 0, "max_terms": 6}
    return lp.LogisticPolynomialClassifier(**defaults | parameters)


def test_the_posterior_is_that_of_a_simulation():
    rng, weights = np.random.default_rng(0), (0.6, 0.1, 0.1, 0.1, 0.1)
    true = rng.normal(size=2_000_000) * rng.choice([0, 1, 2, 4, 8], 2_000_000, p=weights)
    observed, shares = true + rng.normal(size=len(true)), np.array([0.025, 0.975])
    for z in (1.0, 2.5, 4.0):
        lower, upper = np.quantile(true[abs(observed - z) < 0.05], shares)
        expected = [lower, (upper + z + norm.ppf(0.975)) / 2]
        posterior = Posterior((), weights, (), (), 1)
        assert posterior.interval(z, 1, shares) == pytest.approx(expected, abs=0.12)
        assert -posterior.interval(-z, 1, shares)[::-1] == pytest.approx(expected, abs=0.12)
    learnt = prior_weights(observed[:20_000], np.ones(20_000), unseen=0)
    assert learnt[:2].sum() == pytest.approx(0.7, abs=0.03)


@pytest.mark.slow
def test_the_intervals_of_simulated_studies_hold_their_truth():
    rows = []
    for name in ("two classes", "a number", "gamma"):
        for seed in range(16):
            kind = truth.KINDS[name]
            model = truth.fitted(kind, truth.simulate(kind, seed), seed, generations=0, max_terms=8)
            rows += truth.checked(name, seed, model.model_)
    found = truth.summary(pd.DataFrame(rows)).loc["all"]
    assert found[["strongest", "faint", "idle"]].min() >= 0.85
    assert found["width"] < 1.3
    assert 0.85 < found["risk"] < 0.96


def test_a_step_alone_does_not_claim_that_its_column_is_flat_elsewhere():
    X, y = line()
    model = regressor(required_terms=["a", "[b > 9]"], max_terms=2, folds=0).fit(X, y).model_
    middle = model.effects().set_index("column").loc["b"].iloc[0]
    assert middle["effect"] == 0
    assert middle["lower"] <= middle["end"] - middle["start"] <= middle["upper"]


def test_a_refit_on_the_training_rows_still_allows_for_the_search():
    X, y, _ = study(0)
    model = classifier().fit(X, y).model_
    for refit in (model.refit(X, y), model.refit(X[::-1], y[::-1]).refit(X, y)):
        assert "the search's own 200 rows" in refit.summary()
        errors = [one.coefficient_table()["standard_error"] for one in (refit, model)]
        assert errors[0].tolist() == pytest.approx(errors[1].tolist(), rel=1e-3)
    assert record_of(model.refit(*study(1)[:2])).statistics.posterior is None

    X, y = line(60)
    model = regressor().fit(X, y).model_
    assert record_of(model.refit(X, y)).statistics.errors == record_of(model).statistics.errors


@pytest.mark.slow
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_refit_holds_its_truth_under_unequal_variances(family):
    def draw(seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=300)
        spread = rng.normal(size=300) * x
        y = (
            x + spread
            if family == "gaussian"
            else rng.poisson(np.exp(x) * rng.gamma(2, 1 / 2, 300))
        )
        return pd.DataFrame({"x": x}), y

    model = (
        regressor(family=family, required_terms=["x"], max_terms=1, folds=0).fit(*draw(0)).model_
    )
    ends = [model.refit(*draw(seed)).coefficient_table().loc["x"] for seed in range(1, 201)]
    assert 0.91 < np.mean([one["lower"] < 1 < one["upper"] for one in ends]) < 0.99


def test_a_risk_interval_is_stored_and_follows_its_confidence(tmp_path):
    X, y, _ = study(0)
    model = classifier().fit(X, y).model_
    model.save(tmp_path / "model.json")
    found = lp.load(tmp_path / "model.json").predict_interval(X)
    pd.testing.assert_frame_equal(found, model.predict_interval(X))
    assert found["prediction"].tolist() == pytest.approx(model.predict_proba(X)[:, 1])
    wider = model.predict_interval(X, confidence=0.99)
    ordered = [0 * y, wider["lower"], *(found[k] for k in ("lower", "prediction", "upper"))]
    assert (np.diff([*ordered, wider["upper"], 0 * y + 1], axis=0) > 0).all()
    new, outcomes, risks = study(1, 600)
    for moved in (model.refit(new, outcomes), model.recalibrate(new, outcomes)):
        ends = moved.predict_interval(new)
        assert risks.between(ends["lower"], ends["upper"]).mean() > 0.85


def test_a_blank_cell_widens_an_interval():
    model, (X, y) = regressor().fit(*line()).model_, line(2000, seed=1)
    for rows in (X, X.assign(a=np.nan)):
        ends = model.predict_interval(rows)
        assert y.between(ends["lower"], ends["upper"]).mean() == pytest.approx(0.9, abs=0.05)


def test_a_law_that_the_folds_miss_keeps_its_own_width():
    def gas(seed):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.uniform([1, 0, 1], [5, 100, 10], (500, 3)), columns=["n", "T", "V"])
        return X, 8.314 * X["n"] * (X["T"] + 273.15) / X["V"] + rng.normal(size=500)

    model, (X, y) = lp.PolynomialRegressor(random_state=0).fit(*gas(0)).model_, gas(1)
    ends = model.predict_interval(X)
    needed = 2 * np.quantile(abs(y - ends["prediction"]), 0.9)
    assert 0.8 < (ends["upper"] - ends["lower"]).mean() / needed < 1.5


def test_a_noisy_level_is_shown_with_a_caution():
    def laboratories(seed):
        X, y = line(1000, seed)
        is_noisy = np.arange(1000) % 4 == 0
        extra = 3.9 * is_noisy * np.random.default_rng(seed + 9).normal(size=1000)
        return X.assign(lab=np.where(is_noisy, "B", "A")), y + extra

    model = regressor(generations=0, max_terms=3).fit(*laboratories(0)).model_
    found = lp.validate(model, *laboratories(1), by="lab")
    assert "coverage" in found.tables()["By lab"]
    assert [text for text in found.cautions if "hold only" in text and "lab 'B'" in text]
    assert not [text for text in found.cautions if "lab 'A'" in text]


def test_one_wild_target_is_named():
    X, y = line()
    search = regressor(generations=0)
    assert not search.fit(X, y).model_.notices[1:]
    y[17] = 200
    assert "Row 17 alone has" in " ".join(search.fit(X, y).model_.notices)
    assert search.model_.predict(X)[17] < 50


def test_the_candidates_count_against_the_events():
    X, y, _ = study(0, 160, 30)
    assert "for 30 candidate columns" in " ".join(classifier().fit(X, y).model_.notices)
    assert "candidate" not in " ".join(classifier().fit(X.iloc[:, :4], y).model_.notices)


def test_a_leak_gets_a_warning_from_fit():
    X, y, _ = study(0)
    with pytest.warns(UserWarning, match="'paid' gives the target away"):
        classifier(folds=0).fit(X.assign(paid=y), y)


def test_a_table_too_short_for_folds_gets_the_same_test():
    decisions = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        fit = regressor(generations=0, max_terms=3).fit(
            rng.normal(size=(29, 6)), rng.normal(size=29)
        )
        decisions.append(record_of(fit.model_).decision)
        assert (fit.model_.n_terms > 0) == (decisions[-1].p_value <= 0.15)
    assert sum(one.has_signal for one in decisions) <= 10
    assert "against pure noise: p = " in fit.model_.summary()


@pytest.mark.slow
def test_noise_that_passes_the_test_claims_little():
    claims = []
    for seed in range(40):
        X, _, _ = study(seed, 150, 8)
        fit = classifier(max_terms=3).fit(X, np.random.default_rng(seed).integers(2, size=150))
        if fit.model_.n_terms:
            claims.append(fit.held_out_["score"][fit.model_.n_terms])
            is_printed = "Held-out AUC" in fit.model_.summary()
            assert is_printed == (record_of(fit.model_).decision.p_value <= 0.05)
    assert len(claims) > 2
    assert np.mean(claims) < 0.53


def test_a_stability_counts_the_folds_whose_formula_has_the_column():
    X, y, _ = study(0, 400)
    archives = []
    fit = classifier(customise=lambda toolbox: archives.append(toolbox)).fit(X, y)
    size = fit.model_.n_terms
    own = [
        min(
            (m for m in map(toolbox.model, toolbox.archive) if m.n_terms == size),
            key=lambda model: model.criterion,
        )
        for toolbox in archives[:5]
    ]
    assert fit.stability_.to_dict() == {c: np.mean([c in m.columns for m in own]) for c in X}


def test_a_confident_threshold_allows_for_what_training_rows_gain():
    X, y, _ = study(0, 150, 20)
    model, goal = classifier().fit(X, y).front_[-1], {"sensitivity": 0.8, "confidence": 0.95}
    others, events = record_of(model).resampling.optimism[model.n_terms]
    assert others < -0.02 < 0.02 < events
    honest = model.decision_function(X) - np.where(y, events, others)
    lowest = lp.ROCCurve.from_scores(y, honest).threshold_for(**goal)
    cutoff = record_of(model.with_threshold(X, y, **goal)).cutoff
    assert honest[honest < lowest].max() < cutoff < lowest


def test_a_refit_keeps_the_class_weights():
    X, y, _ = study(0)
    model, (new, outcomes, _) = classifier(class_weight={0: 1, 1: 3}).fit(X, y).model_, study(1)
    plain = model_with(X, y, list(model.terms), **PLAIN).refit(new, outcomes)
    shift = model.refit(new, outcomes).decision_function(new) - plain.decision_function(new)
    assert shift == pytest.approx(np.log(3), abs=1e-5)
    assert "the search's own" in model.refit(X, y).summary()
    assert (
        "The class weights no longer apply"
        in record_of(model.recalibrate(new, outcomes)).history[0]
    )


def test_the_band_of_a_plot_is_the_interval_of_the_mean_prediction():
    X, y = line()
    model = (
        regressor(required_terms=["a"], max_terms=1, folds=0).fit(X, y).model_.refit(X[1:], y[1:])
    )
    ax = lp.plots.plot_effect(model, X, "a")
    x, ends = ax.collections[0].get_paths()[0].vertices.T
    halves = abs(ends - model.predict(pd.DataFrame({"a": x})))
    residuals = y - model.predict(X)
    expected = 2 * residuals.std() * np.sqrt((1 + ((x - X["a"].mean()) / X["a"].std()) ** 2) / 200)
    assert halves == pytest.approx(expected, rel=0.15)
