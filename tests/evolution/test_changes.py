"""A change to a toolbox takes effect or raises, and its parts serve all three tasks."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
from deap import base, creator, gp
from matplotlib.figure import Figure
from sklearn.datasets import load_iris

import deap_logpoly as lp

from ..tables import evaluated, individual, numeric


@pytest.fixture
def toolbox():
    return lp.make_toolbox(*numeric(), lp.Settings(generations=2, max_terms=4))


@pytest.mark.parametrize("name", ["pow2", "log2", "log10", "tanh"])
@pytest.mark.parametrize("kind", ["function", "constant", "ephemeral"])
def test_a_foreign_node_is_named_with_the_ways_forward(toolbox, name, kind):
    pset = toolbox.pset
    if kind == "function":
        pset.addPrimitive(np.square, 1, name=name)
        tree = gp.PrimitiveTree.from_string(f"{name}(ARG0)", pset)
    elif kind == "constant":
        pset.addTerminal(2.0, name=name)
        tree = gp.PrimitiveTree([pset.mapping[name]])
    else:
        pset.addEphemeralConstant(name, random.random)
        tree = gp.PrimitiveTree([pset.mapping[name]()])
    message = f"'{name}'.*derived column.*toolbox of your own"
    readers = [toolbox.evaluate, toolbox.model, toolbox.losses, lambda _: lp.evolve(toolbox)]
    for read in readers + [lp.Polynomial.from_tree] * (kind != "constant"):
        with pytest.raises(ValueError, match=message):
            read(tree)
    with pytest.warns(UserWarning, match=message):
        toolbox.population(n=2)
    assert lp.plots.plot_tree(tree, ax=Figure().subplots()).texts[0].get_text() != "x3"


def test_only_blind_operators_can_do_without_a_node(toolbox, paper_toolbox):
    for one in (toolbox, paper_toolbox):
        one.pset.primitives[object].remove(one.pset.mapping["MULT"])
    assert {model.degree for model in lp.evolve(paper_toolbox, random_state=0).front} == {1}
    with pytest.raises(ValueError, match="max_degree"):
        lp.evolve(toolbox)


def test_a_new_subtree_is_grafted_or_refused(toolbox, paper_toolbox):
    for one in (toolbox, paper_toolbox):
        one.register("subtree", lambda pset, type_: [pset.mapping["ARG3"]])
    assert str(paper_toolbox.mutate(individual(paper_toolbox, "a"))[0]) == "ARG3"
    with pytest.raises(ValueError, match="never call"):
        lp.evolve(toolbox)


def test_a_new_archive_is_filled_and_contends(ionosphere10, paper_toolbox):
    settings = replace(paper_toolbox.settings, archive_size=5)
    paper_toolbox.archive = lp.Archive(5)
    first, second = (
        lp.evolve(one, random_state=0)
        for one in (paper_toolbox, lp.make_toolbox(*ionosphere10, settings))
    )
    assert (first.population, len(paper_toolbox.archive)) == (second.population, 5)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_changes_alone(toolbox, duplicate):
    twin = duplicate(toolbox)
    twin.register("fitness", lp.AUCFitness)
    twin.archive = lp.Archive(2)
    assert type(twin.population(n=1)[0].fitness) is lp.AUCFitness
    assert type(toolbox.population(n=1)[0].fitness) is lp.ROCFitness
    assert all(one.select.keywords["archive"] is one.archive for one in (twin, toolbox))


def test_only_the_settings_of_the_run_can_be_replaced(toolbox):
    toolbox.settings = replace(toolbox.settings, population_size=7, generations=1)
    result = lp.evolve(toolbox, random_state=0)
    assert (len(result.population), result.generation) == (7, 1)
    with pytest.raises(ValueError, match="max_terms"):
        toolbox.settings = replace(toolbox.settings, max_terms=2)


@pytest.mark.parametrize("name", ["pset", "guide", "names"])
def test_what_follows_from_the_table_cannot_be_replaced(toolbox, paper_toolbox, name):
    with pytest.raises(AttributeError, match="new toolbox"):
        setattr(toolbox, name, getattr(paper_toolbox, name))


def test_a_fitness_of_one_objective_keeps_one_member(toolbox):
    creator.create("AreaAlone", base.Fitness, weights=(1.0,))
    toolbox.register("fitness", creator.AreaAlone)
    toolbox.register(
        "evaluate", lambda tree, evaluate: evaluate(tree)[:1], evaluate=toolbox.evaluate
    )
    (model,) = lp.evolve(toolbox, random_state=0).front
    assert [member.fitness.values for member in toolbox.archive] == [
        pytest.approx([model.training_auc])
    ]


def three_classes():
    X, y = load_iris(return_X_y=True)
    return X, y, lp.make_toolbox


def two_classes():
    return *numeric(), lp.make_toolbox


def regression():
    X, _ = numeric()
    return X, 50 + 9 * np.exp(X[:, 0]), lp.make_regression_toolbox


every_task = pytest.mark.parametrize("task", [two_classes, three_classes, regression])


@every_task
def test_losses_are_those_of_the_model_row_by_row(task):
    X, y, make = task()
    toolbox = make(X, y, lp.Settings(max_degree=2))
    tree = individual(toolbox, "PLUS(a, MULT(b, c))")
    model = toolbox.model(tree)
    if task is regression:
        expected = (y - model.predict(X)) ** 2
    else:
        expected = -np.log(model.predict_proba(X)[np.arange(len(y)), y])
    assert toolbox.losses(tree) == pytest.approx(expected, abs=1e-6)
    oversized = individual(toolbox, "MULT(a, MULT(b, c))")
    assert toolbox.losses(oversized).tolist() == [np.inf] * len(y)


def test_a_constant_input_has_the_loss_of_the_intercept(paper_toolbox, ionosphere10):
    y = ionosphere10[1]
    expected = -np.log(np.where(y, y.mean(), 1 - y.mean()))
    assert paper_toolbox.losses(individual(paper_toolbox, "b")) == pytest.approx(expected)


@every_task
def test_the_archive_and_lexicase_on_each_task(task):
    X, y, make = task()
    toolbox = make(X, y, lp.Settings(variation="subtree", generations=3))
    population, archive = evaluated(toolbox, 30), lp.Archive(None)
    archive.update(population)
    assert len(archive) > 1
    assert not any(a.fitness.dominates(b.fitness) for a in population for b in archive)
    toolbox.register("select", lp.selROCLexicase)
    if task is regression:
        with pytest.raises(ValueError, match="regression"):
            lp.evolve(toolbox)
    else:
        assert lp.evolve(toolbox, random_state=0).front[-1].training_auc > 0.8
