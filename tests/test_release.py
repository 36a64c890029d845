"""What the releases promised: their names, arguments and flags, and their stored files."""

import inspect
import json
import re
import shutil
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.migrations._terminals import old_terminals
from deap_logpoly.model import record_of

RELEASED = Path(__file__).parent / "samples" / "ab170ff"
SECOND, THIRD = RELEASED.with_name("e9da632"), RELEASED.with_name("32f24dc")
INTERFACES = {
    folder.name: json.loads((folder / "interface.json").read_text())
    for folder in (RELEASED, SECOND, THIRD, RELEASED.with_name("1948543"))
}
X, y = lp.datasets.load_ionosphere()
CHANGED_DEFAULTS = {
    ("validate", "y"): "y=None",
    ("compare", "*max_fits=1000"): "*max_fits=None",
    ("Settings", "*generations=40"): "*generations=None",
    ("Settings", "*max_degree=6"): "*max_degree=None",
}
"""Each has its upgrade step in CHANGELOG.md."""


def content(name):
    return json.loads((RELEASED / name).read_text())["content"]


def spelt(parameter):
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return "*" * (parameter.kind == parameter.KEYWORD_ONLY) + parameter.name + default


def promised(part):
    """The manual gave ``notes`` as being for the package's own use."""
    names = [(release, name) for release, found in INTERFACES.items() for name in found[part]]
    return [(release, name) for release, name in names if not name.endswith(".notes")]


@pytest.mark.parametrize(("release", "name"), promised("names"))
def test_a_released_name_keeps_its_arguments(release, name):
    found, released = reduce(getattr, name.split("."), lp), INTERFACES[release]["names"][name]
    if released:
        now = [spelt(p) for p in inspect.signature(found).parameters.values() if p.name != "self"]
        released = [CHANGED_DEFAULTS.get((name, argument), argument) for argument in released]
        positional = [argument for argument in released if not argument.startswith("*")]
        assert now[: len(positional)] == positional
        assert set(released) <= set(now)
        assert all("=" in argument for argument in set(now) - set(released) - {"goal", "overrides"})


@pytest.mark.parametrize(("release", "command"), promised("flags"))
def test_a_released_command_keeps_its_flags(release, command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = re.findall(r"--[\w-]+", capsys.readouterr().out)
    assert set(INTERFACES[release]["flags"][command]) <= set(flags)


@pytest.mark.parametrize("terms", range(1, 13))
def test_a_released_front_scores_the_same_here_and_in_its_export(terms, capsys, tmp_path):
    rows = pd.read_csv(RELEASED / "credit.rows.csv")
    main(["export", str(RELEASED / "credit.front.json"), f"--terms={terms}", "--format=json"])
    (tmp_path / "member.json").write_text(capsys.readouterr().out)
    model, module = lp.LogisticPolynomial.load(tmp_path / "member.json"), {}
    exec(model.to_python(), module)
    expected = pytest.approx(rows[f"probability_{terms}"].tolist(), abs=1e-12)
    assert model.predict_proba(rows)[:, 1].tolist() == expected
    assert [module["predict_proba"](row) for row in rows.to_dict("records")] == expected


def test_a_released_model_opens_whole():
    model = lp.LogisticPolynomial.load(RELEASED / "credit.model.json")
    (stored,) = content("credit.model.json")
    table, formula = model.coefficient_table(), stored["formula"]
    assert table["coefficient"].tolist() == [formula["intercept"], *formula["coefficients"]]
    assert table["standard_error"].tolist() == stored["statistics"]["standard_errors"]
    assert (model.event, model.threshold) == ("Status = bad", 0.5)
    assert (model.size, model.criterion) == (stored["size"], stored["criterion"])
    assert (model.training_auc, list(model.notices)) == (
        stored["statistics"]["auc"],
        stored["notices"],
    )
    assert "- 1.33*(ln(1 + Income/3.8) - 3.52)" in str(model)
    assert "Income is clipped to between 37 and 352" in str(model)
    assert "a missing Income is filled with 125" in model.to_text()


TOOLBOXES = {
    "default": lambda: lp.make_toolbox(X, y),
    "paper": lambda: lp.make_toolbox(
        X.iloc[:, :10], y, lp.Settings.paper(solver="newton", population_size=20)
    ),
}


@pytest.mark.parametrize("name", TOOLBOXES)
def test_a_released_checkpoint_opens_whole_and_goes_on(name, tmp_path):
    path = shutil.copy(RELEASED / f"{name}.checkpoint.json", tmp_path)
    stored, toolbox = content(f"{name}.checkpoint.json"), TOOLBOXES[name]()
    result = lp.evolve(toolbox, generations=3, random_state=0, checkpoint=path)
    assert result.logbook == stored["logbook"]
    best = max(member.fitness.values[0] for member in toolbox.archive)
    assert best == pytest.approx(stored["logbook"][-1]["best"], abs=1e-12)
    # A form that is no longer offered gets a new number. In the release, ARGi read column i.
    data = toolbox.problem.data
    then = {factor: f"ARG{i}" for i, factor in enumerate(old_terminals(data, data.transforms))}
    assert [factor.column for factor in then] == list(data.schema.columns)

    def old_name(node):
        return node.name if node.arity else then[data.terminals[int(node.name[3:])]]

    for trees, part in ((result.population, "population"), (toolbox.archive, "halloffame")):
        assert [" ".join(map(old_name, tree)) for tree in trees] == stored[part]
    with pytest.raises(ValueError, match="differs in data"):
        lp.evolve(lp.make_toolbox(X[1:], y[1:], toolbox.settings), checkpoint=path)
    assert lp.evolve(toolbox, generations=5, random_state=0, checkpoint=path).generation == 5


def test_a_released_classifier_checkpoint_goes_on(tmp_path):
    path = shutil.copy(RELEASED / "classifier.checkpoint.json", tmp_path)
    classifier = lp.LogisticPolynomialClassifier(generations=5, random_state=0, checkpoint=path)
    logbook = classifier.fit(X, y).logbook_
    assert (len(logbook), logbook[:4]) == (6, content("classifier.checkpoint.json")["logbook"])


def test_a_released_study_returns_its_runs_without_running_them(tmp_path):
    store, stored = shutil.copy(RELEASED / "study.json", tmp_path), content("study.json")["runs"]
    results = lp.compare(
        {"default": lp.make_toolbox}, {"ionosphere": (X, y)}, seeds=[0, 1], max_fits=60, store=store
    )
    assert results[list(stored[0])].to_dict("records") == stored  # The seconds, too.


TASKS = {
    "binary": ("Status", lp.LogisticPolynomialClassifier, lp.make_toolbox),
    "multiclass": ("Home", lp.LogisticPolynomialClassifier, lp.make_toolbox),
    "regression": ("Income", lp.PolynomialRegressor, lp.make_regression_toolbox),
}


def second_release(task, folder):
    """Give the table of one task, a copy of its checkpoint, and what that holds."""
    rows = pd.read_csv(SECOND / "loans.csv")
    target = rows.pop(TASKS[task][0])
    path = Path(shutil.copy(SECOND / f"{task}.checkpoint.json", folder))
    return rows, target, path, json.loads(path.read_text())["content"]


@pytest.mark.parametrize("task", TASKS)
def test_an_estimators_checkpoint_runs_only_the_generations_that_are_left(task, tmp_path):
    rows, target, path, stored = second_release(task, tmp_path)
    seen = []
    estimator = TASKS[task][1](
        max_terms=8,
        generations=5,
        random_state=0,
        checkpoint=path,
        callback=lambda result: seen.append(result.generation),
    )
    assert estimator.fit(rows, target).logbook_[:4] == stored["logbook"]
    assert seen == [4, 5]
    with pytest.raises(ValueError, match="differs in data"):
        estimator.fit(rows[1:], target[1:])


@pytest.mark.parametrize("task", TASKS)
def test_the_trees_of_an_estimators_checkpoint_keep_their_meaning(task, tmp_path):
    rows, target, path, stored = second_release(task, tmp_path)
    toolbox = TASKS[task][2](rows, target, lp.Settings(max_terms=8, bends=True))
    result = lp.evolve(toolbox, generations=3, checkpoint=path)
    for trees, part in ((result.population, "population"), (toolbox.archive, "halloffame")):
        assert list(map(len, trees)) == [len(text.split()) for text in stored[part]]
    fitnesses = json.loads((SECOND / "fitnesses.json").read_text())[task]
    assert [list(tree.fitness.values) for tree in toolbox.archive] == [
        pytest.approx(values, rel=1e-8) for values in fitnesses
    ]


LOANS = pd.read_csv(SECOND / "loans.csv")
THIRD_CALLS = {
    "binary": ("Status", lp.LogisticPolynomialClassifier, {"folds": 3}),
    "multiclass": ("Home", lp.LogisticPolynomialClassifier, {"folds": 3}),
    "regression": ("Income", lp.PolynomialRegressor, {"folds": 3}),
    "poisson": ("Income", lp.PolynomialRegressor, {"folds": 3, "family": "poisson"}),
    "weighted": (
        "Status",
        lp.LogisticPolynomialClassifier,
        {"folds": 3, "class_weight": {"bad": 3, "good": 1}},
    ),
    "among-folds": ("Status", lp.LogisticPolynomialClassifier, {}),
}


def loans_for(target):
    rows = LOANS.dropna(subset=target)
    return rows.drop(columns=target), rows[target]


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "poisson"])
def test_a_model_of_the_third_release_predicts_the_same(task):
    model, stored = lp.load(THIRD / f"{task}.model.json"), pd.read_csv(THIRD / "outputs.csv")
    for name, values in record_of(model).outputs(LOANS[:40]).items():
        assert values.tolist() == pytest.approx(stored[f"{task}:{name}"].tolist(), abs=1e-12)
    assert "Held-out" in model.summary()


@pytest.mark.parametrize("name", THIRD_CALLS)
@pytest.mark.slow
def test_a_checkpoint_of_the_third_release_searches_only_what_is_left(name, tmp_path):
    path = Path(shutil.copy(THIRD / f"{name}.checkpoint.json", tmp_path))
    stored, (target, kind, parameters) = json.loads(path.read_text())["content"], THIRD_CALLS[name]
    seen, design = [], {}
    if name == "weighted":
        design = {"sample_weight": 500 + 5 * np.arange(300), "groups": np.arange(300) // 3}
    estimator = kind(
        max_terms=5,
        generations=4,
        random_state=0,
        checkpoint=path,
        callback=lambda result: seen.append(result.generation),
        **parameters,
    ).fit(*loans_for(target), **design)
    assert estimator.logbook_[: len(stored["logbook"])] == stored["logbook"]
    assert seen == ([4] if stored["logbook"] else [1, 2, 3, 4])
    assert record_of(estimator.model_).resampling.folds == parameters.get("folds", 10)
    finished = json.loads(path.read_text())["content"]["folds"]["finished"]
    for number, fold in stored["islands"]["finished"].items():
        assert list(map(len, finished[number]["formulas"])) == list(map(len, fold["formulas"]))
        assert finished[number]["fits"] == fold["fits"]


def test_a_study_of_the_third_release_returns_its_runs_without_running_them(tmp_path):
    store = Path(shutil.copy(THIRD / "study.json", tmp_path))
    stored = pd.DataFrame(json.loads(store.read_text())["content"]["runs"])
    tables = {"loans": loans_for("Status")}
    results = lp.compare(
        {"default": lp.make_toolbox}, tables, seeds=[0, 1], max_fits=60, store=store
    )
    assert results["seconds"].tolist() == stored["seconds"].tolist()
