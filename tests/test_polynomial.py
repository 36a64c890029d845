import random

import pytest
import sympy
from deap import gp
from hypothesis import given
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.trees import make_pset

PSET = make_pset(4)
polynomials = st.frozensets(
    st.lists(st.integers(0, 3), min_size=1, max_size=4).map(lambda f: tuple(sorted(f))), max_size=6
).map(lp.Polynomial)


def tree(text, pset=PSET):
    return gp.PrimitiveTree.from_string(text, pset)


@given(st.integers(0, 10**6))
def test_expansion_equals_sympys(seed):
    random.seed(seed)
    grown = gp.PrimitiveTree(lp.genUniformSize(PSET, 1, 12))
    symbols = sympy.symbols("a:d")
    expected = sympy.Poly(gp.compile(grown, PSET)(*symbols), *symbols).monoms()
    found = {tuple(term.count(i) for i in range(4)) for term in lp.Polynomial.from_tree(grown)}
    assert found == set(expected)


def test_figure_1_gives_equation_1():
    figure_1 = tree("MULT(PLUS(MULT(ARG0, ARG1), ARG0), ARG1)")
    assert str(lp.Polynomial.from_tree(figure_1)) == "ARG0*ARG1 + ARG0*ARG1^2"


def test_distance_sums_the_degrees_of_unshared_terms():
    assert lp.Polynomial([(0,), (0, 1)]).distance(lp.Polynomial([(0,), (2, 2, 3)])) == 5


@given(polynomials, polynomials, polynomials)
def test_distance_is_a_metric(a, b, c):
    assert (a.distance(b) == 0) == (a == b)
    assert a.distance(b) == b.distance(a) <= a.distance(c) + c.distance(b)


def test_a_product_of_twenty_sums_is_refused_without_expanding_it():
    pset = make_pset(40)
    text = "PLUS(ARG0, ARG1)"
    for i in range(2, 40, 2):
        text = f"MULT({text}, PLUS(ARG{i}, ARG{i + 1}))"
    with pytest.raises(ValueError, match="more than 40 terms"):
        lp.Polynomial.from_tree(tree(text, pset), max_terms=40)


def test_depth_is_no_obstacle():
    deep = gp.PrimitiveTree([PSET.mapping["PLUS"]] * 5000 + [PSET.mapping["ARG1"]] * 5001)
    assert lp.Polynomial.from_tree(deep) == {(1,)}


def test_renamed_arguments_keep_their_columns():
    pset = make_pset(2)
    pset.renameArguments(ARG0="x1", ARG1="x2")
    assert lp.Polynomial.from_tree(tree("MULT(x2, x2)", pset)) == {(1, 1)}


def test_a_constant_is_not_taken_for_an_input():
    with pytest.raises(ValueError, match="inputs only"):
        lp.Polynomial.from_tree(tree("PLUS(ARG0, 2)"))
