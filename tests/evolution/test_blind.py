"""Settings(variation="terms"): operators that never look at the rows."""

import random

import numpy as np
import pytest
from deap import tools

import deap_logpoly as lp

from ..tables import PLAIN, individual, numeric

BLIND = lp.Settings(variation="terms", **PLAIN)


def test_the_start_and_the_children_do_not_depend_on_the_target():
    X, y = numeric(columns=8)

    def family(target):
        random.seed(1)
        toolbox = lp.make_toolbox(X, target, BLIND)
        parents = toolbox.population(n=20)
        children = [toolbox.mutate(toolbox.clone(parent))[0] for parent in parents]
        return [str(tree) for tree in (*parents, *children, *toolbox.mate(*children[:2]))]

    assert family(y) == family(np.random.default_rng(0).permutation(y))
    assert len(set(family(y))) > 30


def test_a_mutation_adds_drops_or_exchanges_one_term():
    toolbox = lp.make_toolbox(*numeric(columns=8), BLIND)
    parent = individual(toolbox, "PLUS(a, MULT(b, c))")
    terms = lp.Polynomial.from_tree(parent)
    trees = [toolbox.mutate(toolbox.clone(parent))[0] for _ in range(200)]
    children = map(lp.Polynomial.from_tree, trees)
    changes = {(len(child - terms), len(terms - child)) for child in children}
    assert changes - {(0, 0)} == {(1, 0), (0, 1), (1, 1)}


def test_constraints_hold_for_every_member():
    X, y = numeric(columns=5)
    settings = lp.Settings(
        variation="terms", required_terms=["x4"], forbidden_inputs=["x2"], max_terms=3, **PLAIN
    )
    front = lp.evolve(lp.make_toolbox(X, y, settings), generations=10, random_state=0).front
    assert [model.n_terms for model in front] == [1, 2, 3]
    assert all("x4" in model.terms and "x2" not in model.columns for model in front)


def test_an_estimator_takes_it():
    X, y = numeric(rows=500)
    search = lp.LogisticPolynomialClassifier(settings=BLIND, generations=20, random_state=0)
    assert search.fit(X, y).model_.terms == ["x1", "x2*x3"]


@pytest.mark.slow
def test_the_testbed_tells_a_tournament_from_worst_selection():
    def worst(X, y):
        toolbox = lp.make_regression_toolbox(X, y, BLIND)
        toolbox.register("select", tools.selWorst)
        return toolbox

    variants = {"tournament": lambda X, y: lp.make_regression_toolbox(X, y, BLIND), "worst": worst}
    table = lp.datasets.make_known_law("poly10", 300, random_state=0)
    runs = lp.compare(variants, {"poly10": table}, seeds=range(2), max_fits=600)
    scores = runs.groupby("variant")["score"].mean()
    assert scores["tournament"] > scores["worst"] + 0.2
