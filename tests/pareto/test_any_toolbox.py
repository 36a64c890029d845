"""The operators on individuals and fitnesses that are not ours."""

import copy
import pickle
from collections import Counter
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from deap import base, creator, gp, tools
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import chisquare
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import minmax_scale

import deap_logpoly as lp
from deap_logpoly.pareto._distances import distances_between

from ..tables import evaluated

creator.create("Mixed", base.Fitness, weights=(1.0, -2.0, 1.0))
creator.create("Constrained", base.ConstrainedFitness, weights=(1.0, -2.0, 1.0))
creator.create("ThreeWeights", lp.ROCFitness, weights=(1, -1, -1))
creator.create("Vector", list)
creator.create("Array", np.ndarray)
creator.create("Bag", set)

Y = [0, 0, 0, 1, 1, 1]
GOOD, POOR, CROSSING = [1, 3, 5, 4, 4, 6], [1, 3, 5, 2, 4, 4], [1, 3, 5, 2, 6, 6]
POINTS = st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=25)


def make(values, fitness=creator.Mixed, kind=creator.Vector, genes=None):
    one = kind(values if genes is None else genes)
    one.fitness = fitness(values)
    return one


def classifier(scores, *objectives):
    fitness = lp.ROCFitness if len(objectives) == 1 else creator.ThreeWeights
    return make(lp.roc_values(Y, scores, *objectives), fitness, genes=scores)


@pytest.mark.parametrize("kind", [creator.Vector, creator.Array, creator.Bag])
@pytest.mark.parametrize("fitness", [creator.Mixed, creator.Constrained])
@pytest.mark.parametrize("k", [30, 300])
def test_any_individuals_are_selected_and_archived(kind, fitness, k):
    population = [make(tuple(row), fitness, kind) for row in np.random.rand(60, 3)]
    archive = lp.Archive(5)
    archive.update(population)
    chosen = lp.selNichedPareto(population, k, archive)
    assert (len(archive), len(chosen)) == (5, k)
    chosen_mean, mean = (np.mean([x.fitness.wvalues for x in xs]) for xs in (chosen, population))
    assert chosen_mean > mean


def test_survivors_come_from_the_leading_fronts_but_a_mating_pool_from_all():
    ladder = [make((rung, 0, 0)) for rung in [*range(20), 19, 19, 19]]
    rungs = [{one[0] for _ in range(60) for one in lp.selNichedPareto(ladder, k)} for k in (8, 23)]
    assert rungs[0] == {16, 17, 18, 19}
    assert rungs[1] == set(range(20))


@given(POINTS, POINTS)
def test_an_unbounded_archive_holds_each_point_of_deaps_front_once(first, second):
    archive, front = lp.Archive(None), tools.ParetoFront()
    for points in (first, second):
        for hall in (archive, front):
            hall.update(list(map(make, points)))
    assert sorted(archive) == sorted(front)


@given(POINTS, st.integers(1, 4), st.randoms())
def test_a_bounded_archive_ignores_order_and_repeats(points, size, rng):
    once, twice = lp.Archive(size), lp.Archive(size)
    once.update(map(make, points))
    for _ in range(2):
        twice.update(map(make, rng.sample(points, len(points))))
    assert list(once) == list(twice)
    assert max(one[0] for one in once) == max(point[0] for point in points)


def test_the_default_distance_scales_each_objective_by_its_range():
    values = np.random.rand(12, 3) * [1e6, 1, 0]
    found = distances_between([make(tuple(row)) for row in values], "degree")
    assert found == pytest.approx(cdist(minmax_scale(values), minmax_scale(values)))
    penalised = [make(row) for row in [(0, 0, 0), (1, 0, 0), (-np.inf, 0, np.inf)]]
    assert distances_between(penalised, "degree")[2].tolist() == [0, 1, 0]


def test_a_distance_function_decides_niches_twins_and_crowding():
    population = [make((1, 1, 1), genes=[gene]) for gene in (0, 0, 0.1, 0.2, 9)]

    def apart(a, b):
        return abs(a[0] - b[0])

    pools = [lp.selNichedPareto(population, 2, tournsize=5, distance=apart) for _ in range(20)]
    assert all([9] in pool for pool in pools)
    archives = lp.Archive(None), lp.Archive(None, distance=apart), lp.Archive(2, distance=apart)
    for archive in archives * 2:
        archive.update(population)
    assert [list(a) for a in archives] == [[[0]], [[0], [0.1], [0.2], [9]], [[0], [9]]]


@pytest.mark.parametrize("distance", ["share", "euclid", lambda a, b: np.nan, lambda a, b: -1])
def test_a_distance_that_cannot_apply_is_refused(distance):
    with pytest.raises(ValueError, match="distance"):
        lp.selNichedPareto([make((1, 2, 3)), make((3, 2, 1))], 2, distance=distance)


def test_trees_that_only_look_like_one_polynomial_keep_their_own_entries():
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(np.add, 2, name="add")
    trees = [gp.PrimitiveTree.from_string(text, pset) for text in ("ARG0", "add(ARG0, ARG0)")]
    for tree in trees:
        tree.fitness = lp.ErrorFitness((1 / len(tree), len(tree)))
    archive = lp.Archive()
    archive.update(trees)
    assert list(archive) == trees


def test_roc_values_are_the_auc_and_what_was_given():
    y, scores, weights = np.random.rand(80) < 0.4, np.random.randint(0, 9, 80), np.random.rand(80)
    expected = roc_auc_score(y, scores, sample_weight=weights), 7, 2.5
    assert lp.roc_values(y, scores, 7, 2.5, sample_weight=weights) == pytest.approx(expected)
    assert lp.roc_values(y, True, 1) == (0.5, 1)
    assert lp.roc_values(y, np.where(y, np.inf, -np.inf), 1) == (1, 1)
    with pytest.raises(ValueError, match="NaN"):
        lp.roc_values(y, np.nan, 1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_the_curve_survives_a_trip(duplicate):
    values = lp.roc_values(Y, GOOD, 3, 1)
    for fitness in (
        creator.ThreeWeights(duplicate(values)),
        duplicate(creator.ThreeWeights(values)),
    ):
        assert fitness.roc.true_negatives.tolist() == [3, 2, 2]


def test_dominance_needs_the_curve_and_each_further_objective():
    def dominates(a, b):
        return classifier(*a).fitness.dominates(classifier(*b).fitness)

    assert dominates((GOOD, 3, 1), (POOR, 3, 1))
    assert dominates((GOOD, 3, 1), (GOOD, 3, 2))
    assert not dominates((GOOD, 3, 1), (GOOD, 3, 1))
    assert not dominates((GOOD, 1, 2), (POOR, 3, 1))
    assert not dominates((GOOD, 1, 1), (CROSSING, 3, 2))
    archive = lp.Archive()
    archive.update([classifier(GOOD, 1, 2), classifier(POOR, 3, 1), classifier(POOR, 3, 2)])
    archive.update([classifier(CROSSING, 1, 2)])
    assert sorted(archive) == sorted([GOOD, POOR, CROSSING])


def test_our_own_values_take_a_further_objective(paper_toolbox):
    evaluate = paper_toolbox.evaluate
    paper_toolbox.register("fitness", creator.ThreeWeights)
    paper_toolbox.register("evaluate", lambda tree: evaluate(tree) + (tree.height,))  # noqa: RUF005
    assert len(lp.evolve(paper_toolbox, random_state=0).front) > 5
    assert all(
        one.fitness.roc and one.fitness.values[2] == one.height for one in paper_toolbox.archive
    )


def test_an_archive_that_gets_no_curves_says_so():
    with pytest.warns(UserWarning, match="roc_values"):
        lp.Archive().update([make((0.8, 3, 1), creator.ThreeWeights)])


@pytest.mark.parametrize("fitness", [lp.ErrorFitness, lp.ThresholdFitness, creator.ThreeWeights])
def test_a_fitness_that_would_misread_the_values_refuses_them(fitness):
    with pytest.raises(ValueError, match=r"suit|threshold|Expected 3"):
        fitness(lp.roc_values(Y, GOOD, 3))


def test_the_methods_of_a_fitness_act_as_its_property_does():
    fitness = classifier(GOOD, 3).fitness
    fitness.setValues(lp.roc_values(Y, POOR, 5))
    assert fitness == classifier(POOR, 5).fitness
    fitness.setValues((0.5, 1))
    assert fitness.roc is None
    fitness.setValues(lp.roc_values(Y, POOR, 5))
    fitness.delValues()
    assert (fitness.valid, fitness.roc) == (False, None)


def test_lexicase_selects_as_all_orders_of_the_cases_do():
    population = [classifier(scores, 3) for scores in (GOOD, GOOD, CROSSING, POOR)]
    population += [classifier(POOR, 1), classifier(CROSSING, 2)]
    cases = [[*one.fitness.roc.true_negatives, -one.fitness.values[1]] for one in population]
    expected = Counter()
    for order in permutations(range(4)):
        ranks = [[row[case] for case in order] for row in cases]
        winners = [id(one) for one, r in zip(population, ranks, strict=True) if r == max(ranks)]
        expected.update(dict.fromkeys(winners, Fraction(1200, 24 * len(winners))))
    found = Counter(map(id, lp.selROCLexicase(population, 1200)))
    assert len(expected) > 2
    assert set(found) == set(expected)
    assert (
        chisquare([found[k] for k in expected], list(map(float, expected.values()))).pvalue > 0.01
    )


def test_lexicase_passes_over_penalties_and_needs_some_curve(paper_toolbox):
    real, penalised = evaluated(paper_toolbox, 2)
    penalised.fitness.values = (1.0, 1)
    assert lp.selROCLexicase([real, penalised], 5) == [real] * 5
    assert lp.selROCLexicase([], 0) == []
    with pytest.raises(ValueError, match="needs ROC curves"):
        lp.selROCLexicase([penalised], 1)
