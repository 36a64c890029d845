"""Studies of estimators, of drawn tables with true columns, and with DEAP's statistics."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import tools
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import deap_logpoly as lp

from ..tables import numeric

OURS = lp.LogisticPolynomialClassifier(folds=2, max_terms=4, generations=2)


def law(seed, name="parity2"):
    return lp.datasets.make_known_law(name, 400, idle_columns=4, random_state=seed)


def split(X, y, seed, classes=True):
    return train_test_split(
        X, y, train_size=0.7, stratify=y if classes else None, random_state=seed
    )


def test_an_estimator_is_seeded_and_judged_by_the_model_that_it_hands_over():
    trees = make_pipeline(ExtraTreesClassifier(5))
    runs = lp.compare({"ours": OURS, "trees": trees}, {"law": law}, seeds=[3], max_fits=150)
    ours, theirs = runs.to_dict("records")
    *rows, true_columns = law(3)
    X, X_test, y, y_test = split(*rows, 3)
    fitted = clone(OURS).set_params(random_state=3, max_fits=150).fit(X, y)
    assert ours["score"] == pytest.approx(roc_auc_score(y_test, fitted.decision_function(X_test)))
    assert (ours["terms"], ours["fits"]) == (fitted.model_.n_terms, fitted.n_fits_)
    assert ours["false_columns"] == len(set(fitted.model_.columns) - set(true_columns))
    assert (ours["missed_columns"], 0 < ours["fits_to_find"] <= ours["fits"]) == (0, True)
    forest = ExtraTreesClassifier(5, random_state=3).fit(X, y)
    assert theirs["score"] == pytest.approx(
        roc_auc_score(y_test, forest.predict_proba(X_test)[:, 1])
    )
    assert np.isnan([theirs[name] for name in ("fits", "terms", "fits_to_find")]).all()
    assert (OURS.random_state, OURS.customise) == (None, None)


def test_other_estimators_are_scored_on_numbers_and_on_several_classes():
    (X, _), iris = numeric(), load_iris(return_X_y=True)
    y = X[:, 0] + X[:, 1] * X[:, 2]
    row = lp.compare({"line": LinearRegression()}, {"t": (X, y)}, seeds=[0]).iloc[0]
    X, X_test, y, y_test = split(X, y, 0, classes=False)
    expected = r2_score(y_test, LinearRegression().fit(X, y).predict(X_test))
    assert row["score"] == pytest.approx(expected)
    logistic = LogisticRegression(max_iter=500)
    row = lp.compare({"logistic": logistic}, {"t": iris}, seeds=[0]).iloc[0]
    X, X_test, y, y_test = split(*iris, 0)
    expected = roc_auc_score(y_test, logistic.fit(X, y).predict_proba(X_test), multi_class="ovr")
    assert row["score"] == pytest.approx(expected)


def test_a_regressor_of_counts_is_measured_by_r2_in_every_column():
    X, _ = numeric()
    y = np.random.default_rng(0).poisson(np.exp(X[:, 0]))
    counts = lp.PolynomialRegressor(family="poisson", folds=0, max_terms=1, generations=1)
    row = lp.compare({"counts": counts}, {"t": (X, y)}, seeds=[0], max_fits=50).iloc[0]
    X, X_test, y, y_test = split(X, y, 0, classes=False)
    fitted = clone(counts).set_params(random_state=0, max_fits=50).fit(X, y)
    held_out, training = r2_score(y_test, fitted.predict(X_test)), r2_score(y, fitted.predict(X))
    found = row[["score", "r2_at_3", "hypervolume", "train_r2_at_3"]].tolist()
    assert found == pytest.approx([held_out, held_out, held_out, training])


def test_fits_to_find_is_the_least_budget_that_finds_the_law():
    def blind(X, y):
        return lp.make_toolbox(X, y, lp.Settings(variation="subtree", max_terms=4))

    def run(max_fits, table=law):
        return lp.compare({"blind": blind}, {"law": table}, seeds=[0], max_fits=max_fits).iloc[0]

    needed = int(run(300)["fits_to_find"])
    enough, too_few = run(needed), run(needed - 1)
    assert enough[["fits_to_find", "false_columns", "missed_columns"]].tolist() == [needed, 0, 0]
    assert np.isnan(too_few["fits_to_find"])
    assert too_few["false_columns"] + too_few["missed_columns"] > 0
    with pytest.raises(ValueError, match="no column 'wage'"):
        run(10, (*law(0)[:2], ["wage"]))


def test_a_store_keeps_drawn_tables_and_estimators_apart(tmp_path):
    study = partial(lp.compare, store=tmp_path / "study.json")
    first = study({"peer": LogisticRegression()}, {"law": law}, seeds=[1])
    longer = study({"peer": LogisticRegression()}, {"law": law}, seeds=[0, 1])
    pd.testing.assert_frame_equal(longer[1:].reset_index(drop=True), first)
    with pytest.raises(ValueError, match="differs in C"):
        study({"peer": LogisticRegression(C=2)}, {"law": law}, seeds=[1])
    with pytest.raises(ValueError, match="of seed 1 differs in cells"):
        study({"peer": LogisticRegression()}, {"law": lambda seed: law(seed + 1)}, seeds=[1])


def test_statistics_are_read_at_each_tenth_of_the_budget():
    stats = tools.MultiStatistics(
        nodes=tools.Statistics(len), fitness=tools.Statistics(lambda one: one.fitness.values)
    )
    stats.register("mean", np.mean, axis=0)
    design = {"seeds": [0], "max_fits": 100, "stats": stats}
    row = lp.compare({"default": lp.make_toolbox}, {"t": numeric()}, **design).iloc[0]
    X, _, y, _ = split(*numeric(), 0)
    for fits in (50, 100):
        run = lp.evolve(lp.make_toolbox(X, y), max_fits=fits, random_state=0, stats=stats)
        chapters = run.logbook.chapters
        assert row[f"nodes_mean_at_{fits}"] == chapters["nodes"][-1]["mean"]
        assert row[f"fitness_mean_1_at_{fits}"] == chapters["fitness"][-1]["mean"][1]
    assert len(row.filter(like="_mean_")) == 30


@pytest.mark.slow
def test_on_noise_a_long_front_scores_no_better_than_a_short_one():
    def one_term(X, y):
        return lp.make_toolbox(X, y, lp.Settings(max_terms=1))

    variants, tables = (
        {"short": one_term, "long": lp.make_toolbox},
        {"t": partial(law, name="noise")},
    )
    runs = lp.compare(variants, tables, seeds=range(20), max_fits=30)
    for metric in ("hypervolume", "score", "auc_at_10"):
        difference = lp.paired_intervals(runs, "short", metric, 0.99).loc["long"]
        assert difference["lower"] <= 0 <= difference["upper"]
    assert abs(runs.groupby("variant")["hypervolume"].mean()["long"]) < 0.04
