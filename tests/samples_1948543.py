"""The calls that wrote the checkpoints and the study in `samples/1948543`.

The source of the functions that a call is given is part of its file's identity. Do not edit it.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from deap import base, creator, gp

import deap_logpoly as lp

FOLDER = Path(__file__).parent / "samples" / "1948543"
ROWS = pd.read_csv(FOLDER / "rows.csv")
X = ROWS.loc[:, :"months"]
GENERATIONS = 3
SEARCH = {"max_terms": 9, "population_size": 12, "folds": 2, "random_state": 0}
DECLARED = {"ordered": {"stage": ["I", "II", "III", "IV"]}, "special_values": {"months": [-7]}}
REQUIRED = ["max(age - 43.7, 0)", "mass^1.5/height", "[stage >= III]"]


def estimator(path, generations=GENERATIONS, **more):
    search = lp.LogisticPolynomialClassifier(
        generations=generations, checkpoint=path, **SEARCH | more
    )
    return search.fit(X, ROWS["status"])


def required(path, generations=GENERATIONS, **more):
    search = lp.LogisticPolynomialClassifier(
        required_terms=REQUIRED,
        generations=generations,
        checkpoint=path,
        **SEARCH | DECLARED | more,
    )
    return search.fit(X, ROWS["status"])


def survey(path, generations=GENERATIONS, **more):
    search = lp.PolynomialRegressor(generations=generations, checkpoint=path, **SEARCH | more)
    return search.fit(X, ROWS["score"], sample_weight=ROWS["weight"], groups=ROWS["group"])


def poisson(path, generations=GENERATIONS, **more):
    search = lp.PolynomialRegressor(
        family="poisson", generations=generations, checkpoint=path, **SEARCH | more
    )
    return search.fit(X, ROWS["claims"] / ROWS["exposure"], sample_weight=ROWS["exposure"])


def class_weight(path, generations=GENERATIONS, **more):
    search = lp.LogisticPolynomialClassifier(
        class_weight={"bad": 3, "good": 1},
        generations=generations,
        checkpoint=path,
        **SEARCH | more,
    )
    return search.fit(X, ROWS["status"])


def bare_toolbox():
    return lp.make_regression_toolbox(X, ROWS["score"], lp.Settings(bends=True, powers=True))


def toolbox(path, generations=GENERATIONS, **more):
    """Give the toolbox, and the result of its run."""
    made = bare_toolbox()
    return made, lp.evolve(made, generations=generations, random_state=0, checkpoint=path, **more)


def own_toolbox():
    columns = X[["age", "mass", "height", "children"]].to_numpy(dtype=float).T
    events = (ROWS["status"] == "good").to_numpy()
    pset = gp.PrimitiveSet("main", len(columns))
    pset.addPrimitive(np.subtract, 2)
    pset.addPrimitive(np.tanh, 1)
    if not hasattr(creator, "SampleScorer"):
        creator.create("SampleScorer", gp.PrimitiveTree, fitness=lp.ROCFitness)

    def evaluate(tree):
        return lp.roc_values(events, gp.compile(tree, pset)(*columns), len(tree))

    made = base.Toolbox()
    made.register("expr", lp.genUniformSize, min_=1, max_=4)
    made.register("population", lambda n: [creator.SampleScorer(made.expr(pset)) for _ in range(n)])
    made.register("evaluate", evaluate)
    made.register("select", lp.selNichedPareto, archive=lp.Archive(25))
    made.register("mate", gp.cxOnePoint)
    made.register("mutate", gp.mutUniform, expr=made.expr, pset=pset)
    return made


def own(path, generations=GENERATIONS, **more):
    """Give the toolbox, and the result of its run."""
    made = own_toolbox()
    return made, lp.evolve(
        made, generations=generations, population_size=20, random_state=0, checkpoint=path, **more
    )


def held_out_rows(result, X_test, y_test):
    return len(y_test)


def study(path):
    variants = {
        "toolbox": lp.make_toolbox,
        "estimator": lp.LogisticPolynomialClassifier(settings=lp.Settings(max_terms=3)),
    }
    return lp.compare(
        variants,
        {"rows": (X, ROWS["status"])},
        seeds=[0, 1],
        max_fits=60,
        measures={"held_out_rows": held_out_rows},
        store=path,
    )


CHECKPOINTS = {
    call.__name__: call
    for call in (estimator, required, survey, poisson, class_weight, toolbox, own)
}
