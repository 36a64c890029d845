"""Three populations that evolve apart, exchange members in a ring, and share one archive."""

import copy
import random

from deap import algorithms, tools

import deap_logpoly as lp


def emigrants(island, k):
    """Pick k different members, the least dominated first, and give the next island copies.

    ``toolbox.select`` would not do. It can pick one tree twice, or a member of the archive, and
    ``migRing`` looks for each pick on the island in order to replace it.
    """
    return list(map(copy.deepcopy, tools.selNSGA2(island, k)))


def main():
    random.seed(0)
    toolbox = lp.make_toolbox(*lp.datasets.load_ionosphere(), lp.Settings(max_terms=8))
    # With the archive among its contenders, the tournament would mix the islands by itself.
    toolbox.register("select", lp.selNichedPareto, distance="share")
    islands = [toolbox.population(n=16) for _ in range(3)]
    for _ in range(4):
        for island in islands:
            algorithms.eaMuPlusLambda(
                island, toolbox, 16, 16, 0.15, 0.85, 4, halloffame=toolbox.archive, verbose=False
            )
        tools.migRing(islands, 3, emigrants, replacement=random.sample)

    model = lp.choose_model([toolbox.model(member) for member in toolbox.archive])
    print(model)
    return model.training_auc


if __name__ == "__main__":
    main()
