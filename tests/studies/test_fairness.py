"""The study as an instrument: equal searches get equal figures, and others are not mixed up."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import tools
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split

import deap_logpoly as lp

from ..plain_toolboxes import koza, one_max, simple_by_hand
from ..tables import numeric


def study(variants, table=None, **keywords):
    return lp.compare(
        variants, {"table": table or numeric()}, **{"seeds": [0], "max_fits": 60} | keywords
    )


def plain(X, y, **registered):
    toolbox = lp.make_toolbox(X, y, lp.Settings.paper(solver="newton", population_size=20))
    toolbox.register("fitness", lp.AUCFitness)
    toolbox.register("select", tools.selTournament, tournsize=2)
    for name, function in registered.items():
        toolbox.register(name, function)
    return toolbox


def unwrapping(X, y):
    toolbox = plain(X, y)
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda tree: tuple(evaluate(tree)))
    return toolbox


def forgetful(X, y):
    toolbox = plain(X, y)
    toolbox.archive = lp.Archive(1)
    return toolbox


def test_one_search_gets_the_same_figures_however_it_is_written():
    by_hand = partial(plain, algorithm=simple_by_hand)
    runs = study({"a": plain, "b": unwrapping, "c": forgetful, "d": by_hand})
    assert runs["algorithm"].tolist() == ["simple"] * 3 + ["simple_by_hand"]
    # Only the model that a user would get depends on what the archive kept.
    figures = runs.drop(columns=["variant", "algorithm", "seconds", "score", "terms"])
    assert len(figures.drop_duplicates()) == 1
    assert (np.diff(runs.filter(like="progress_at_")) >= 0).all()


def by_closure(size):
    return partial(plain, select=lambda pool, k: tools.selTournament(pool, k, size))


def by_default(size):
    return partial(plain, select=lambda pool, k, size=size: tools.selTournament(pool, k, size))


class Tournament:
    def __init__(self, size):
        self.size, self.calls = size, 0

    def __call__(self, pool, k):
        self.calls += 1
        return tools.selTournament(pool, k, self.size)


@pytest.mark.parametrize(
    "make", [by_closure, by_default, lambda size: partial(plain, select=Tournament(size))]
)
def test_a_store_notices_what_an_operator_captured(make, tmp_path, capsys):
    design = {"store": tmp_path / "study.json", "max_fits": 20}
    study({"mine": make(2)}, **design)
    assert study({"mine": make(2)}, **design, seeds=[0, 1]).attrs["reused"] == 1
    assert "Reused 1 of 2 runs" in capsys.readouterr().err
    with pytest.raises(ValueError, match="differs in select"):
        study({"mine": make(20)}, **design)


def test_a_runs_warning_names_its_variant():
    with pytest.warns(UserWarning, match="'mine'.*nothing is selected"):
        study({"mine": partial(plain, select=lambda pool, k: tools.selNSGA2(pool, k))})


@pytest.mark.parametrize("classes", [True, False])
def test_a_plain_toolbox_is_measured_by_its_predictions(classes):
    (X, events), seen = numeric(), []
    y, name, score = (events, "auc", roc_auc_score) if classes else (X[:, 1], "r2", r2_score)

    def variant(X, y):
        toolbox = koza(X, y > 0)
        evaluate = toolbox.evaluate

        def noting(tree):
            seen.append((len(tree), partial(toolbox.predict, toolbox.clone(tree))))
            return evaluate(tree)

        toolbox.register("evaluate", noting)
        return toolbox

    measures = {"rows": lambda result, X, y: len(y) + result.generation / 100}
    row = study({"koza": variant}, (X, y), measures=measures, budgets=[5]).iloc[0]
    X, X_test, y, y_test = train_test_split(
        X, y, train_size=0.7, stratify=y if classes else None, random_state=0
    )
    small = [predict for size, predict in sorted(seen, key=lambda pair: pair[0]) if size <= 5]
    best = max(small, key=lambda predict: score(y, predict(X) + np.zeros(len(y))))
    assert row[f"{name}_at_5"] == pytest.approx(score(y_test, best(X_test)))
    assert (row["fits"], row["rows"]) == (60, len(y_test) + row["generations"] / 100)


def test_what_a_variant_lacks_is_named_before_any_run():
    def lacking(X, y):
        toolbox = koza(X, y)
        toolbox.unregister("mate")
        return toolbox

    with pytest.raises(TypeError, match=r"'last' cannot run.*lacks mate"):
        study({"first": partial(plain, evaluate=pytest.fail), "last": lacking})
    with pytest.warns(UserWarning, match="Register predict"):
        assert study({"bits": lambda X, y: one_max()})["hypervolume"].isna().all()


@pytest.mark.slow
def test_one_in_twenty_pairs_of_equal_variants_is_significant():
    """Each pair is two disjoint sets of twenty seeds, drawn from sixty real runs."""
    runs = study({"koza": koza}, numeric(rows=100), seeds=range(60), max_fits=8, split_seed=0)
    pair = pd.DataFrame({"variant": ["a", "b"] * 20, "seed": np.arange(40) // 2, "table": "table"})
    samples = [np.random.choice(runs["train_hypervolume"], 40, replace=False) for _ in range(200)]
    p = [lp.paired_intervals(pair.assign(hypervolume=s), "a")["p_holm"].item() for s in samples]
    assert 0.015 <= np.mean(np.less(p, 0.05)) <= 0.09
