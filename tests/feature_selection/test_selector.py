import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from deap import tools
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from deap_logpoly.datasets import make_two_class
from deap_logpoly.feature_selection import GeneticFeatureSelector
from deap_logpoly.feature_selection._scoring import QDAScorer, standardised_qda

X, y = make_two_class(300, noise=10, correlated=5, random_state=0)
CANCER = load_breast_cancer(return_X_y=True)
FOLDS = list(StratifiedKFold(5).split(*CANCER))
SAMPLES = Path(__file__).parent.parent / "samples"


def quick(estimator=None, **parameters):
    defaults = {"generations": 4, "population_size": 10, "random_state": 0}
    return GeneticFeatureSelector(estimator, **defaults | parameters)


@pytest.mark.filterwarnings("ignore:Every subset scored zero")
@parametrize_with_checks([quick()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@settings(max_examples=10)
@given(st.sets(st.integers(0, 29), min_size=1), st.integers(-12, 12))
def test_the_tuned_path_equals_scikit_learn_in_any_units(columns, exponent):
    subset, (table, classes) = np.array(sorted(columns)), CANCER
    expected = cross_val_score(
        standardised_qda(), table[:, subset], classes, cv=FOLDS, scoring="roc_auc"
    )
    rescaled = table * 10.0 ** (exponent * (np.arange(30) % 2))
    assert QDAScorer(rescaled, classes, FOLDS)(subset) == pytest.approx(expected.mean(), abs=1e-9)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_estimator_that_never_fits_raises_its_error_at_once(n_jobs, tmp_path):
    seen, path = [], tmp_path / "run.json"
    selector = GeneticFeatureSelector(
        LogisticRegression(C=-1), n_jobs=n_jobs, callback=seen.append, checkpoint=path
    )
    with pytest.raises(ValueError, match="'C' parameter of LogisticRegression"):
        selector.fit(X, y)
    assert not seen
    assert not path.exists()  # It would refuse the corrected estimator.


def test_a_first_population_that_is_too_narrow_may_still_grow():
    narrow = {"initial_share": 1e-9, "cv": 2, "crossover_rate": 0.5, "mutation_rate": 0.5}
    selector = quick(make_pipeline(PCA(2), GaussianNB()), **narrow)
    assert selector.fit(X, y).support_.sum() >= 2
    with pytest.raises(ValueError, match="n_components"):
        selector.set_params(generations=0).fit(X, y)


def test_singular_subsets_score_zero():
    table = np.c_[CANCER[0][:, :2], 3 * CANCER[0][:, 0], np.ones(569)]
    score = QDAScorer(table, CANCER[1], FOLDS)
    assert [score(np.array(subset)) > 0 for subset in ([0, 1], [0, 2], [1, 3])] == [
        True,
        False,
        False,
    ]


@pytest.mark.slow
def test_the_defaults_find_a_short_good_subset():
    inputs, classes = make_two_class(3500, random_state=1)
    selector = GeneticFeatureSelector(random_state=0).fit(inputs[:500], classes[:500])
    names = selector.get_feature_names_out()
    qda = standardised_qda().fit(inputs[:500][names], classes[:500])
    assert roc_auc_score(classes[500:], qda.decision_function(inputs[500:][names])) > 0.9
    assert {"TwoFactor1", "TwoFactor2"} <= set(names)
    assert len(names) <= 15
    assert selector.fitness_ == pytest.approx(
        ((2 * selector.auc_ - 1) * (215 - len(names)) / 214) ** 0.5
    )
    best = selector.logbook_.select("best")
    assert (len(best), best) == (501, sorted(best))


def test_the_other_fitnesses():
    selector = quick(fitness="cv", cv=StratifiedKFold(3)).fit(X, y)
    expected = cross_val_score(
        standardised_qda(), selector.transform(X), y, cv=3, scoring="roc_auc"
    )
    assert selector.fitness_ == pytest.approx(expected.mean())
    selector = quick(fitness="evaluation").fit(X[:200], y[:200], X[200:], y[200:])
    qda = standardised_qda().fit(selector.transform(X[:200]), y[:200])
    assert selector.fitness_ == pytest.approx(
        roc_auc_score(y[200:], qda.decision_function(selector.transform(X[200:])))
    )


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_the_first_population_has_the_share_asked_for(share):
    sizes = []
    selector = quick(initial_share=share, population_size=100, generations=1)
    selector.set_params(
        crossover_rate=0,
        mutation_rate=0,
        select=lambda ones, k: sizes.extend(map(sum, ones)) or ones[:k],
    )
    selector.fit(X, y)
    assert np.mean(sizes) / 30 == pytest.approx(share, abs=0.03)


@pytest.mark.slow
def test_any_classifier_gives_one_result_with_any_workers():
    swapped = {"mate": tools.cxTwoPoint, "mutate": partial(tools.mutFlipBit, indpb=0.1), "cv": 3}
    serial, parallel = (quick(GaussianNB(), n_jobs=n, **swapped).fit(X, y) for n in (None, 2))
    assert serial.logbook_ == parallel.logbook_


def test_unfittable_subsets_do_not_stop_the_run():
    table = X.iloc[:, :4].assign(a=X["TwoFactor1"] + 9, b=X["TwoFactor2"] + 9)
    selector = quick(MultinomialNB(), fitness="cv", cv=3, generations=15, initial_share=0.3).fit(
        table, y
    )
    assert selector.fitness_ >= 0.5
    assert set(selector.get_feature_names_out()) <= {"a", "b"}  # It refuses negative values.


def test_the_whole_selection_can_be_resampled():
    pipeline = make_pipeline(quick(generations=30), QuadraticDiscriminantAnalysis())
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc").mean() > 0.8


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"fitness": "aic"}, "fitness"),
        ({"fitness": "evaluation"}, "X_eval"),
        ({"cv": 200}, "too few"),
        ({"initial_share": 10}, "share"),
        ({"generations": None}, "generations"),
        ({"max_fits": 0}, "max_fits"),
    ],
)
def test_bad_parameters_name_the_cause(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**parameters).fit(X, y)


def test_a_narrow_table_can_keep_all_of_its_columns():
    table = X[["Linear02", "Linear03"]]
    assert quick().fit(table, table.sum(axis="columns") > 0).support_.all()


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
def test_no_group_lies_on_both_sides_of_a_fold(cv):
    # Each row comes five times, so a neighbour from its own group gives its class away.
    noise, groups = np.random.rand(60, 3).repeat(5, axis=0), np.arange(60).repeat(5)
    selector = quick(KNeighborsClassifier(1), fitness="cv", cv=cv, generations=0, population_size=2)
    assert selector.fit(noise, groups % 2, groups=groups.astype(str)).auc_ < 0.7


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("parameters", "arguments", "cause"),
    [
        ({"cv": StratifiedKFold(3)}, {}, "both sides"),
        ({}, {"groups": range(10)}, "each of the 300 rows"),
        ({"fitness": "evaluation"}, {"X_eval": X, "y_eval": y}, "has none"),
    ],
)
def test_groups_are_never_ignored(parameters, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**parameters).fit(X, y, **{"groups": np.arange(300) % 20} | arguments)


def test_a_resumed_selection_equals_an_unbroken_one(tmp_path):
    path, seen = tmp_path / "selection.json", []
    quick(generations=5, checkpoint=path).fit(X, y)
    resumed = quick(generations=12, checkpoint=path, random_state=None, callback=seen.append)
    whole = quick(generations=12).fit(X, y)
    assert resumed.fit(X, y).logbook_ == whole.logbook_
    assert (len(seen), resumed.support_.tolist()) == (7, whole.support_.tolist())


@pytest.mark.parametrize(
    "name",
    [
        "checkpoint-2-selection.json",
        "32f24dc/selection.checkpoint.json",
        "checkpoint-4-selection.json",
    ],
)
def test_a_stored_selection_opens_whole_and_goes_on(tmp_path, name):
    path = shutil.copy(SAMPLES / name, tmp_path)
    stored = json.loads((SAMPLES / name).read_text())["content"]["logbook"]
    subsets = [row.pop("subset") for row in stored]
    logbook = quick(generations=6, checkpoint=path).fit(*CANCER).logbook_
    assert len(logbook) == 7
    for row, old, subset in zip(logbook[:5], stored, subsets, strict=True):
        # Version 4 labels a tuple with its type.
        positions = subset["tuple"] if isinstance(subset, dict) else subset
        assert row == old | {"subset": tuple(positions)}
    assert quick(generations=8, checkpoint=path).fit(*CANCER).logbook_[:7] == logbook


@pytest.mark.parametrize(
    ("other", "rows", "cause"),
    [
        ({}, 299, "data"),
        ({"cv": 4}, 300, "folds"),
        ({"estimator": GaussianNB(var_smoothing=1)}, 300, "estimator__var_smoothing"),
        ({"mutate": partial(tools.mutFlipBit, indpb=0.2)}, 300, "mutate"),
    ],
)
def test_another_selections_checkpoint_is_refused(tmp_path, other, rows, cause):
    path, mutate = tmp_path / "selection.json", partial(tools.mutFlipBit, indpb=0.1)
    selector = quick(GaussianNB(), cv=2, generations=1, mutate=mutate, checkpoint=path).fit(X, y)
    before = path.read_bytes()
    clone(selector).fit(X, y)
    with pytest.raises(ValueError, match=f"differs in {cause}"):
        selector.set_params(**other).fit(X[:rows], y[:rows])
    assert path.read_bytes() == before
