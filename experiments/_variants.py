"""The selectors and loops that the operator study sets beside the default."""

import random

import numpy as np
from deap import tools

import deap_logpoly as lp


def variant(X, y, select=None, tournament=None, customise=None, **settings):
    """Make the toolbox of an estimator's search, with another selector, arguments or settings."""
    make = lp.make_toolbox if y.nunique() == 2 else lp.make_regression_toolbox
    toolbox = make(X, y, lp.Settings(**{"bends": True} | settings))
    if select:
        toolbox.register("select", select)
    if tournament:
        toolbox.register("select", lp.selNichedPareto, **toolbox.select.keywords | tournament)
    if customise:
        customise(toolbox)
    return toolbox


def no_niche(distances):
    """Score all contenders alike, so that chance settles ties in dominance."""
    return 0.0


def climb(population, toolbox, cxpb, mutpb, ngen, stats, halloffame, verbose):
    """Always mutate the formula with the least criterion, as often as there are individuals."""

    def criterion(individual):
        return toolbox.guide.fit(toolbox.guide.polynomial(individual)).criterion

    best = min(population, key=criterion)
    for _ in population:
        (child,) = toolbox.mutate(toolbox.clone(best))
        child.fitness.values = toolbox.evaluate(child)
        halloffame.update([child])
        best = min(best, child, key=criterion)
    return [best] * len(population), tools.Logbook()


def hill_climber(toolbox):
    toolbox.algorithm = climb


def selEpsilonLexicase(individuals, k, losses):
    """Filter on the rows in a random order, keeping those within epsilon of the best.

    A row's epsilon is the median absolute deviation of its losses (La Cava and others, 2016).
    """
    table = np.array([losses(individual) for individual in individuals])
    allowed = np.flatnonzero(np.isfinite(table).all(axis=1))
    epsilons = np.median(abs(table[allowed] - np.median(table[allowed], axis=0)), axis=0)
    # Copies pass or fail together, so each different formula enters once.
    distinct = allowed[np.unique(table[allowed].sum(axis=1), return_index=True)[1]]

    def survivor():
        left = distinct
        for row in np.random.permutation(table.shape[1]):
            if len(left) == 1:
                break
            left = left[table[left, row] <= table[left, row].min() + epsilons[row]]
        return individuals[random.choice(left)]

    return [survivor() for _ in range(k)]


def epsilon_lexicase(toolbox):
    toolbox.register("select", selEpsilonLexicase, losses=toolbox.losses)
