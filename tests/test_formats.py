"""The model and checkpoint files from version 2 on. The samples are never written again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.model import models_json, read_models, record_of
from deap_logpoly.tasks import TASKS

from . import samples_1948543 as calls
from .tables import kind_of

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize(
    ("version", "kinds"),
    [
        (2, "numeric level missing code hinge"),
        (3, "numeric missing code hinge step contrast rank logarithm"),
        (4, "hinge level logarithm missing numeric power rank step"),
        (5, "code contrast hinge level logarithm missing numeric power step"),
    ],
)
def test_a_stored_model_of_each_task_predicts_the_same(version, kinds):
    rows = pd.read_csv(SAMPLES / f"model-{version}-rows.csv")
    models = read_models(SAMPLES / f"model-{version}.json", TASKS)
    assert len(set(map(type, models))) >= 3
    assert {kind_of(variable) for model in models for variable in model.variables} == set(
        kinds.split()
    )
    for number, model in enumerate(models):
        for name, values in record_of(model).outputs(rows).items():
            assert values.tolist() == pytest.approx(rows[f"{number}:{name}"].tolist(), abs=1e-12)


@pytest.mark.parametrize("version", [2, 3, 4])
def test_an_older_file_opens_whole_and_is_saved_in_todays_form(version, tmp_path):
    sample, path = SAMPLES / f"model-{version}.json", tmp_path / "new.json"
    models = read_models(sample, TASKS)
    path.write_text(models_json(models))
    assert read_models(path, TASKS) == models
    new, old = (json.loads(file.read_text())["content"] for file in (path, sample))
    for entry, stored in zip(new, old, strict=True):
        formula, task = entry["formula"], entry["task"]
        flat = entry | formula | formula["schema"] | entry["statistics"]
        flat |= {"task": task["kind"], "target": task["name"], "classes": task["labels"]}
        flat["wild"] = flat["out_of_range"]
        (stored.get("resampling") or {}).pop("shrunk_losses", None)
        flat["resampling"] = flat["resampling"] and flat["resampling"] | flat["decision"]
        assert len(flat["terms"]) == len(stored["terms"])
        assert flat["levels"].keys() == stored["levels"].keys()
        for name in stored.keys() - {"variables", "terms", "levels"}:
            assert holds(flat[name], stored[name]), name


def holds(new, old):
    """Tell whether `new` is `old`, but for more keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old and isinstance(new, bool) == isinstance(old, bool)


@pytest.mark.parametrize("field", ["unknown", "variables", "coefficients", "rows", "task"])
def test_a_damaged_older_file_is_refused(field, tmp_path):
    document = json.loads((SAMPLES / "model-2.json").read_text())
    document["content"][0][field] = "text"
    (tmp_path / "damaged.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        read_models(tmp_path / "damaged.json", TASKS)


def test_a_version_2_checkpoint_opens_whole_and_goes_on(tmp_path):
    path, (X, y) = (
        shutil.copy(SAMPLES / "checkpoint-2.json", tmp_path),
        lp.datasets.load_ionosphere(),
    )
    stored = json.loads(Path(path).read_text())["content"]
    toolbox = lp.make_toolbox(X.iloc[:, :10], y, lp.Settings(bends=True, max_terms=5))
    result = lp.evolve(toolbox, generations=2, checkpoint=path)
    assert result.logbook == stored["logbook"]
    assert list(map(len, result.population)) == [len(t.split()) for t in stored["population"]]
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


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_version_4_gives_the_same_prediction_intervals():
    rows = pd.read_csv(SAMPLES / "model-4-rows.csv")
    models = dict(enumerate(read_models(SAMPLES / "model-4.json", TASKS)))
    regressions = {
        number: model for number, model in models.items() if record_of(model).statistics.errors
    }
    assert {record_of(model).statistics.errors.kind for model in regressions.values()} == {
        "amount",
        "count",
    }
    for number, model in regressions.items():
        for name, values in model.predict_interval(rows).items():
            assert values.tolist() == pytest.approx(rows[f"{number}:{name}"].tolist(), rel=1e-9)


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_version_5_gives_the_same_intervals_of_risks_and_outcomes():
    rows = pd.read_csv(SAMPLES / "model-5-rows.csv")
    for number, model in enumerate(read_models(SAMPLES / "model-5.json", TASKS)):
        for name in ("lower", "upper") if hasattr(model, "predict_interval") else ():
            expected = rows[f"{number}:{name}"].tolist()
            assert model.predict_interval(rows)[name].tolist() == pytest.approx(expected, rel=1e-9)


def test_an_older_classifier_says_that_it_has_no_risk_intervals():
    model = read_models(SAMPLES / "model-2.json", TASKS)[0]
    with pytest.raises(ValueError, match="stored without its risk intervals"):
        model.predict_interval(pd.read_csv(SAMPLES / "model-2-rows.csv"))
    assert "too narrow" in model.summary()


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
    assert len(json.loads(path.read_text())["content"]["folds"]["finished"]) == 2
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
            assert len(tree) == len(old["genes"].split())
            assert tree.fitness.wvalues == pytest.approx(
                old["fitness"]["wvalues"]["tuple"], abs=0.005
            )


def test_a_version_5_checkpoint_keeps_its_folds_and_goes_on(tmp_path):
    path = Path(shutil.copy(SAMPLES / "checkpoint-5.json", tmp_path))
    stored = json.loads(path.read_text())["content"]
    fitted = calls.estimator(path, generations=calls.GENERATIONS + 1)
    assert fitted.logbook_[:-1] == stored["logbook"]
    assert record_of(fitted.model_).resampling.folds == len(stored["folds"]["finished"]) == 2


def test_a_version_4_study_returns_its_runs(tmp_path):
    path = Path(shutil.copy(SAMPLES / "study-4.json", tmp_path))
    runs = json.loads(path.read_text())["content"]["runs"]
    assert sorted(calls.study(path)["seconds"]) == sorted(run["seconds"] for run in runs)
