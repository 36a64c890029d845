"""The last release's files keep their meaning, though terminals are now numbered otherwise."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly import terminals
from deap_logpoly.estimators import _search
from deap_logpoly.model import record_of
from deap_logpoly.search import Problem

from . import samples_1948543 as calls
from .samples_1948543 import FOLDER, ROWS

FIRST = ROWS[:40]
MODELS, ARCHIVES, NAMES = (
    json.loads((FOLDER / f"{name}.json").read_text())
    for name in ("models", "archives", "terminals")
)


def close_to(column, tolerance):
    is_number = column.dtype.kind == "f"
    return pytest.approx(list(column), rel=tolerance, abs=tolerance) if is_number else list(column)


def without_floors(text):
    """The floor of a logarithm has moved from its name to a footnote."""
    return re.sub(r"ln\(max\((\w+), [\d.]+\)\)", r"ln(\1)", text)


def copy_of(name, folder):
    """Give a copy of a sample, and its content."""
    path = Path(shutil.copy(FOLDER / name, folder))
    return path, json.loads(path.read_text())["content"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_prints_and_exports_the_same(name):
    model, stored, module = lp.load(FOLDER / f"{name}.model.json"), MODELS[name], {}
    expected = pd.read_csv(FOLDER / "outputs.csv")
    outputs = record_of(model).outputs(FIRST)
    if isinstance(model, lp.RegressionPolynomial):
        outputs |= dict(model.predict_interval(FIRST))
    for output, values in outputs.items():
        assert list(values) == close_to(expected[f"{name}:{output}"], 1e-12)
    assert model.terms == list(map(without_floors, stored["terms"]))
    assert (
        str(model).partition("\nwhere")[0] == without_floors(stored["str"]).partition("\nwhere")[0]
    )
    text = model.to_text()
    for column, floor in set(re.findall(r"ln\(max\((\w+), ([\d.]+)\)\)", stored["to_text"])):
        note = f"in a logarithm, {column} is raised to at least {floor}; "
        assert text.count(note) == 1
        text = text.replace(note, "")
    assert text == without_floors(stored["to_text"])
    exec(model.to_python(), module)
    exported = [module["predict"](row) for row in FIRST.to_dict("records")]
    assert exported == close_to(expected[f"{name}:prediction"], 1e-9)


def resumed(name, path, monkeypatch):
    """Repeat the call that wrote a checkpoint. Give the last search's toolbox and its result."""
    if name == "toolbox":
        return calls.toolbox(path)
    runs = []

    def evolve(toolbox, **options):
        runs.append((toolbox, lp.evolve(toolbox, **options)))
        return runs[-1][1]

    monkeypatch.setattr(_search, "evolve", evolve)
    calls.CHECKPOINTS[name](path)
    return runs[-1]


@pytest.mark.parametrize("offered", ["as today", "only the first forms"])
@pytest.mark.parametrize("name", ARCHIVES)
def test_a_checkpoints_trees_are_the_same_terms_and_predict_the_same(
    name, offered, tmp_path, monkeypatch
):
    if offered != "as today":
        monkeypatch.setattr(terminals, "PROPOSERS", [])
    path, stored = copy_of(f"{name}.checkpoint.json", tmp_path)
    toolbox, result = resumed(name, path, monkeypatch)
    assert result.logbook == stored["logbook"]
    for tree, position in zip(result.population, stored["population"], strict=True):
        numbers = re.findall(r"\d+", stored["individuals"][position]["genes"])
        now = [toolbox.names[int(node.name[3:])] for node in tree if not node.arity]
        assert now == [without_floors(NAMES[name][int(number)]) for number in numbers]
    # An estimator's last toolbox fits a reference, but these trees were fitted to the target.
    last = toolbox.problem
    problem = Problem(last.data, last.task, last.settings, class_weights=last.class_weights)
    for tree, old in zip(toolbox.archive, ARCHIVES[name], strict=True):
        model = problem.model(toolbox.guide.polynomial(tree), len(tree))
        if name == "class_weight":
            found = expit(model.decision_function(FIRST) + np.log(3))
        else:
            found = next(iter(record_of(model).outputs(FIRST).values()))
        # Survey weights no longer outweigh the ridge.
        tolerance = 0.02 * np.ptp(old["predictions"]) if name == "survey" else 1e-6
        assert found == pytest.approx(old["predictions"], abs=tolerance)


@pytest.mark.parametrize("name", calls.CHECKPOINTS)
def test_a_checkpoint_runs_what_is_left_and_is_then_in_todays_form(name, tmp_path):
    path, stored = copy_of(f"{name}.checkpoint.json", tmp_path)
    seen = []
    for generations in (4, 4, 5):
        calls.CHECKPOINTS[name](path, generations, callback=lambda r: seen.append(r.generation))
    assert seen == [4, 5]
    document = json.loads(path.read_text())
    assert (document["version"], document["content"]["logbook"][:4]) == (5, stored["logbook"])
    for number, old in stored["folds"]["finished"].items() if stored["folds"] else ():
        assert document["content"]["folds"]["finished"][number]["fits"] == old["fits"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [({"folds": 3}, "folds"), ({"max_degree": 3}, "max_degree"), ({"select": max}, "select")],
)
def test_another_call_is_still_refused(other, cause, tmp_path):
    path, _ = copy_of("estimator.checkpoint.json", tmp_path)
    with pytest.raises(ValueError, match=f"differs in.* {cause}"):
        calls.estimator(path, **other)
    assert path.read_bytes() == (FOLDER / path.name).read_bytes()


def test_a_checkpoint_of_a_sample_of_the_rows_keeps_its_folds(tmp_path):
    path, stored = copy_of("sampled.checkpoint.json", tmp_path)
    fitted = calls.estimator(path, settings=lp.Settings(search_rows=300))
    assert fitted.logbook_ == stored["logbook"]
    assert record_of(fitted.model_).resampling.folds == 2
    assert fitted.held_out_["score"][fitted.model_.n_terms] > 0.8


def test_a_study_returns_its_runs_without_running_them(tmp_path):
    path, stored = copy_of("study.json", tmp_path)
    results = calls.study(path)
    assert results.attrs["reused"] == 4
    assert sorted(results["seconds"]) == sorted(run["seconds"] for run in stored["runs"])
    other = lp.LogisticPolynomialClassifier(settings=lp.Settings(max_terms=4))
    with pytest.raises(ValueError, match="differs in settings"):
        lp.compare(
            {"estimator": other}, {"rows": (calls.X, ROWS["status"])}, max_fits=60, store=path
        )
