"""Every script runs at a tiny size, and the saved results redraw every committed figure."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments import make_tables

from .tables import numeric

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run(monkeypatch, two_folds):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        importlib.import_module(f"experiments.{script}").main()

    return run


@pytest.mark.parametrize(
    ("script", "prefix"),
    [
        ("paper", "paper"),
        ("benchmark", "benchmark"),
        ("feature_selection", "selection"),
        ("operators", "operators"),
        ("laws", "laws"),
    ],
)
@pytest.mark.slow
def test_redrawing(run, script, prefix, tmp_path):
    run(script, "--redraw", "--figures", tmp_path)
    committed = {path.name for path in ROOT.glob(f"figures/{prefix}*")}
    assert {path.name for path in tmp_path.iterdir()} == committed != set()


@pytest.mark.parametrize(
    ("command", "result"),
    [
        (
            "operators --studies conjunctions --seeds 1 --fits 3 --jobs 1",
            "operators.csv",
        ),
        ("laws --suites planted --models generations=0 lasso --seeds 1 --jobs 1", "laws.csv"),
        ("powers --laws current pendulum thin_lens --noise 0.01 --jobs 1", "powers.csv"),
        ("feature_selection --seeds 1 --generations 1 --tiny", "selection_methods.csv"),
        ("speed --shrink 100 --only bends solvers qda explain", "speed.csv"),
    ],
)
@pytest.mark.slow
def test_a_tiny_run_saves_results(run, command, result, tmp_path):
    run(*command.split(), "--results", tmp_path, "--figures", tmp_path)
    assert (tmp_path / result).stat().st_size > 200


@pytest.mark.slow
def test_the_panel_sets_a_run_beside_the_saved_ones(run, tmp_path):
    quick = '{"generations":2,"max_terms":5,"folds":2}'
    options = "--suites", "exact", "--splits", 1, "--jobs", 1, "--parameters", quick
    for label in ("first", "second", "first"):
        run("panel", tmp_path, *options, "--label", label, "--results", tmp_path)
    results = pd.read_csv(tmp_path / "panel.csv")
    assert results.groupby("label").size().to_dict() == {"first": 5, "second": 5}
    assert results.query("table == 'product'")["found"].all()


@pytest.mark.slow
def test_the_papers_quick_run_writes_only_to_its_folder(run, tmp_path):
    saved = (ROOT / "experiments" / "results" / "paper.json").read_bytes()
    run("paper", "--quick", tmp_path, "--runs=1", "--generations=1", "--vector")
    expected = {"paper.json", "paper_5_discovery.png", "paper_3_roc.pdf"}
    assert expected <= {path.name for path in tmp_path.iterdir()}
    assert (ROOT / "experiments" / "results" / "paper.json").read_bytes() == saved


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.slow
def test_the_benchmark_adds_each_model_to_the_saved_results(run, task, tmp_path):
    X, _ = numeric(rows=90, columns=3)
    y = np.digitize(
        X[:, 0], {"binary": [0], "multiclass": [-0.5, 0.5]}.get(task, np.arange(-3, 3, 0.2))
    )
    pd.DataFrame(X).assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    for model in ("deap_logpoly", "linear"):
        out = ("--results", tmp_path / "out", "--name=tiny")
        run("benchmark", tmp_path, f"--task={task}", "--splits=1", *out, "--models", model)
    results = pd.read_csv(tmp_path / "out" / "tiny.csv")
    assert set(results["model"]) == {"deap_logpoly", "linear"}
    assert results["score"].min() > 0.8


def test_the_further_tables_are_written_with_the_target_last(run, tmp_path):
    run("make_tables", tmp_path, "--tables", "Auto")
    table = pd.read_csv(tmp_path / "tuning" / "regression" / "Auto.csv")
    assert (table.shape, table.columns[-1]) == ((392, 8), "mpg")
    tuning, aside = (
        {name for group, tables in make_tables.GROUPS.items() if use in group for name in tables}
        for use in ("tuning", "aside")
    )
    assert not tuning & aside


@pytest.mark.slow
def test_sympy_confirms_a_law_with_a_pole_and_no_series(run, tmp_path):
    (tmp_path / "laws.csv").write_text(
        "Filename,Formula,v1_name,v1_low,v1_high,v2_name,v2_low,v2_high\n"
        "doppler,1/(1-v/c),v,1,2,c,3,10\n"
        "arc,arcsin(v/c),v,1,2,c,3,10\n"
    )
    run("feynman", tmp_path / "laws.csv", "--noise", 0, "--jobs", 1, "--results", tmp_path)
    assert pd.read_csv(tmp_path / "feynman.csv")["confirmed"].tolist() == [True, False]
