"""Each script in examples/ runs, and shows what it claims."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def run(name, **arguments):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](**arguments)


@pytest.mark.slow
def test_typed_rules():
    assert run("typed_rules") > 0.85


@pytest.mark.slow
def test_zdt1():
    assert run("zdt1", seeds=[0]) > 0.9


@pytest.mark.slow
def test_islands():
    assert run("islands") > 0.95


@pytest.mark.slow
def test_new_mutation():
    results = run("new_mutation", seeds=[0], max_fits=200)
    assert results[["false_columns", "missed_columns"]].to_numpy().tolist() == [[0, 0], [0, 0]]


@pytest.mark.slow
def test_new_selector(capsys):
    results = run("new_selector", seeds=range(2), max_fits=60)
    assert results["train_hypervolume"].nunique() > 3
    assert Path("convergence.png").exists()
    assert "logit" in capsys.readouterr().out


def test_age_fitness():
    results = run("age_fitness", seeds=[0], max_fits=100)
    assert results["algorithm"].tolist() == ["simple", "eaAgeFitness"]
    assert (results["train_hypervolume"] > results["progress_at_30"]).all()


@pytest.mark.slow
def test_koza_baseline():
    assert (run("koza_baseline", seeds=range(2), max_fits=100)["mean"] > 0.7).all()


def test_every_example_has_a_test():
    assert [
        path.name for path in EXAMPLES.glob("*.py") if f"test_{path.stem}" not in globals()
    ] == []
