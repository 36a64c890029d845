"""ROC dominance in a toolbox of your own: typed trees with conditions and constants."""

import random
from functools import partial

import numpy as np
from deap import algorithms, base, creator, gp
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import deap_logpoly as lp

X, y = lp.datasets.load_ionosphere()
X, X_test, y, y_test = train_test_split(X.iloc[:, 2:10], y, stratify=y, random_state=0)

pset = gp.PrimitiveSetTyped("rule", [float] * X.shape[1], float)
pset.renameArguments(**dict(zip(pset.arguments, X.columns, strict=True)))
pset.addPrimitive(np.add, [float, float], float)
pset.addPrimitive(np.multiply, [float, float], float)
pset.addPrimitive(np.negative, [float], float)
pset.addPrimitive(np.less, [float, float], bool)
pset.addPrimitive(np.where, [bool, float, float], float)
pset.addEphemeralConstant(
    "constant", partial(random.choice, [i / 10 for i in range(-9, 10)]), float
)

creator.create("Rule", gp.PrimitiveTree, fitness=lp.ROCFitness)


def scores(tree, rows):
    return gp.compile(tree, pset)(*rows.to_numpy().T)


def main():
    random.seed(0)
    archive, toolbox = lp.Archive(10), base.Toolbox()
    toolbox.register("evaluate", lambda tree: lp.roc_values(y, scores(tree, X), len(tree)))
    toolbox.register("select", lp.selNichedPareto, archive=archive)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("subtree", lp.genUniformSize, min_=1, max_=4)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.subtree, pset=pset)
    population = [creator.Rule(lp.genUniformSize(pset, 1, 12)) for _ in range(100)]
    algorithms.eaSimple(population, toolbox, 0.5, 0.3, 30, halloffame=archive, verbose=False)

    for rule in archive:
        test_auc = roc_auc_score(y_test, scores(rule, X_test))
        print(f"AUC {rule.fitness.roc.auc:.3f} in training and {test_auc:.3f} in test: {rule}")
    return roc_auc_score(y_test, scores(max(archive, key=lambda rule: rule.fitness), X_test))


if __name__ == "__main__":
    main()
