"""The chosen formula on short, weighted and awkward tables, and what is said about it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.estimators._signal import signal_p_value
from deap_logpoly.model import record_of
from deap_logpoly.search import Problem, training_set

from ..tables import kind_of, loans

QUICK = {"generations": 2, "max_terms": 6, "random_state": 0}


def plain_rows(rows=1500, law="1.5 * x0 - x1", columns=4, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, (rng.random(rows) < expit(X.eval(law))).astype(int).to_numpy(copy=True)


def classifier(**parameters):
    return lp.LogisticPolynomialClassifier(**QUICK | parameters)


def words(model):
    return " ".join(model.summary().split())


@pytest.fixture(scope="module")
def short_study():
    X, y = plain_rows(189, "0.55 * x0 - 0.45 * x1 + 0.3 * x2 - 0.9", columns=8, seed=1)
    return X, y, classifier(generations=0, max_terms=30).fit(X, y)


def test_a_short_study_gets_a_few_terms_and_idle_columns_are_unstable(short_study):
    _, _, fitted = short_study
    assert 1 <= fitted.model_.n_terms <= 6
    assert fitted.stability_[:3].mean() > fitted.stability_[3:].mean()
    assert fitted.stability_[3:].mean() < 0.3
    assert fitted.held_out_["loss"][fitted.model_.n_terms] < fitted.held_out_["loss"][0]


def test_the_coefficients_are_shrunk_and_refit_gives_those_of_statsmodels(short_study):
    X, y, fitted = short_study
    model, refitted = fitted.model_, fitted.model_.refit(X, y)
    scores = refitted.decision_function(X)
    assert sm.Logit(y, sm.add_constant(scores)).fit(disp=0).params == pytest.approx(
        [0, 1], abs=1e-3
    )
    assert model.decision_function(X).std() < 0.95 * scores.std()
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=1e-4)
    assert "coefficients are shrunk" in words(model)
    assert "refit gives unshrunk ones" in words(model)
    assert "shrunk" not in words(refitted)


@pytest.mark.slow
def test_a_second_seed_gives_about_the_same_size():
    differences = []
    for table in range(12):
        X, y = plain_rows(189, "0.55 * x0 - 0.45 * x1 + 0.3 * x2 - 0.9", columns=8, seed=table)
        first, second = (
            classifier(generations=0, max_terms=30, random_state=seed).fit(X, y).model_.n_terms
            for seed in (0, 1)
        )
        differences.append(abs(first - second))
    assert np.mean(differences) <= 1.5


@pytest.mark.slow
def test_the_summary_gives_the_p_value_and_calls_it_weak_only_above_one_in_twenty():
    seen = set()
    for seed in range(30):
        model = classifier(generations=0).fit(*plain_rows(80, "0.55 * x0", seed=seed)).model_
        p_value = record_of(model).decision.p_value
        assert f"p = {p_value:.3g}" in words(model) or "p < 0.001" in words(model)
        assert ("signal is weak" in words(model)) == (p_value > 0.05)
        seen.add((p_value > 0.05, model.n_terms > 0))
    assert seen >= {(False, True), (True, True), (True, False)}


def test_classes_that_one_term_separates_get_no_second():
    X, _ = plain_rows(200)
    assert classifier().fit(X, X["x0"] > 0).model_.columns == ("x0",)


def test_a_group_without_events_gives_a_model():
    X, y = plain_rows()
    groups = np.arange(len(y)) % 5
    y[groups == 0] = 0
    assert {"x0", "x1"} <= set(classifier().fit(X, y, groups=groups).model_.columns)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.slow
def test_a_target_that_is_nearly_always_zero_gives_a_model(family):
    X, y = plain_rows(1000)[0], np.r_[1.0, 2.0, 5.0, np.zeros(997)]
    predictions = (
        lp.PolynomialRegressor(family=family, **QUICK | {"generations": 0}).fit(X, y).predict(X)
    )
    assert predictions.mean() == pytest.approx(y.mean(), rel=1e-3)


@pytest.mark.parametrize("folds", [None, 0])
@pytest.mark.parametrize("digits", [0, 3])
@pytest.mark.slow
def test_the_weights_of_a_survey_add_no_evidence(folds, digits):
    X, y = plain_rows()
    weights = np.random.default_rng(1).uniform(500, 2000, len(y)).round(digits)
    large, small = (classifier(folds=folds).fit(X, y, w).model_ for w in (weights, weights / 1000))
    assert sorted(large.terms) == sorted(small.terms) == ["x0", "x1"]
    assert large.predict_proba(X) == pytest.approx(small.predict_proba(X), abs=0.01)
    assert "like those of a survey" in words(large)


def test_whole_counts_in_an_aggregated_table_count_as_rows():
    X = pd.DataFrame({"dose": np.repeat(np.arange(6.0), 2)})
    y = np.tile([0, 1], 6)
    events = expit(0.1 * X["dose"] - 0.25)
    counts = (2000 * np.where(y, events, 1 - events)).round()
    model = classifier().fit(X, y, counts).model_
    assert model.terms == ["dose"]
    assert "Rows 12,000" in words(model)


@pytest.mark.parametrize("folds", [None, 0])
@pytest.mark.slow
def test_a_class_weight_moves_the_odds_and_adds_no_evidence(folds):
    X, y = plain_rows(600, "1.2 * x0 - 3.1")
    plain = classifier(folds=folds).fit(X, y)
    weighted = classifier(folds=folds, class_weight={0: 1, 1: 10}).fit(X, y)
    assert f"events {y.sum()}," in words(weighted.model_)
    assert weighted.decision_function(X) == pytest.approx(plain.decision_function(X) + np.log(10))
    errors = [one.model_.coefficient_table()["standard_error"] for one in (plain, weighted)]
    assert errors[0].equals(errors[1])


@pytest.mark.slow
def test_a_power_law_over_six_orders_of_magnitude_gets_its_logarithm():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"mass": np.exp(rng.normal(1, 3, 62))})
    y = 8 * X["mass"] ** 0.75 * rng.lognormal(0, 0.6, 62)
    fitted = lp.PolynomialRegressor(family="poisson", generations=4, random_state=0).fit(X, y)
    assert "logarithm" in [kind_of(variable) for variable in fitted.model_.variables]
    assert fitted.model_.n_terms <= 2
    assert fitted.held_out_["score"][fitted.model_.n_terms] > 0.5
    ratios = fitted.predict(X) / (8 * np.exp(0.18) * X["mass"] ** 0.75)
    assert 0.5 < ratios.median() < 2


@pytest.mark.slow
def test_there_is_no_verdict_on_what_was_not_compared():
    X, y = plain_rows(400)
    assert "does as well as any" in words(classifier().fit(X, y).model_)
    assert "linear model" not in words(classifier(max_degree=1, bends=False).fit(X, y).model_)

    X, y = plain_rows(200, "2 * x0 + 2 * x0 * x1", columns=210)
    assert (
        record_of(classifier(generations=0, folds=2).fit(X, y).model_).resampling.beats_linear
        is None
    )


def test_the_indicator_of_one_value_is_not_called_linear():
    X, _ = plain_rows(600)
    X["smoking"] = np.arange(600) % 3 + 1
    y = np.random.default_rng(1).random(600) < expit(3 * (X["smoking"] == 2) - 1.5)
    model = classifier().fit(X, y).model_
    assert "[smoking = 2]" in model.terms
    assert "linear model" not in words(model)


def test_a_short_regression_holds_back_the_outliers_of_a_weak_column_but_not_of_a_strong_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 2)), columns=["strong", "weak"])
    X.loc[0, "strong"] = X.loc[1, "weak"] = 6
    y = 3 * X["strong"] + 0.8 * X["weak"].clip(upper=2) + rng.normal(size=120)
    model = lp.PolynomialRegressor(generations=0, random_state=0).fit(X, y).model_
    with pytest.warns(UserWarning, match="far outside"):
        moves = abs(model.predict(pd.DataFrame(100 * np.eye(2), columns=X.columns)) - y.mean())
    assert model.columns == ("strong", "weak")
    assert moves[0] > 200
    assert moves[1] < 5


def test_no_member_of_the_front_has_a_term_that_follows_from_its_others(loan_classifier):
    X, y = loans()
    for model in loan_classifier.front_:
        assert model.refit(X, y).n_terms == model.n_terms


def awkward_p_value(kind, seed, effect=0.0):
    """Test a table with 20 levels, of which two have the `effect`, and a rare or skewed target."""
    rng, rows = np.random.default_rng(seed), 400
    levels, x = rng.integers(20, size=rows), rng.normal(size=rows)
    scores, weights, groups = effect * (levels < 2), None, None
    if "groups" in kind:
        groups = rng.choice(40, rows, p=rng.dirichlet(np.ones(40)))
        x, scores = x[groups], scores + rng.normal(size=40)[groups]
    X = pd.DataFrame({"level": [f"l{level}" for level in levels], "x": x})
    X = X[["level"]] if "alone" in kind else X
    estimator = classifier(required_terms=["x"] if "required" in kind else None)
    y = rng.random(rows) < expit(scores + x * ("required" in kind) - 3)
    if "lognormal" in kind:
        estimator, y = lp.PolynomialRegressor(), scores + rng.lognormal(size=rows)
    if "exposures" in kind:
        estimator, weights = lp.PolynomialRegressor(family="poisson"), rng.lognormal(size=rows)
        y = rng.poisson(0.1 * weights * np.exp(scores)) / weights
    if "copies" in kind:
        weights = rng.integers(1, 6, rows)
    task, settings = estimator.read_task(y), estimator.merged_settings()
    problem = Problem(
        training_set(task.rows(X, y, weights, groups), task, settings), task, settings
    )
    return 0.9 * signal_p_value(problem, 1, seed)


@pytest.mark.parametrize(
    "kind",
    [
        "rare",
        "rare, alone",
        "rare, copies",
        "rare, groups",
        "rare, required",
        "lognormal",
        "lognormal, groups",
        "exposures",
    ],
)
def test_rare_and_skewed_noise_has_uniform_p_values_and_an_effect_does_not(kind):
    noise = np.array([awkward_p_value(kind, seed) for seed in range(50)])
    assert np.mean(noise <= 0.05) <= 0.12
    assert np.mean(noise) == pytest.approx(0.5, abs=0.11)
    assert np.median([awkward_p_value(kind, seed, effect=3) for seed in range(5)]) < 0.01


@pytest.mark.slow
def test_the_test_for_a_signal_alone_decides_on_the_constant_and_the_least_criterion_is_chosen():
    seen = set()
    for seed in range(12):
        fitted = classifier(generations=0).fit(*plain_rows(52, "0.9 * x0", columns=15, seed=seed))
        has_signal = record_of(fitted.model_).decision.p_value <= 0.15
        assert (fitted.model_.n_terms > 0) == has_signal
        assert min(fitted.front_, key=lambda model: model.criterion) is fitted.model_
        seen.add(has_signal)
    assert seen == {False, True}
