import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.glm import Binomial, TermColumns, fit_with_signs

from ..tables import PLAIN, loans, model_with

FAR = np.r_[-1e9, -1e3, np.linspace(-4, 4, 33), 1e3, 1e9]


def unruly(seed, rows=250):
    """A table whose truth is far from monotone in a and b."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    X["flag"], X["kind"] = rng.integers(0, 2, rows), rng.choice(list("pqr"), rows)
    parts = [X.a, X.b, X.a**2, X.a * X.b, X.a * X.c, X.b * X.flag, X.a * (X.kind == "p"), abs(X.b)]
    z = 1.5 * rng.normal(size=8) @ np.array(parts) + rng.logistic(size=rows)
    return X.assign(c=X.c.mask(rng.random(rows) < 0.1)), z


@settings(max_examples=10)
@given(
    seed=st.integers(0, 1000),
    ways=st.tuples(st.sampled_from([-1, 1]), st.sampled_from([-1, 1])),
    regression=st.booleans(),
    search=st.sampled_from([{}, PLAIN, {"variation": "subtree"}, {"clip": False, "bends": True}]),
)
@pytest.mark.slow
def test_every_member_is_monotone_everywhere_and_after_a_refit(seed, ways, regression, search):
    def table(seed):
        X, z = unruly(seed)
        return X, z if regression else z > np.median(z)

    kind = lp.PolynomialRegressor if regression else lp.LogisticPolynomialClassifier
    monotone, search = dict(zip("ab", ways, strict=True)), lp.Settings(generations=2, **search)
    front = (
        kind(settings=search, folds=seed % 2, max_terms=6, monotone=monotone, random_state=0)
        .fit(*table(seed))
        .front_
    )
    rows = unruly(seed + 1, rows=12)[0]
    rows.loc[:5, ["a", "b", "c", "flag"]] *= -50
    for model in [*front, lp.choose_model(front, max_terms=3).refit(*table(seed + 2))]:
        for column, way in monotone.items():
            grid = rows.loc[rows.index.repeat(len(FAR))].assign(**{column: np.tile(FAR, len(rows))})
            scores = model.predict(grid) if regression else model.decision_function(grid)
            assert (way * np.diff(scores.reshape(len(rows), -1)) >= 0).all()


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_a_fit_with_signs_is_the_bounded_optimum(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(5, 5)) @ rng.normal(size=(5, 150))
    y, ones = 1.0 * (rng.random(150) < expit(values[0] - values[1])), np.ones(150)
    design = TermColumns(values, ones).design([(i,) for i in range(5)]).matrix
    signs, family = np.r_[0, rng.integers(-1, 2, 5)], Binomial(y, ones)
    fit = fit_with_signs(family, design, np.zeros(6), signs)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    best = minimize(lambda b: 2 * family.losses(b @ design).sum(), np.zeros(6), bounds=bounds)
    assert (signs * fit.coefficients >= 0).all()
    assert fit.deviance <= best.fun + 1e-5


def test_a_true_direction_costs_nothing_and_a_false_one_is_held_at_zero(tmp_path):
    X, y = loans()
    free, true, false = (
        model_with(X, y, ["Income", "Records"], positive="bad", monotone={"Income": way})
        for way in (0, -1, 1)
    )
    assert true.coefficient_table().equals(free.coefficient_table())
    false.save(tmp_path / "model.json")
    for model in (false, lp.load(tmp_path / "model.json").refit(*loans(seed=1))):
        assert model.coefficient_table()["coefficient"].iloc[1] == 0
        assert "never falls with 'Income'" in model.summary()
        assert "Separation" not in model.summary()


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ({"monotone": {"Wage": 1}}, "no column 'Wage'"),
        ({"monotone": {"Home": 1}}, "'Home' holds text"),
        ({"monotone": {"Age": 2}}, "monotone.*Age.*-1, 0 or 1"),
        ({"monotone": {"Age": 1, 0: -1}}, "'Age' cannot be both"),
        ({"monotone": {"Age": 1}, "forbidden_inputs": ["Age"]}, "'Age', which is forbidden"),
        ({"monotone": {"Age": 1}, "required_terms": [("Age", "Age")]}, "Age.*monotone"),
        ({"required_terms": ["Home"], "max_terms": 1}, "2 required terms"),
    ],
)
def test_impossible_constraints_name_the_cause(constraint, cause):
    with pytest.raises(ValueError, match=cause):
        lp.make_toolbox(*loans(), lp.Settings(**constraint))


def test_a_text_column_is_required_whole_against_its_commonest_level():
    X, y = loans()
    search = lp.LogisticPolynomialClassifier(required_terms=["Home"], max_terms=4, generations=1)
    levels = {f"[Home = {level}]" for level in X["Home"].value_counts().index[1:]}
    assert all(levels <= set(model.terms) for model in search.fit(X, y).front_)


def test_the_complement_of_a_flag_cannot_turn_a_monotone_model_round():
    X, z = unruly(0)
    y = z - 9 * X["flag"]
    settings = lp.Settings(required_terms=["a"], max_terms=1, generations=0, monotone={"flag": 1})
    (model,) = lp.evolve(lp.make_regression_toolbox(X, y, settings), random_state=0).front
    try:
        model = model.refit(X, y, add=["[flag = 0]"])
    except ValueError as refusal:
        assert "monotone" in str(refusal)
    assert (model.predict(X.assign(flag=1)) >= model.predict(X.assign(flag=0))).all()
