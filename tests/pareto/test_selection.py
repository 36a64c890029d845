import random
from collections import Counter

import numpy as np
import pytest

import deap_logpoly as lp
from deap_logpoly.pareto._distances import DISTANCES

from ..tables import evaluated, individual


def with_values(toolbox, text, values):
    tree = individual(toolbox, text)
    tree.fitness.values = values
    return tree


def test_distance_matrices_equal_their_definitions(paper_toolbox):
    polynomials = [lp.Polynomial.from_tree(tree) for tree in paper_toolbox.population(n=20)]
    assert DISTANCES["degree"](polynomials).tolist() == [
        [a.distance(b) for b in polynomials] for a in polynomials
    ]
    assert np.allclose(
        DISTANCES["share"](polynomials),
        [[len(a ^ b) / len(a | b) for b in polynomials] for a in polynomials],
    )


def test_niche_scores():
    assert lp.NearestNeighbours(3)([9, 1, 2, 6]) == 3
    assert lp.NicheCount(radius=4)([9, 1, 2, 6]) == -1.25


@pytest.mark.parametrize(("size", "k"), [(1, 3), (2, 2), (5, 0), (10, 7), (25, 60)])
def test_exactly_k_are_chosen(paper_toolbox, size, k):
    assert len(paper_toolbox.select(evaluated(paper_toolbox, size), k)) == k


def test_the_only_undominated_contender_wins_even_from_the_archive(paper_toolbox):
    population = [
        with_values(paper_toolbox, "a", (0.6, 1)),
        with_values(paper_toolbox, "c", (0.7, 1)),
    ]
    assert lp.selNichedPareto(population, 9) == [population[1]] * 9
    elite = with_values(paper_toolbox, "d", (0.9, 1))
    assert any(one is elite for one in lp.selNichedPareto(population, 20, archive=[elite]))


@pytest.mark.parametrize("niche", [lp.NearestNeighbours(3), lp.NicheCount(5)])
def test_niching_gives_a_lone_polynomial_more_than_its_share(paper_toolbox, niche):
    population = [with_values(paper_toolbox, text, (0.7, 1)) for text in "aaac"]
    pools = [lp.selNichedPareto(population, 4, tournsize=4, niche=niche) for _ in range(50)]
    assert Counter(str(one) for pool in pools for one in pool)["ARG2"] >= 90


def test_the_archive_has_one_entry_and_one_fit_for_a_polynomial(paper_toolbox):
    texts = ["PLUS(MULT(e, c), MULT(e, d))", "MULT(e, PLUS(c, d))", "PLUS(MULT(d, e), MULT(c, e))"]
    paper_toolbox.archive.update([individual(paper_toolbox, text) for text in texts])
    assert [len(member) for member in paper_toolbox.archive] == [5]
    assert paper_toolbox.problem.cache.fits == 1


def test_an_unbounded_archive_is_the_nondominated_set(paper_toolbox):
    population, archive = evaluated(paper_toolbox, 150), lp.Archive(None)
    archive.update(population)
    best = [a for a in population if not any(b.fitness.dominates(a.fitness) for b in population)]
    assert {one.fitness for one in archive} == {one.fitness for one in best}


def test_updates_ignore_order_and_repeats(paper_toolbox):
    archive, shuffled = lp.Archive(8), lp.Archive(8)
    for _ in range(15):
        population = evaluated(paper_toolbox, 40)
        archive.update(population)
        for _ in range(2):
            shuffled.update(random.sample(population, 40))
            assert [one.fitness for one in shuffled] == [one.fitness for one in archive]
    assert len(archive) == 8
    assert not any(a.fitness.dominates(b.fitness) for a in archive for b in archive)


def test_pruning_protects_the_best_of_each_size(paper_toolbox):
    population, everything = evaluated(paper_toolbox, 400), lp.Archive(None)
    everything.update(population)
    best = {len(one): one.fitness.values for one in reversed(everything)}
    pruned = lp.Archive(len(best))
    pruned.update(population)
    assert len(everything) > len(best)
    assert {len(one): one.fitness.values for one in pruned} == best


def test_members_are_copies(paper_toolbox):
    population = evaluated(paper_toolbox, 10)
    paper_toolbox.archive.update(population)
    for one in population:
        del one.fitness.values
    assert {member.fitness.valid for member in paper_toolbox.archive} == {True}
