import operator
import random
from collections import Counter
from functools import partial
from itertools import product

import pytest
from deap import gp
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import deap_logpoly as lp
from deap_logpoly.trees import make_pset


def untyped(*arities):
    pset = gp.PrimitiveSet("main", 2)
    for arity in arities:
        pset.addPrimitive(lambda *operands: sum(operands), arity, name=f"sum{arity}")
    return pset


def typed():
    """No terminal is a bool, so a tree needs two terminals at least."""
    pset = gp.PrimitiveSetTyped("main", [float, float], bool)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.not_, [bool], bool)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addPrimitive(lambda test, a, b: a if test else b, [bool, float, float], float, "choose")
    pset.addEphemeralConstant("constant", partial(random.uniform, -1, 1), float)
    return pset


def terminals(tree):
    return sum(node.arity == 0 for node in tree)


def well_typed(tree, type_):
    needed = [type_]
    for node in tree:
        if not issubclass(node.ret, needed.pop()):
            return False
        needed += reversed(node.args) if node.arity else []
    return not needed


@pytest.mark.parametrize(
    ("pset", "reachable"),
    [
        (make_pset(5), range(1, 10)),
        (untyped(1, 2, 3), range(1, 10)),
        (untyped(1, 3), [1, 3, 5, 7, 9]),
        (untyped(4, 5), [1, 4, 5, 7, 8, 9]),
        (typed(), range(2, 10)),
    ],
)
def test_sizes_are_uniform_over_those_that_can_be_reached(pset, reachable):
    sizes = Counter(terminals(lp.genUniformSize(pset, 1, 9)) for _ in range(1000))
    assert sorted(sizes) == list(reachable)
    assert chisquare(list(sizes.values())).pvalue > 0.001


def test_typed_trees_with_constants_compile_and_use_every_primitive():
    pset = typed()
    trees = [gp.PrimitiveTree(lp.genUniformSize(pset, 1, 12)) for _ in range(200)]
    assert {type(gp.compile(tree, pset)(0.5, 2.0)) for tree in trees} == {bool}
    assert {node.name for tree in trees for node in tree} == set(pset.mapping)
    constants = [node.value for tree in trees for node in tree if node.name == "constant"]
    assert len(set(constants)) == len(constants)


def test_it_supplies_the_subtrees_of_a_typed_mutation():
    pset, subtree = typed(), partial(lp.genUniformSize, min_=1, max_=3)
    tree = gp.PrimitiveTree(subtree(pset))
    assert all(well_typed(gp.mutUniform(tree, subtree, pset)[0], bool) for _ in range(100))


def test_unary_primitives_alone_make_chains():
    assert {1, 2, 3} <= {len(lp.genUniformSize(untyped(1), 1, 5)) for _ in range(200)}


@pytest.mark.parametrize(
    ("pset", "low", "high", "cause"),
    [
        (untyped(1), 3, 3, "is 1"),
        (untyped(), 2, 10**9, "is 1"),
        (untyped(3), 4, 4, "is 3"),
        (typed(), 1, 1, "no tree of type bool"),
        (gp.PrimitiveSet("empty", 0), 1, 5, "no tree"),
        (untyped(2), 0, 3, "min_"),
    ],
)
def test_an_impossible_request_is_an_error(pset, low, high, cause):
    with pytest.raises(ValueError, match=cause):
        lp.genUniformSize(pset, low, high)


TYPES = st.sampled_from([float, int, bool, str])  # A bool is also an int.


@given(st.lists(TYPES, max_size=2), st.lists(st.tuples(st.lists(TYPES, max_size=3), TYPES)), TYPES)
def test_any_typed_set_gives_exactly_the_trees_that_exist(inputs, signatures, wanted):
    pset = gp.PrimitiveSetTyped("main", inputs, wanted)
    for number, (arguments, result) in enumerate(signatures):
        pset.addPrimitive(print, arguments, result, name=f"f{number}")
    exists = set()
    for _ in range(12):
        exists |= {(type_, 1) for type_, nodes in pset.terminals.items() if nodes}
        for type_, primitives in pset.primitives.items():
            for p in primitives:
                sizes = [[n for t, n in exists if t is arg and n <= 5] for arg in p.args]
                exists |= {(type_, sum(parts) or 1) for parts in product(*sizes)}
    for size in range(1, 6):
        if (wanted, size) in exists:
            tree = lp.genUniformSize(pset, size, size)
            assert (terminals(tree), well_typed(tree, wanted)) == (size, True)
        else:
            with pytest.raises(ValueError, match="no tree"):
                lp.genUniformSize(pset, size, size)
