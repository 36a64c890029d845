"""Koza-style GP in a plain toolbox, with tanh and constants, in one table with our search."""

import random
from functools import partial
from operator import attrgetter

import numpy as np
from deap import base, creator, gp, tools

import deap_logpoly as lp

creator.create("Program", gp.PrimitiveTree, fitness=lp.ROCFitness)
CONSTANT = partial(random.uniform, -1, 1)


def koza(X, y):
    pset = gp.PrimitiveSet("main", X.shape[1])
    for function in (np.add, np.subtract, np.multiply):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(np.tanh, 1)
    pset.addEphemeralConstant("constant", CONSTANT)

    def predict(tree, rows):
        return gp.compile(tree, pset)(*np.asarray(rows).T)

    toolbox = base.Toolbox()
    toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=3)
    toolbox.register("individual", tools.initIterate, creator.Program, toolbox.expr)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("predict", predict)
    toolbox.register("evaluate", lambda tree: lp.roc_values(y, predict(tree, X), len(tree)))
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(attrgetter("height"), 17))
    toolbox.settings = {"population_size": 50, "crossover_rate": 0.9, "mutation_rate": 0.1}
    return toolbox


def main(seeds=range(8), max_fits=500):
    X, y = lp.datasets.load_ionosphere()
    variants = {"Koza-style GP": koza, "logistic polynomials": lp.make_toolbox}
    tables = {"ionosphere": (X.iloc[:, :10], y)}
    # Their size counts nodes and ours counts terms, so the budget is one that binds neither.
    results = lp.compare(
        variants, tables, seeds=seeds, max_fits=max_fits, budgets=[200], progress=True
    )
    summary = lp.summarise(results, "Koza-style GP", "auc_at_200")
    print(summary.round(3), summary.to_latex(), sep="\n\n")
    return summary


if __name__ == "__main__":
    main()
