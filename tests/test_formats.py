"""The model and checkpoint files from version 2 on. The samples are never written again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.model import models_json, read_models
from deap_logpoly.tasks import TASKS

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    ("version", "kinds"),
    [
        (2, "numeric level missing code bend"),
        (3, "numeric missing code bend step contrast rank logarithm"),
        (4, "bend level logarithm missing numeric power rank step"),
    ],
)
def test_a_stored_model_of_each_task_predicts_the_same(version, kinds):
    rows = pd.read_csv(SAMPLES / f"model-{version}-rows.csv")
    models = read_models(SAMPLES / f"model-{version}.json", TASKS)
    assert len(set(map(type, models))) >= 3
    assert {variable.kind for model in models for variable in model.variables} == set(kinds.split())
    for number, model in enumerate(models):
        for name, values in model.outputs(rows).items():
            assert values.tolist() == pytest.approx(rows[f"{number}:{name}"].tolist(), abs=1e-12)


def test_version_2_opens_whole_and_is_saved_as_version_4(tmp_path):
    models = read_models(SAMPLES / "model-2.json", TASKS)
    (tmp_path / "new.json").write_text(models_json(models))
    new, old = (
        json.loads(p.read_text()) for p in (tmp_path / "new.json", SAMPLES / "model-2.json")
    )
    assert new["version"] == 4
    assert holds(new["content"], old["content"])
    assert read_models(tmp_path / "new.json", TASKS) == models


def holds(new, old):
    """Tell whether `new` is `old`, but for more keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old and isinstance(new, bool) == isinstance(old, bool)


def test_version_2_does_not_take_the_fields_of_later_versions(tmp_path):
    document = json.loads((SAMPLES / "model-2.json").read_text())
    document["content"][0]["dispersion"] = 2.0
    (tmp_path / "mixed.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"damaged.*dispersion"):
        read_models(tmp_path / "mixed.json", TASKS)


def test_a_version_2_checkpoint_opens_whole_and_goes_on(tmp_path):
    path, (X, y) = (
        shutil.copy(SAMPLES / "checkpoint-2.json", tmp_path),
        lp.datasets.load_ionosphere(),
    )
    stored = json.loads(Path(path).read_text())["content"]
    toolbox = lp.make_toolbox(X.iloc[:, :10], y, lp.Settings(bends=True, max_terms=5))
    result = lp.evolve(toolbox, generations=2, checkpoint=path)
    assert result.logbook == stored["logbook"]
    trees = [" ".join(node.name for node in tree) for tree in result.population]
    assert trees == stored["population"]
    assert result.front[-1].training_auc == pytest.approx(stored["logbook"][-1]["best"])
    assert lp.evolve(toolbox, generations=3, checkpoint=path).generation == 3


def test_a_released_regression_checkpoint_resumes_although_its_ridge_was_ignored(tmp_path):
    path, (X, _) = (
        shutil.copy(SAMPLES / "ab170ff" / "regression.checkpoint.json", tmp_path),
        lp.datasets.load_ionosphere(),
    )
    toolbox = lp.make_regression_toolbox(X.iloc[:, 4:10], X["x3"], lp.Settings(max_terms=4))
    stored = json.loads(Path(path).read_text())["content"]["logbook"]
    assert lp.evolve(toolbox, generations=3, random_state=0, checkpoint=path).logbook[:3] == stored


def test_version_3_opens_whole():
    stored = json.loads((SAMPLES / "model-3.json").read_text())
    saved = json.loads(models_json(read_models(SAMPLES / "model-3.json", TASKS)))
    assert holds(saved["content"], stored["content"])


def test_version_4_opens_whole_and_has_all_of_todays_fields():
    """A field that is added or renamed fails this, and needs a new version."""
    stored = json.loads((SAMPLES / "model-4.json").read_text())
    assert json.loads(models_json(read_models(SAMPLES / "model-4.json", TASKS))) == stored


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_version_4_gives_the_same_prediction_intervals():
    rows = pd.read_csv(SAMPLES / "model-4-rows.csv")
    models = dict(enumerate(read_models(SAMPLES / "model-4.json", TASKS)))
    regressions = {number: model for number, model in models.items() if model.errors}
    assert {model.errors.kind for model in regressions.values()} == {"amount", "count"}
    for number, model in regressions.items():
        for name, values in model.predict_interval(rows).items():
            assert values.tolist() == pytest.approx(rows[f"{number}:{name}"].tolist(), rel=1e-9)


def resumed_on_loans(sample, folder):
    """Resume a copy of a sample. Give its path, what it held before, and the estimator."""
    path = Path(shutil.copy(SAMPLES / sample, folder))
    stored = json.loads(path.read_text())["content"]
    X = pd.read_csv(SAMPLES / "e9da632" / "loans.csv")
    search = lp.LogisticPolynomialClassifier(folds=2, max_terms=4, generations=3, checkpoint=path)
    search.fit(X.drop(columns="Status"), X["Status"])
    return path, stored, search


def test_a_version_3_checkpoint_keeps_its_folds_and_goes_on(tmp_path):
    _, stored, search = resumed_on_loans("checkpoint-3.json", tmp_path)
    assert (search.logbook_[:3], len(search.logbook_)) == (stored["logbook"], 4)
    folds = stored["islands"]["finished"].values()
    assert search.n_fits_ == sum(fold["fits"] for fold in folds) + search.logbook_[-1]["fits"]
    earlier = sum(fold["scores"][2] for fold in folds) / 2
    assert search.held_out_["score"][2] == pytest.approx(earlier, abs=0.05)


def test_a_version_4_checkpoint_keeps_its_folds_and_goes_on(tmp_path):
    path, stored, search = resumed_on_loans("checkpoint-4.json", tmp_path)
    assert (search.logbook_[:3], len(search.logbook_)) == (stored["logbook"], 4)
    assert json.loads(path.read_text())["content"]["folds"] == stored["folds"]
    folds = stored["folds"]["finished"].values()
    assert search.n_fits_ == sum(fold["fits"] for fold in folds) + search.logbook_[-1]["fits"]


def test_the_trees_of_a_version_4_checkpoint_keep_their_meaning(tmp_path):
    path = Path(shutil.copy(SAMPLES / "checkpoint-4.json", tmp_path))
    stored = json.loads(path.read_text())["content"]
    X = pd.read_csv(SAMPLES / "e9da632" / "loans.csv")
    settings = lp.Settings(max_terms=4, bends=True, powers=True)
    toolbox = lp.make_toolbox(X.drop(columns="Status"), X["Status"], settings)
    result = lp.evolve(toolbox, generations=2, checkpoint=path)
    for trees, part in ((result.population, "population"), (toolbox.archive, "halloffame")):
        for tree, position in zip(trees, stored[part], strict=True):
            old = stored["individuals"][position]
            assert " ".join(node.name for node in tree) == old["genes"]
            assert tree.fitness.wvalues == pytest.approx(
                old["fitness"]["wvalues"]["tuple"], abs=0.005
            )
