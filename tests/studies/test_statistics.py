from itertools import product

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import friedmanchisquare, rankdata, ttest_rel, wilcoxon
from statsmodels.stats.multitest import multipletests

import deap_logpoly as lp

GAINS = {"old": 0, "same": 0, "better": 0.02, "far better": 0.1, "worse": -0.01}
OTHERS = list(GAINS)[1:]


@pytest.fixture
def results():
    keys = product(range(9), ["loans", "cells"], GAINS)
    runs = pd.DataFrame(keys, columns=["seed", "table", "variant"])
    gains = runs["variant"].map(GAINS)
    noise = np.random.normal(0, 0.03, len(runs)) * (gains != 0)
    return runs.assign(hypervolume=0.7 + runs["seed"] / 100 + gains + noise)


def test_the_statistics_are_those_of_scipy_and_statsmodels(results):
    found = lp.paired_intervals(results, "old", confidence=0.9)
    seeds = results.pivot_table("hypervolume", "seed", "variant")
    assert list(found.index) == OTHERS
    for name in OTHERS[1:]:
        pair = seeds[name], seeds["old"]
        expected = *ttest_rel(*pair).confidence_interval(0.9), wilcoxon(*pair).pvalue
        assert found.loc[name, ["lower", "upper", "p"]].tolist() == pytest.approx(expected)
        assert found.loc[name, "wins"] == pytest.approx((pair[0] > pair[1]).mean())
    assert found.loc["same", ["difference", "p", "wins"]].tolist() == [0, 1, 0.5]
    assert found["p_holm"].tolist() == pytest.approx(multipletests(found["p"], method="holm")[1])


def test_table_by_table(results):
    found = lp.paired_intervals(results, "old", by_table=True)
    for table, runs in results.groupby("table"):
        alone = lp.paired_intervals(runs, "old").drop(columns="p_holm")
        pd.testing.assert_frame_equal(found.loc[table].drop(columns="p_holm"), alone)
    assert found["p_holm"].tolist() == pytest.approx(multipletests(found["p"], method="holm")[1])
    ax = lp.plots.plot_comparison(found, ax=Figure().subplots())
    assert ax.get_yticklabels()[1].get_text() == "cells: better"


def test_a_measure_that_no_run_has_gives_no_verdict(results):
    found = lp.paired_intervals(
        results.assign(train_hypervolume=np.nan), "old", "train_hypervolume"
    )
    assert found[["difference", "p", "p_holm", "wins"]].isna().all(axis=None)


@pytest.mark.parametrize("wrong", [{"baseline": "new"}, {"metric": "auc"}, {"confidence": 95}])
def test_a_wrong_argument_is_named(results, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        lp.paired_intervals(results, **{"baseline": "old"} | wrong)


def test_the_summary_holds_the_baseline_and_prints_as_latex(results):
    summary = lp.summarise(results.replace("far better", "far_better"), "old")
    runs = results.pivot(index=["seed", "table"], columns="variant", values="hypervolume")
    runs = runs[list(GAINS)]
    assert summary["mean"].tolist() == pytest.approx(runs.mean().tolist())
    assert summary["rank"].tolist() == pytest.approx(rankdata(-runs, axis=1).mean(axis=0))
    assert summary["difference"].tolist() == pytest.approx(summary["mean"] - runs["old"].mean())
    assert summary["p_holm"][1:].tolist() == lp.paired_intervals(results, "old")["p_holm"].tolist()
    latex = summary.to_latex()
    assert "_" not in latex.replace(r"\_", "")
    assert "nan" not in latex.lower()


def test_over_tables_the_tests_are_friedmans_and_nemenyis(results):
    results = results.rename(columns={"seed": "table", "table": "seed"})
    summary = lp.summarise(results, "old", over="tables")
    means = results.pivot_table("hypervolume", "table", "variant")
    expected = friedmanchisquare(*means.T.values).pvalue
    assert summary.attrs["p_friedman"] == pytest.approx(expected, abs=1e-3)
    # Demšar (2006) tabulates q = 2.728 for five variants.
    expected = 2.728 * np.sqrt(5 * 6 / (6 * 9))
    assert summary.attrs["critical_difference"] == pytest.approx(expected, abs=1e-3)
    ax = lp.plots.plot_ranks(summary, ax=Figure().subplots())
    assert ax.get_yticklabels()[0].get_text() == "far better"


def frame(metric, unit="seed", **values):
    """Make the runs of a study from each variant's values, which are by seed or by table."""
    runs = pd.DataFrame(values).rename_axis(unit).reset_index()
    runs = runs.melt(unit, var_name="variant", value_name=metric)
    return runs.assign(**{"table" if unit == "seed" else "seed": 0})


def test_friedmans_p_is_exact_for_a_few_tables():
    runs = frame("score", "table", a=[0.5, 0.6, 0.7, 0.8], b=[0.6, 0.7, 0.8, 0.9])
    summary = lp.summarise(runs, "a", "score", over="tables")
    assert summary.attrs["p_friedman"] == pytest.approx(2 / 2**4)


@pytest.mark.parametrize("unit", ["seed", "table"])
def test_rounding_is_no_win(unit):
    runs = frame("score", unit, a=[0.3] * 8, b=[0.1 + 0.2] * 8)
    summary = lp.summarise(runs, "a", "score", over=f"{unit}s")
    assert (summary["rank"].tolist(), summary.loc["b", "p_holm"]) == ([1.5, 1.5], 1)
    assert lp.paired_intervals(runs, "a", "score").loc["b", "wins"] == 0.5


GAPS = {"a": [10, *[310] * 5], "b": [50, *[80] * 5], "c": [20, *[np.nan] * 5]}


def test_a_variant_with_gaps_leaves_the_means_of_the_others_alone():
    summary = lp.summarise(frame("cost", **GAPS), "a", "cost", higher_is_better=False)
    assert summary[["mean", "runs"]].to_numpy().tolist() == [[260, 6], [75, 6], [20, 1]]
    assert summary.loc["b", "rank"] < summary.loc["a", "rank"]


def test_a_run_that_never_found_the_law_counts_with_the_fits_that_it_spent():
    runs = frame("fits_to_find", **GAPS, never=[np.nan] * 6, foreign=[np.nan] * 6)
    runs = runs.assign(fits=400, missed_columns=np.where(runs["variant"] == "foreign", np.nan, 0))
    summary = lp.summarise(runs, "a", "fits_to_find")
    assert summary["share_found"][:4].tolist() == [1, 1, 1 / 6, 0]
    assert summary["expected_fits"][:4].tolist() == [260, 75, 20 + 5 * 400, np.inf]
    assert summary.loc["foreign", ["share_found", "expected_fits", "p_holm"]].isna().all()
    assert summary["rank"][:4].sort_values().index.tolist() == ["b", "a", "c", "never"]
    assert lp.paired_intervals(runs, "a", "fits_to_find").loc["never", "p"] == 2 / 2**6
