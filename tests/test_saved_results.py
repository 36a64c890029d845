"""Today's code still gives the saved results of the experiments.

Each test reruns one seed. Another machine may round differently and so take another path, which
the tolerances allow for. If a change of the search fails a test, rerun that experiment and correct
its page.
"""

import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import deap_logpoly as lp
from experiments import feature_selection, operators, paper
from experiments._tables import ionosphere10, splits

RESULTS = Path(__file__).parent.parent / "experiments" / "results"
pytestmark = pytest.mark.slow


def test_the_paper():
    saved = json.loads((RESULTS / "paper.json").read_text())
    train, (X, y) = next(splits("ionosphere10", *ionosphere10()))
    _, front, _ = paper.one_run(train, lp.Settings.paper(solver=saved["solver"]), seed=0)
    chosen = lp.choose_model(front, max_terms=12)
    expected = roc_auc_score(y, saved["splits"][0]["scores"]["training"]["Up to 13 terms"])
    assert roc_auc_score(y, chosen.decision_function(X)) == pytest.approx(expected, abs=0.025)


def test_the_feature_selection():
    train, _, (X, y) = feature_selection.samples(seed=0)
    methods = pd.read_csv(RESULTS / "selection_methods.csv").set_index(["seed", "method"])
    saved, model = methods.loc[0, "Polynomial search"], feature_selection.polynomial(train, 0)
    idle = set(model.columns) - set(X.columns[: feature_selection.NAMED_INPUTS])
    assert roc_auc_score(y, model.decision_function(X)) == pytest.approx(saved["auc"], abs=0.01)
    assert len(idle) == pytest.approx(saved["irrelevant"], abs=1)

    profiles = pd.read_csv(RESULTS / "selection_profiles.csv").set_index(["method", "gen"])
    saved = profiles.loc["GA, 10% start, desirability", 30]
    selector = lp.feature_selection.GeneticFeatureSelector(generations=30, random_state=0)
    kept = selector.fit(*train).get_feature_names_out()
    auc = roc_auc_score(y, feature_selection.qda_scores(train, X, kept))
    assert auc == pytest.approx(saved["large sample"], abs=0.03)
    assert len(kept) == pytest.approx(saved["size"], abs=4)


def test_the_operator_study():
    variants = {name: operators.GUIDED[name] for name in ("default", "hill climber")}
    runs = operators.run("parities", variants=variants, seeds=[0]).set_index("variant")
    saved = pd.read_csv(RESULTS / "operators.csv").query("table == 'parities' and seed == 0")
    saved = saved.set_index("variant").loc[runs.index]
    assert runs["score"].tolist() == pytest.approx(saved["score"].tolist(), abs=0.01)
    assert (runs["fits_to_find"] / saved["fits_to_find"]).between(1 / 3, 3).all()
