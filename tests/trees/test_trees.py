import copy
import pickle

import pytest
from deap import gp

import deap_logpoly as lp
from deap_logpoly.trees import TreeText, make_pset, tree_of

from ..tables import evaluated

PSET = make_pset(5)


def test_trees_survive_being_rewritten_or_stored():
    for _ in range(50):
        tree = gp.PrimitiveTree(lp.genUniformSize(PSET, 1, 10))
        polynomial = lp.Polynomial.from_tree(tree)
        assert lp.Polynomial.from_tree(tree_of(polynomial, PSET)) == polynomial
        assert TreeText(PSET).read(TreeText(PSET).write(tree)) == tree


@pytest.mark.parametrize(
    "text", ["", "PLUS ARG0", "ARG0 ARG1", "PLUS ARG0 ARG9", "print(1)", "ARG0=1", "={"]
)
def test_damaged_text_is_refused(text):
    with pytest.raises(ValueError, match="damaged"):
        TreeText(PSET).read(text)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda one: pickle.loads(pickle.dumps(one))])
def test_a_copy_keeps_its_curve_and_attributes_but_shares_no_fitness(paper_toolbox, duplicate):
    plain, tagged = evaluated(paper_toolbox, 2)
    tagged.age = 3
    assert duplicate(tagged).age == 3
    twin = duplicate(plain)
    assert (twin, twin.fitness, twin.fitness.roc.auc) == (
        plain,
        plain.fitness,
        plain.fitness.values[0],
    )
    del twin.fitness.values
    assert plain.fitness.valid
    assert twin.fitness.roc is None


def test_the_caps_hold_through_500_generations_of_mutation(paper_toolbox):
    (tree,) = paper_toolbox.population(n=1)
    longest = 0
    for _ in range(500):
        (tree,) = paper_toolbox.mutate(tree)
        longest = max(longest, len(tree))
        assert len(lp.Polynomial.from_tree(tree)) <= 40
    assert longest == 39
