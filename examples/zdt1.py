"""The niched Pareto tournament beside NSGA-II on ZDT1, whose individuals are lists of floats."""

import random
from functools import partial

import moocore
from deap import algorithms, base, benchmarks, creator, tools

import deap_logpoly as lp

creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
creator.create("Point", list, fitness=creator.TwoCosts)


def hypervolume(select, archive, seed):
    """Run 100 generations of 100 individuals, and measure what the archive holds."""
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", benchmarks.zdt1)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, low=0, up=1, eta=20)
    toolbox.register("mutate", tools.mutPolynomialBounded, low=0, up=1, eta=20, indpb=1 / 30)
    toolbox.register("select", select)
    population = [creator.Point(random.random() for _ in range(30)) for _ in range(100)]
    algorithms.eaMuPlusLambda(
        population, toolbox, 100, 100, 0.6, 0.3, 100, halloffame=archive, verbose=False
    )
    return moocore.hypervolume([member.fitness.values for member in archive], ref=[1.1, 1.1])


def main(seeds=range(5)):
    niched, nsga2 = [], []
    for seed in seeds:
        archive = lp.Archive(100)
        niched.append(hypervolume(partial(lp.selNichedPareto, archive=archive), archive, seed))
        nsga2.append(hypervolume(tools.selNSGA2, lp.Archive(100), seed))
        print(f"Seed {seed}: selNichedPareto {niched[-1]:.3f}, selNSGA2 {nsga2[-1]:.3f}")
    return sum(niched) / sum(nsga2)


if __name__ == "__main__":
    print(f"Ratio of the mean hypervolumes: {main():.3f}")
