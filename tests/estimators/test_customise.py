"""The front is the archive of the last search, so a user's parts of the toolbox shape the model."""

import copy
import random

import numpy as np
import pandas as pd
import pytest
from deap import tools
from scipy.special import expit

import deap_logpoly as lp

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(600, 4)), columns=["strong", "b", "c", "idle"])
X["cheap"] = X["strong"] + RNG.normal(size=600)
Y = RNG.random(600) < expit(2 * X["strong"] + X["b"] - X["c"])


def fit(customise, **parameters):
    parameters = {"folds": 2, "max_terms": 5, "random_state": 0} | parameters
    return lp.LogisticPolynomialClassifier(customise=customise, **parameters).fit(X, Y)


def columns_of(tree, toolbox):
    return {toolbox.columns[int(node.name[3:])] for node in tree if not node.arity}


def test_every_member_of_the_front_was_in_the_last_archive():
    toolboxes = []
    fitted = fit(toolboxes.append)
    archived = [toolboxes[-1].model(tree) for tree in toolboxes[-1].archive]
    assert {str(model) for model in fitted.front_} <= set(map(str, archived))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("folds", [2, 0])
@pytest.mark.parametrize("column", ["strong", "b"])
def test_a_penalty_keeps_a_column_out(column, folds):
    def penalise(toolbox):
        penalty = tools.DeltaPenalty(lambda tree: column not in columns_of(tree, toolbox), (0, 99))
        toolbox.decorate("evaluate", penalty)

    fitted = fit(penalise, folds=folds)
    assert not any(column in model.columns for model in fitted.front_)
    assert {"strong", "b", "c"} - {column} <= set(fitted.model_.columns)


@pytest.mark.filterwarnings("ignore:The archive took nobody")
def test_a_penalty_on_every_formula_is_an_error():
    def penalise(toolbox):
        toolbox.decorate("evaluate", tools.DeltaPenalty(lambda _: False, (0, 99)))

    with pytest.raises(ValueError, match="penalised every one"):
        fit(penalise, generations=1)


def test_operators_that_never_make_a_column_keep_it_out():
    def register(toolbox):
        allowed = [toolbox.pset.terminals[object][toolbox.names.index(n)] for n in ("b", "c")]
        toolbox.register("expr", lambda: [random.choice(allowed)])
        toolbox.register("mutate", lambda tree: (tree,))

    assert set(fit(register).model_.columns) == {"b", "c"}


def test_a_third_objective_keeps_its_trade_offs():
    class WithCost(lp.ROCFitness):
        weights = (1.0, -1.0, -1.0)

    def cost(tree, toolbox):
        return (int("strong" in columns_of(tree, toolbox)),)

    def add_cost(toolbox):
        evaluate = toolbox.evaluate
        toolbox.register("fitness", WithCost)
        toolbox.register("evaluate", lambda tree: evaluate(tree) + cost(tree, toolbox))

    fitted = fit(add_cost, generations=10)
    cheap = [model for model in fitted.front_ if "strong" not in model.columns]
    assert len({model.n_terms for model in cheap}) > 1
    assert "strong" in fitted.model_.columns


def test_a_changed_copy_of_the_toolbox_is_refused():
    with pytest.raises(ValueError, match="not a copy"):
        fit(copy.copy)
