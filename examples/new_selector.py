"""A selector that works row by row, in an estimator and in a study beside two others."""

import random

import numpy as np

import deap_logpoly as lp


def selHardRows(individuals, k, losses, tournsize=4, rows=30):
    """Hold each tournament on a few rows, drawn more often the worse the population fits them."""
    table = np.array([losses(individual) for individual in individuals])
    hardness = np.median(table[np.isfinite(table).all(axis=1)], axis=0)
    chosen = []
    for _ in range(k):
        sample = random.choices(range(len(hardness)), weights=hardness, k=rows)
        contenders = random.choices(range(len(individuals)), k=tournsize)
        chosen.append(individuals[min(contenders, key=lambda one: table[one, sample].sum())])
    return chosen


def niched(X, y):
    return lp.make_toolbox(X, y, lp.Settings.paper(solver="newton", population_size=30))


def lexicase(X, y):
    toolbox = niched(X, y)
    toolbox.register("select", lp.selROCLexicase)
    return toolbox


def select_on_hard_rows(toolbox):
    """In a fold of an estimator, the losses are those of that fold's training rows."""
    toolbox.register("select", selHardRows, losses=toolbox.losses)


def hard_rows(X, y):
    toolbox = niched(X, y)
    select_on_hard_rows(toolbox)
    return toolbox


def main(seeds=range(8), max_fits=300):
    X, y = lp.datasets.load_ionosphere()
    classifier = lp.LogisticPolynomialClassifier(
        customise=select_on_hard_rows, max_fits=3 * max_fits, random_state=0
    )
    print(classifier.fit(X, y).model_, end="\n\n")
    variants = {"niched": niched, "lexicase": lexicase, "hard rows": hard_rows}
    tables = {"ionosphere": (X.iloc[:, :10], y)}
    results = lp.compare(variants, tables, seeds=seeds, max_fits=max_fits, progress=True)
    for metric in ("train_hypervolume", "hypervolume"):
        print(lp.paired_intervals(results, "niched", metric).round(3).to_string(), end="\n\n")
    lp.plots.plot_convergence(results).figure.savefig("convergence.png")
    print("The progress of each variant is drawn in convergence.png.")
    return results


if __name__ == "__main__":
    main()
