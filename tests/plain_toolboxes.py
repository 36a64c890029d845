"""Toolboxes that DEAP's own tutorials would build."""

import array
import random
from functools import partial

import numpy as np
from deap import algorithms, base, creator, gp, tools

import deap_logpoly as lp

creator.create("Most", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.Most)
creator.create("Floats", array.array, typecode="d", fitness=creator.Most)
creator.create("NumpyBits", np.ndarray, fitness=creator.Most)
creator.create("BitSet", set, fitness=creator.Most)
creator.create("Formula", gp.PrimitiveTree, fitness=lp.ROCFitness)

CONSTANT = partial(random.uniform, -1, 1)


def total(individual):
    return (sum(individual),)


def one_max(kind=creator.Bits):
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initRepeat, kind, partial(random.randint, 0, 1), 30)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual, n=20)
    toolbox.register("evaluate", total)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def koza(X, y):
    pset = gp.PrimitiveSet("main", X.shape[1])
    pset.addPrimitive(np.add, 2)
    pset.addPrimitive(np.multiply, 2)
    pset.addPrimitive(np.tanh, 1)
    pset.addTerminal(0.5)
    pset.addEphemeralConstant("constant", CONSTANT)
    pset.renameArguments(ARG0="first")

    def predict(tree, rows):
        return gp.compile(tree, pset)(*np.asarray(rows).T)

    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=0, max_=2)
    toolbox.register("individual", tools.initIterate, creator.Formula, toolbox.expr)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual, n=20)
    toolbox.register("predict", predict)
    toolbox.register("evaluate", lambda tree: lp.roc_values(y, predict(tree, X), len(tree)))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr, pset=pset)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def simple_by_hand(population, toolbox, cxpb, mutpb, ngen, stats, halloffame, verbose):
    """A generation of eaSimple that evaluates one at a time, and returns a new list."""
    offspring = algorithms.varAnd(toolbox.select(population, len(population)), toolbox, cxpb, mutpb)
    for child in offspring:
        if not child.fitness.valid:
            child.fitness.values = toolbox.evaluate(child)
    halloffame.update(offspring)
    return offspring, tools.Logbook()
