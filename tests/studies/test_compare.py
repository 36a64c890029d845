import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import deap_logpoly as lp

SAMPLE = Path(__file__).parent.parent / "samples" / "study-1.json"


def variant(**overrides):
    return lambda X, y: lp.make_toolbox(
        X, y, lp.Settings.paper(solver="newton", population_size=10, **overrides)
    )


VARIANTS = {"blind": variant(), "guided": variant(variation="guided")}


def study(table, variants=VARIANTS, **keywords):
    return lp.compare(
        variants, {"ionosphere10": table}, **{"seeds": range(3), "max_fits": 80} | keywords
    )


def test_the_measures_follow_their_definitions(ionosphere10):
    (row,) = study(ionosphere10, {"blind": variant()}, seeds=[5], budgets=range(1, 9)).to_dict(
        "records"
    )
    X, X_test, y, y_test = train_test_split(
        *ionosphere10, train_size=0.7, stratify=ionosphere10[1], random_state=5
    )
    front = lp.evolve(variant()(X, y), random_state=5, max_fits=80).front
    best, area = 0.5, 0
    for k in range(1, 9):
        model = max((m for m in front if m.n_terms <= k), key=lambda m: m.training_auc)
        auc = roc_auc_score(y_test, model.decision_function(X_test))
        assert row[f"auc_at_{k}"] == pytest.approx(auc)
        best = max(best, auc)
        area += best - 0.5
    assert row["hypervolume"] == pytest.approx(area / 4)


def test_fits_are_equal_and_intervals_are_paired(ionosphere10):
    results = study(ionosphere10)
    assert results["fits"].between(80, 95).all()
    runs = results.pivot(index="seed", columns="variant", values="hypervolume")
    found = lp.paired_intervals(results, "blind").loc["guided", ["lower", "upper"]]
    assert found.tolist() == pytest.approx(
        ttest_rel(runs["guided"], runs["blind"]).confidence_interval()
    )


def test_an_interrupted_study_continues(ionosphere10, tmp_path):
    store, built = tmp_path / "study.json", []

    def fragile(X, y):
        built.append(None)
        if len(built) == 4:
            raise KeyboardInterrupt
        return variant()(X, y)

    with pytest.raises(KeyboardInterrupt):
        study(ionosphere10, {"blind": fragile}, store=store)
    resumed = study(ionosphere10, {"blind": fragile}, store=store)
    assert len(built) == 6  # One check of the variant, and the one run that was left.
    whole = study(ionosphere10, {"blind": variant()})
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))


def test_a_version_1_study_opens_and_is_not_mixed_with_another(ionosphere10, tmp_path):
    store = Path(shutil.copy(SAMPLE, tmp_path))
    stored = pd.DataFrame(pd.read_json(SAMPLE, typ="series")["content"]["runs"])
    pd.testing.assert_frame_equal(study(ionosphere10, store=store), stored)
    for other in ({"max_fits": 90}, {"variants": {"blind": variant(max_terms=5)}}):
        with pytest.raises(ValueError, match="another study"):
            study(ionosphere10, store=store, **other)
    assert store.read_bytes() == SAMPLE.read_bytes()
