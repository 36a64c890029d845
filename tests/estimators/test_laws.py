"""The default search finds a known law and nothing else, and says how sure it is."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import deap_logpoly as lp

from ..tables import verdict_of


def classifier(X, y, **parameters):
    usual = {"folds": 5, "generations": 6, "max_terms": 6, "random_state": 0}
    return lp.LogisticPolynomialClassifier(**usual | parameters).fit(X, y)


def normal(rows, names="abcd", seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=list(names))


def drawn(log_odds):
    return (np.random.default_rng(1).random(len(log_odds)) < expit(log_odds)).astype(int)


@pytest.mark.parametrize("law", ["parity4", "product3", "genotypes3"])
@pytest.mark.slow
def test_a_law_that_no_single_column_shows_is_found(law):
    X, y, true_columns = lp.datasets.make_known_law(law, 1500, random_state=0)
    fitted = classifier(X, y, folds=2, generations=20, max_terms=3)
    assert set(fitted.model_.columns) == set(true_columns)
    assert list(fitted.stability_[true_columns]) == [1] * len(true_columns)


@pytest.mark.slow
def test_the_default_finds_a_pair_among_300_inputs():
    X, y, pair = lp.datasets.make_known_law("parity2", 1000, idle_columns=298, random_state=0)
    model = lp.LogisticPolynomialClassifier(random_state=0).fit(X, y).model_
    assert set(pair) <= set(model.columns)
    assert len(model.columns) <= 3


def test_without_generations_it_is_not():
    X, y, _ = lp.datasets.make_known_law("parity4", 1500, random_state=0)
    assert classifier(X, y, folds=2, generations=0).model_.n_terms == 0


@pytest.mark.parametrize(
    ("law", "term"),
    [
        ("skewed_line", "x3"),
        ("logarithm", "ln(x3)"),
        ("step", "[x3 > 45]"),
        ("centred_product", "(x2 - 50)*(x4 - 50)"),
    ],
)
@pytest.mark.slow
def test_a_term_comes_back_in_its_own_shape(law, term):
    X, y, _ = lp.datasets.make_known_law(law, 4000, random_state=0)
    model = classifier(X, y, folds=2, max_terms=3).model_
    assert model.n_terms == 1
    assert str(model).splitlines()[0].endswith(f"*{term}")


@pytest.mark.parametrize(
    ("law", "terms"), [("3 * a + 1", 1), ("a * b", 1), ("a * b + 2 * c - 0.001 * d", 3)]
)
def test_a_law_without_noise_is_exact_even_outside_the_training_range(law, terms):
    X, far = np.exp(normal(300)), 100 * normal(20, seed=1)
    regressor = lp.PolynomialRegressor(folds=2, generations=6, max_terms=5, random_state=0)
    regressor.fit(X, X.eval(law).to_numpy())
    assert regressor.model_.n_terms == terms
    assert regressor.predict(far) == pytest.approx(far.eval(law), rel=1e-6)


def fits_to_noise(task, generations, seeds):
    parameters = {"folds": 2 if generations else 5, "generations": generations, "max_terms": 3}
    for seed in range(seeds):
        if task.endswith("classes"):
            search = lp.LogisticPolynomialClassifier(**parameters, random_state=0)
        else:
            search = lp.PolynomialRegressor(family=task, **parameters, random_state=0)
        y = np.random.default_rng([seed, 1]).integers(0, 2 if task == "two classes" else 3, 120)
        yield search.fit(normal(120, seed=seed), y)


@pytest.mark.parametrize("task", ["two classes", "three classes", "gaussian", "poisson"])
@pytest.mark.parametrize(
    ("generations", "seeds"), [(0, 8), pytest.param(6, 3, marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_noise_mostly_gives_the_constant_model(task, generations, seeds):
    constant = [one for one in fits_to_noise(task, generations, seeds) if not one.model_.n_terms]
    assert len(constant) >= 0.6 * seeds
    for search in constant:
        (verdict,) = verdict_of(search.model_)
        assert verdict.startswith("No formula beats the constant")
        assert any(f"with {', '.join(model.terms)}." in verdict for model in search.front_[1:])
        assert lp.choose_model(search.front_) == search.model_
        assert not search.stability_.any()


def test_a_required_term_stays_where_there_is_no_signal():
    fitted = classifier(normal(240), drawn(np.zeros(240)), generations=0, required_terms=["b"])
    assert fitted.model_.columns == ("b",)
    assert "No formula beats the required terms" in fitted.model_.summary()


def test_the_verdict_says_so_if_max_terms_leaves_no_room_beside_the_required_terms():
    X = normal(240)
    y = drawn(2 * X["a"] + 2 * X["b"])
    fitted = classifier(X, y, generations=0, required_terms=["b"], max_terms=1)
    (verdict,) = verdict_of(fitted.model_)
    assert "max_terms, or another limit, leaves no room" in verdict
    page = lp.html_report(fitted.front_, fitted.model_, X, y)
    assert "No formula beats" not in page
    assert "Other rows may give other columns" not in page


def test_a_required_term_is_in_every_member_whichever_form_the_searches_give_it():
    X = np.exp(normal(300))
    y = drawn(np.log(X.eval("a * b / c")))
    required = {"required_terms": ["a", ("b", "d")], "hierarchy": True, "monotone": {"c": -1}}
    for model in classifier(X, y, generations=1, **required).front_:
        assert {"a", "b", "d"} <= set(model.columns)


@pytest.mark.slow
def test_the_held_out_auc_of_noise_centres_on_a_half():
    aucs = []
    for seed in range(6):
        X = np.exp(normal(120, "abcdefgh", seed))
        y = np.random.default_rng([seed, 1]).integers(0, 2, len(X))
        aucs.append(classifier(X, y, generations=0, max_terms=4).held_out_["score"][4])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


@pytest.mark.slow
def test_the_held_out_score_foretells_that_of_new_rows():
    X = normal(12_000)
    y = drawn(X.eval("a + b * c"))
    fitted = classifier(X[:2000], y[:2000])
    new = roc_auc_score(y[2000:], fitted.decision_function(X[2000:]))
    assert list(fitted.held_out_.index[:3]) == [0, 1, 2]
    assert fitted.held_out_["score"][fitted.model_.n_terms] == pytest.approx(new, abs=0.02)
    assert fitted.stability_.to_dict() == {"a": 1, "b": 1, "c": 1, "d": 0}
    assert "linear model" not in fitted.model_.summary()


def test_near_copies_stand_in_for_each_other_and_a_line_is_called_linear():
    X = normal(400)
    X["twin"] = X["a"] + 0.1 * X.pop("d")
    summary = " ".join(classifier(X, drawn(X["a"] - X["b"])).model_.summary().split())
    assert "'twin' can stand in for 'a'" in summary or "'a' can stand in for 'twin'" in summary
    assert "A linear model" in summary


def test_without_folds_there_is_no_held_out_evidence():
    X = normal(200)
    fitted = classifier(X, drawn(2 * X["a"]), folds=0)
    assert (fitted.held_out_, fitted.stability_) == (None, None)
    assert fitted.model_.criterion == min(model.criterion for model in fitted.front_)


def test_a_table_too_small_for_folds_falls_back_and_says_so():
    X = pd.DataFrame({"x": [-4, -3, -2, -1, 1, 2, 3, 4]})
    fitted = classifier(X, X["x"] > 0, folds=None)
    assert fitted.held_out_ is None
    assert list(fitted.predict(X)) == list(X["x"] > 0)
    assert "only 8 rows" in " ".join(fitted.model_.notices)


@pytest.mark.slow
@pytest.mark.parametrize("law", ["a**6 - 2 * a**4 + a**2", "a**4 - a**3 + b**2 / 2 - b"])
def test_a_polynomial_that_bends_can_imitate_is_still_found_exactly(law):
    X = pd.DataFrame(np.random.default_rng(2).uniform(-2, 3, (300, 3)), columns=list("abc"))
    model = lp.PolynomialRegressor(random_state=0).fit(X, X.eval(law)).model_
    assert model.predict(3 * X) == pytest.approx((3 * X).eval(law).to_numpy(), rel=1e-5, abs=1e-3)
