"""Groups, weights and exposures in a model's statistics."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, stdtrit

import deap_logpoly as lp
from deap_logpoly.model import record_of

from ..sandwich import sandwich_errors
from ..tables import PLAIN, model_with
from .cases import regression, visits

FAMILIES = {
    "gaussian": (sm.families.Gaussian(), lambda rng, z: rng.normal(z)),
    "poisson": (sm.families.Poisson(), lambda rng, z: rng.poisson(np.exp(z))),
    "gamma": (sm.families.Gamma(sm.families.links.Log()), lambda rng, z: rng.gamma(3, np.exp(z))),
}


def patients():
    """Draw 100 groups of 10 rows with a shared error. Many rows are equal across groups."""
    rng, groups = np.random.default_rng(0), np.arange(1000) // 10
    X = pd.DataFrame({"dose": rng.integers(0, 4, 100)[groups], "day": rng.integers(0, 3, 1000)})
    return rng, X, 0.3 * X["dose"] - 0.2 * X["day"] + rng.normal(size=100)[groups], groups


def clustered(model, groups):
    return model.fit(cov_type="cluster", cov_kwds={"groups": groups}, tol=1e-12, disp=0)


@pytest.mark.parametrize("family", FAMILIES)
def test_fit_and_refit_have_the_cluster_robust_errors_of_statsmodels(family):
    rng, X, z, groups = patients()
    y, exposure = FAMILIES[family][1](rng, z), {}
    if family == "poisson":
        exposure = {"exposure": rng.uniform(0.5, 2, 1000)}
    expected = clustered(sm.GLM(y, sm.add_constant(X), FAMILIES[family][0], **exposure), groups)
    errors = sandwich_errors(expected, groups)
    assert errors == pytest.approx(expected.bse, rel=0.05)
    weights = exposure.get("exposure", np.ones(1000))
    fit = regression(X, y / weights, family, weights, groups)
    for model in (fit, fit.refit(X, y / weights, weights, groups=[f"p{g}" for g in groups])):
        table = model.coefficient_table().loc[["intercept", *X]]
        assert table["standard_error"].tolist() == pytest.approx(errors, rel=0.005)
        assert "take the 100 groups" in " ".join(model.summary().split())
    dose = fit.effects().set_index("column").loc["dose"]
    value, _, upper = dose[record_of(fit).task.effect_names]
    margin = upper - value if family == "gaussian" else np.log(upper / value)
    error = (dose["end"] - dose["start"]) * table["standard_error"]["dose"]
    # Groups of unequal leverage count as fewer than they are.
    assert stdtrit(99, 0.975) < margin / error < stdtrit(15, 0.975)


def test_classes_have_them_too():
    rng, X, z, groups = patients()
    y, inputs = (rng.random(1000) < expit(z)).astype(int), sm.add_constant(X)
    model = model_with(X, y, list(X), **PLAIN)
    errors = model.refit(X, y, groups=groups).coefficient_table()["standard_error"]
    expected = sandwich_errors(sm.GLM(y, inputs, sm.families.Binomial()).fit(), groups)
    assert errors.tolist() == pytest.approx(expected, rel=0.005)

    y += y * (rng.random(1000) < expit(z - 1))
    fit = sm.MNLogit(y, inputs).fit(disp=0)
    sums = pd.DataFrame(fit.model.score_obs(fit.params.to_numpy().ravel("F"))).groupby(groups).sum()
    bread = np.kron(np.eye(3)[:, 1:] - 1 / 3, np.eye(3)) @ fit.cov_params().to_numpy()
    expected = np.linalg.norm(bread @ sums.to_numpy().T, axis=1) * np.sqrt(100 / 99 * 999 / 994)
    refit = model_with(X, y, list(X), **PLAIN).refit(X, y, groups=groups)
    assert refit.coefficient_table()["standard_error"].tolist() == pytest.approx(expected, rel=0.02)


def test_groups_that_cannot_be_used_are_refused():
    _, X, z, groups = patients()
    model = regression(X, z)
    for labels, cause in [(0 * groups, "one group"), (groups[1:], "each of 1000 rows")]:
        with pytest.raises(ValueError, match=cause):
            model.refit(X, z, groups=labels)
    with pytest.raises(ValueError, match="10 have none"):
        model.refit(X, z, groups=np.where(groups == 3, None, groups))


@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_effects_weigh_rows_as_copies(family):
    rng, X, z, _ = patients()
    model = regression(X, np.exp(z), family).refit(X, np.exp(z), add=[("dose", "day")])
    cells = X.drop_duplicates().reset_index(drop=True)
    copies = rng.integers(0, 9, 12) * (1 + 9 * (cells["day"] == 2))
    expected = model.effects(cells.loc[cells.index.repeat(copies)])
    pd.testing.assert_frame_equal(model.effects(cells, sample_weight=copies), expected)
    with pytest.raises(ValueError, match="pass X"):
        model.effects(sample_weight=copies)


def test_the_cautions_of_rating_cells_count_events():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.arange(64)[:, None] >> np.arange(6) & 1, columns=list("abcdef"))
    X["young"], policies = np.arange(64) % 9 == 0, rng.uniform(1, 700, 64)
    for rate, is_scarce in [(0.1, False), (0.002, True)]:
        model = regression(X, rng.poisson(rate * policies) / policies, "poisson", policies)
        words = " ".join(model.notices)
        assert ("Too few events" in words) == ("Few events stand" in words) == is_scarce
        assert "few rows" not in words.lower()
    model = regression(X[["a"]].mask(X.b + X.c == 2), X.a + 0.5, "poisson", policies)
    assert "Column 'a' is missing in 16 of 64 rows." in model.notices


def test_a_log_link_is_validated_by_observed_over_expected():
    X, counts, years = visits(3000)
    model, (X, counts, years) = regression(X, counts / years, "poisson", years), visits(3000, 1)
    for factor in (1, 1.12):
        found = lp.validate(model, X, factor * counts / years, sample_weight=years)
        value, lower, upper = found.metrics.loc["observed_over_expected"]
        assert value == pytest.approx(factor * counts.sum() / (model.predict(X) @ years))
        assert np.log(upper / lower) == pytest.approx(2 * 1.96 / np.sqrt(counts.sum()), rel=0.1)
        assert any("too low" in caution for caution in found.cautions) == (factor > 1)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_one_term_has_the_same_criterion_recalibrated_as_refitted(family):
    model, (X, counts, _) = regression(*visits()[:2], family), visits(300, seed=1, spread=0.5)
    assert model.recalibrate(X, counts).criterion == pytest.approx(model.refit(X, counts).criterion)
