"""Simulated tables and hand-made trees for the tests."""

from dataclasses import replace

import numpy as np
import pandas as pd
from deap import gp
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.expression import Call, IsCode, IsMissing, Number, nodes_of
from deap_logpoly.functions import LN
from deap_logpoly.model import messages, record_of
from deap_logpoly.search import Problem, training_set

PLAIN = {"center": False, "clip": False, "log": False}


def loans(rows=600, seed=0):
    """A raw table with a skewed column, text, booleans and informative missing cells."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "Age": rng.integers(18, 70, rows),
            "Income": rng.lognormal(4, 1, rows).round(2),
            "Home": rng.choice(["owner", "rent", "parents"], rows),
            "Records": rng.random(rows) < 0.25,
            "Noise": rng.normal(size=rows).round(4),
        }
    )
    unknown = rng.random(rows) < 0.15
    z = 4 - 1.3 * np.log(X["Income"]) + 0.003 * (X["Age"] - 44) ** 2 - 1
    z += 1.5 * (X["Home"] == "rent") + 1.5 * X["Records"] + 2 * unknown
    X.loc[unknown, "Income"] = np.nan
    X.loc[rng.random(rows) < 0.03, "Home"] = None
    return X, pd.Series(np.where(rng.random(rows) < expit(z), "bad", "good"), name="Status")


def numeric(rows=300, columns=4, seed=0):
    """Normal inputs, with log-odds x1 + 2 x2 x3."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, (rng.random(rows) < expit(X[:, 0] + 2 * X[:, 1] * X[:, 2])).astype(int)


def individual(toolbox, text):
    """Make and evaluate the tree that `text` spells, with a, b, c... for the inputs."""
    for index, letter in enumerate("abcdefghij"):
        text = text.replace(letter, f"ARG{index}")
    tree = toolbox.individual()
    tree[0 : len(tree)] = gp.PrimitiveTree.from_string(text, toolbox.pset)
    tree.fitness.values = toolbox.evaluate(tree)
    return tree


def evaluated(toolbox, n):
    population = toolbox.population(n=n)
    for one in population:
        one.fitness.values = toolbox.evaluate(one)
    return population


def model_with(X, y, terms, *, sample_weight=None, positive=None, **overrides):
    """Fit exactly these terms, and leave them free to be dropped."""
    settings = lp.Settings(required_terms=terms, max_terms=len(terms), generations=0, **overrides)
    toolbox = lp.make_toolbox(X, y, settings, sample_weight=sample_weight, positive=positive)
    (model,) = lp.evolve(toolbox, random_state=0).front
    return changed(model, required_terms=())


def changed(model, **fields):
    """Give a model other values in some fields of its record."""
    return type(model)(replace(record_of(model), **fields))


def cautions_of(model):
    return messages(record_of(model), "caution")


def verdict_of(model):
    return messages(record_of(model), "verdict", "comparison")


def kind_of(factor):
    """Name a factor's form, as a reader of the formula would."""
    cell = factor.cell
    if factor.is_divisor_or_root:
        return "power"
    if isinstance(cell, IsMissing):
        return "missing"
    if not isinstance(cell, Number):
        own = "code" if isinstance(cell, IsCode) else "rank" if cell.is_ordered else "level"
        return own if factor.expression == cell else "contrast"
    names = {node.function.name for node in nodes_of(factor.expression) if isinstance(node, Call)}
    if names & {">", ">=", "<", "<="}:
        return "step"
    if "max" in names:
        return "hinge"
    return "logarithm" if factor.expression == LN(cell) else "numeric"


def problem_of(X, y, task, settings=None, weights=None):
    """Set up a search, whose `model` method fits any polynomial of its terminals."""
    settings = settings or lp.Settings()
    return Problem(training_set(task.rows(X, y, weights), task, settings), task, settings)
