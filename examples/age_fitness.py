"""Age-fitness Pareto (Schmidt and Lipson, 2010) as a generation step, and its study."""

import random

from deap import tools

import deap_logpoly as lp


def eaAgeFitness(
    population, toolbox, cxpb, mutpb, ngen, stats=None, halloffame=None, verbose=False
):
    """Breed at random, add one newcomer, and cull those that a no older individual dominates.

    An individual's age is that of its oldest genes, so a new line gets time to improve before it
    has to compete with old ones.
    """
    logbook, size = tools.Logbook(), len(population)
    for _ in range(ngen):
        population = [toolbox.clone(individual) for individual in population]
        for individual in population:
            individual.age = getattr(individual, "age", 0) + 1
        (newcomer,) = toolbox.population(n=1)
        newcomer.age = 0
        offspring = [child_of(population, toolbox, cxpb, mutpb) for _ in range(size - 1)]
        offspring.append(newcomer)
        for child, values in zip(offspring, toolbox.map(toolbox.evaluate, offspring), strict=True):
            child.fitness.values = values
        if halloffame is not None:
            halloffame.update(offspring)
        population = survivors(population + offspring, size)
        record = stats.compile(population) if stats else {}
        logbook.record(oldest=max(individual.age for individual in population), **record)
        if verbose:
            print(logbook.stream)
    return population, logbook


def child_of(population, toolbox, cxpb, mutpb):
    """Cross two parents or mutate one, in the proportion of the two rates."""
    child, other = map(toolbox.clone, random.sample(population, 2))
    if random.random() * (cxpb + mutpb) < cxpb:
        age = max(child.age, other.age)
        child, _ = toolbox.mate(child, other)
        child.age = age
    else:
        (child,) = toolbox.mutate(child)
    del child.fitness.values
    return child


def survivors(pool, size):
    """Hold random duels until `size` are left. If too few are dominated, the oldest go."""
    for _ in range(size * size):
        if len(pool) == size:
            break
        first, second = random.sample(range(len(pool)), 2)
        a, b = pool[first], pool[second]
        if a.age <= b.age and (a.fitness == b.fitness or a.fitness.dominates(b.fitness)):
            del pool[second]
    return sorted(pool, key=lambda individual: individual.age)[:size]


def niched(X, y):
    return lp.make_toolbox(X, y, lp.Settings.paper(solver="newton", population_size=30))


def age_fitness(X, y):
    toolbox = niched(X, y)
    toolbox.register("algorithm", eaAgeFitness)
    return toolbox


def main(seeds=range(8), max_fits=400):
    X, y = lp.datasets.load_ionosphere()
    variants = {"niched": niched, "age-fitness": age_fitness}
    tables = {"ionosphere": (X.iloc[:, :10], y)}
    results = lp.compare(variants, tables, seeds=seeds, max_fits=max_fits, progress=True)
    print(lp.summarise(results, "niched", "train_hypervolume").round(3))
    return results


if __name__ == "__main__":
    main()
