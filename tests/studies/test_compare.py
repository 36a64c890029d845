import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import tools
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

import deap_logpoly as lp

from ..tables import numeric

SAMPLES = Path(__file__).parent.parent / "samples"


def variant(**overrides):
    return lambda X, y: lp.make_toolbox(
        X, y, lp.Settings.paper(solver="newton", population_size=10, **overrides)
    )


VARIANTS = {"blind": variant(), "guided": variant(variation="guided")}


def study(table, variants=VARIANTS, **keywords):
    return lp.compare(
        variants, {"ionosphere10": table}, **{"seeds": range(3), "max_fits": 80} | keywords
    )


@pytest.fixture(scope="module")
def results(ionosphere10):
    return study(ionosphere10, seeds=range(2), max_fits=40)


def all_evaluated(toolbox):
    """Run as a study with seed 5 would, and make the model of every small tree evaluated."""
    evaluate, trees = toolbox.evaluate, {}

    def noting(tree):
        values = evaluate(tree)
        if hasattr(values, "fit") and 0 < len(values.fit.polynomial) <= 8:
            trees[values.fit.polynomial] = list(tree)
        return values

    toolbox.register("evaluate", noting)
    lp.evolve(toolbox, random_state=5, max_fits=40)
    return list(map(toolbox.model, trees.values()))


def assert_measured(row, front, split, score, name, chance):
    """Check a row for the budgets 1 to 8 against scikit-learn's `score`."""
    X, X_test, y, y_test = split
    front = sorted(front, key=lambda m: (-score(m, X, y), m.n_terms))
    for prefix, rows in {"": (X_test, y_test), "train_": (X, y)}.items():
        area = 0
        for k in range(1, 9):
            model = next(m for m in front if m.n_terms <= k)
            assert row[f"{prefix}{name}_at_{k}"] == pytest.approx(score(model, *rows))
            area += score(model, *rows) - chance
        assert row[f"{prefix}hypervolume"] == pytest.approx(area / (8 * (1 - chance)))


@pytest.mark.parametrize("split_seed", [None, 2])
def test_the_measures_follow_their_definitions(ionosphere10, split_seed):
    design = {"seeds": [5], "budgets": range(1, 9), "split_seed": split_seed, "max_fits": 40}
    row = study(ionosphere10, {"blind": variant()}, **design).iloc[0]
    split = train_test_split(
        *ionosphere10, train_size=0.7, stratify=ionosphere10[1], random_state=split_seed or 5
    )
    front = all_evaluated(variant()(split[0], split[2]))
    assert_measured(
        row, front, split, lambda m, X, y: roc_auc_score(y, m.decision_function(X)), "auc", 0.5
    )


@pytest.mark.parametrize("rounded", [False, True])
def test_a_regression_is_measured_by_r2_on_a_plain_split(rounded):
    X, _ = numeric()
    y = X[:, 0] + X[:, 1] * X[:, 2] + np.random.normal(size=len(X))
    y = y.clip(-2, 2).round() if rounded else y

    def ours(X, y):
        return lp.make_regression_toolbox(X, y, lp.Settings(variation="subtree"))

    row = study((X, y), {"ours": ours}, seeds=[5], budgets=range(1, 9), max_fits=40).iloc[0]
    split = train_test_split(X, y, train_size=0.7, random_state=5)
    front = all_evaluated(ours(split[0], split[2]))
    assert_measured(row, front, split, lambda m, X, y: r2_score(y, m.predict(X)), "r2", 0)
    assert "auc_at_3" not in row


def test_three_classes_are_studied_like_two():
    runs = study(load_iris(return_X_y=True), seeds=[0], max_fits=30)
    assert (runs[["auc_at_5", "train_auc_at_5", "hypervolume"]] > 0.8).all(axis=None)


def test_fits_are_equal(results):
    assert results["fits"].between(40, 45).all()  # A guided operator may fit a parent.


@pytest.mark.parametrize("fits", [4, 20, 40])
def test_progress_is_what_a_shorter_study_ends_with(ionosphere10, results, fits):
    shorter = study(ionosphere10, {"blind": variant()}, max_fits=fits, seeds=[0])
    assert results[f"progress_at_{fits}"][0] == shorter["train_hypervolume"].item()


def test_progress_counts_the_fits_that_make_the_first_population(ionosphere10):
    longer, shorter = (
        study(ionosphere10, {"default": lp.make_toolbox}, max_fits=fits, seeds=[0])
        for fits in (100, 10)
    )
    assert longer["progress_at_10"].item() == pytest.approx(shorter["train_hypervolume"].item())
    assert longer["progress_at_10"].item() > 0.8


def test_a_plot_names_the_call_that_it_needs(results):
    summary = lp.summarise(results, "blind")
    with pytest.raises(ValueError, match="result of paired_intervals"):
        lp.plots.plot_comparison(summary)
    with pytest.raises(ValueError, match="result of compare"):
        lp.plots.plot_convergence(summary)


def test_the_convergence_plot_shows_the_mean_progress(results):
    ax = lp.plots.plot_convergence(results, ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().texts] == list(VARIANTS)
    final = results.groupby("variant")["train_hypervolume"].mean()["guided"]
    assert ax.lines[1].get_xydata()[-1] == pytest.approx([40, final])


def test_an_interrupted_study_continues(ionosphere10, tmp_path):
    store, built = tmp_path / "study.json", []

    def fragile(X, y):
        built.append(None)
        if len(built) == 4:
            raise KeyboardInterrupt
        return variant()(X, y)

    with pytest.raises(KeyboardInterrupt):
        study(ionosphere10, {"blind": fragile}, store=store, max_fits=15)
    resumed = study(ionosphere10, {"blind": fragile}, store=store, max_fits=15)
    assert len(built) == 6  # One check of the variant, and the one run that was left.
    whole = study(ionosphere10, {"blind": variant()}, max_fits=15)
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_study_opens_and_is_not_mixed_with_another(ionosphere10, tmp_path, version):
    sample = SAMPLES / f"study-{version}.json"
    store = Path(shutil.copy(sample, tmp_path))
    stored = pd.DataFrame(json.loads(sample.read_text())["content"]["runs"])
    opened = study(ionosphere10, store=store)
    pd.testing.assert_frame_equal(opened[stored.columns], stored)
    assert opened.drop(columns=stored.columns).isna().all(axis=None)
    for other in ({"max_fits": 90}, {"split_seed": 0}, {"variants": {"blind": variant(ridge=1)}}):
        with pytest.raises(ValueError, match="another study"):
            study(ionosphere10, store=store, **other)
    assert store.read_bytes() == sample.read_bytes()


@pytest.mark.slow
def test_a_version_1_study_takes_new_runs_and_keeps_its_own(ionosphere10, tmp_path):
    store = Path(shutil.copy(SAMPLES / "study-1.json", tmp_path))
    old = study(ionosphere10, store=store)
    with pytest.raises(ValueError, match="no record"):
        lp.plots.plot_convergence(old)
    with pytest.warns(UserWarning, match="earlier release"):
        longer = study(ionosphere10, store=store, seeds=range(4))
    assert json.loads(store.read_text())["version"] == 4
    pd.testing.assert_frame_equal(longer[:6], old, check_dtype=False)
    pd.testing.assert_frame_equal(study(ionosphere10, store=store, seeds=range(4)), longer)
    assert lp.paired_intervals(longer, "blind", "train_hypervolume")["pairs"].tolist() == [1]


def test_a_version_3_study_opens_whole_and_takes_new_runs(tmp_path):
    store = Path(shutil.copy(SAMPLES / "study-3.json", tmp_path))
    stored = pd.DataFrame(json.loads(store.read_text())["content"]["runs"])
    X = pd.read_csv(SAMPLES / "e9da632" / "loans.csv")
    variants = {
        "toolbox": lp.make_toolbox,
        "estimator": lp.LogisticPolynomialClassifier(folds=2, max_terms=3),
    }
    tables = {"loans": (X.drop(columns="Status"), X["Status"], ["Income", "Records"])}
    stats = tools.Statistics(len)
    stats.register("most", max)
    run = partial(lp.compare, variants, tables, max_fits=30, stats=stats, store=store)
    opened = run(seeds=[0])
    assert (opened.attrs["reused"], set(opened)) == (2, set(stored))
    pd.testing.assert_frame_equal(opened[stored.columns], stored)
    pd.testing.assert_frame_equal(run(seeds=[0, 1])[:2], opened)


def test_an_edit_to_a_held_out_row_is_noticed(ionosphere10, tmp_path):
    (X, y), design = ionosphere10, {"seeds": [0], "max_fits": 10, "store": tmp_path / "study.json"}
    study((X, y), **design)
    held_out = train_test_split(X, train_size=0.7, stratify=y, random_state=0)[1].index[0]
    with pytest.raises(ValueError, match="the table 'ionosphere10' differs"):
        study((X.assign(x3=X["x3"].mask(X.index == held_out, 0.123)), y), **design)


def test_a_limit_of_time_charges_for_an_operators_own_work(ionosphere10, monkeypatch):
    """The clock is simulated: a fit takes a second, and a costly mutation nine more."""
    clock = [0.0]
    monkeypatch.setattr("time.thread_time", lambda: clock[0])

    def taking(seconds, operator):
        def timed(individual):
            clock[0] += seconds
            return operator(individual)

        return timed

    def variant_with(seconds):
        def make(X, y):
            toolbox = lp.make_toolbox(X, y, lp.Settings(variation="terms", population_size=10))
            toolbox.register("evaluate", taking(1, toolbox.evaluate))
            toolbox.register("mutate", taking(seconds, toolbox.mutate))
            return toolbox

        return make

    variants = {"cheap": variant_with(0), "costly": variant_with(9)}
    runs = study(ionosphere10, variants, seeds=[0], max_fits=None, max_time=400)
    fits, seconds = (runs.set_index("variant")[name] for name in ("fits", "seconds"))
    assert fits["cheap"] > 4 * fits["costly"]
    assert seconds.between(400, 500).all()
    both = study(ionosphere10, variants, seeds=[0], max_fits=20, max_time=4000)
    assert both["fits"].tolist() == [20, 20]


def test_a_stored_study_refuses_another_limit_of_time(ionosphere10, tmp_path):
    arguments = {"seeds": [0], "max_fits": 12, "store": tmp_path / "study.json"}
    study(ionosphere10, max_time=100, **arguments)
    with pytest.raises(ValueError, match="another study"):
        study(ionosphere10, max_time=200, **arguments)
    with pytest.raises(ValueError, match="max_time"):
        study(ionosphere10, max_time=-1)
