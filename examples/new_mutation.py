"""A mutation that is written on terms, and a study of it on a law with a hidden bend."""

import random

import deap_logpoly as lp


def mutOtherForm(individual, toolbox):
    """Replace one factor by another form of its column, such as a bend at another knot."""
    terms = lp.Polynomial.from_tree(individual).ordered()
    term = terms.pop(random.randrange(len(terms)))
    old, *rest = random.sample(term, len(term))
    forms = [i for i, column in enumerate(toolbox.columns) if column == toolbox.columns[old]]
    toolbox.set_terms(individual, [*terms, (random.choice(forms), *rest)])
    return (individual,)


def with_other_forms(toolbox):
    """Let the new mutation make a third of all mutations."""
    usual = toolbox.mutate

    def mutate(individual):
        return mutOtherForm(individual, toolbox) if random.random() < 1 / 3 else usual(individual)

    toolbox.register("mutate", mutate)


def bend(seed):
    return lp.datasets.make_known_law("bend", 1000, random_state=seed)


def main(seeds=range(6), max_fits=500):
    variants = {
        "default": lp.LogisticPolynomialClassifier(max_terms=5),
        "other forms": lp.LogisticPolynomialClassifier(max_terms=5, customise=with_other_forms),
    }
    results = lp.compare(variants, {"bend": bend}, seeds=seeds, max_fits=max_fits, progress=True)
    print(lp.summarise(results, "default", "score").round(3).to_string())
    return results


if __name__ == "__main__":
    main()
