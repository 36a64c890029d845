from graphlib import TopologicalSorter
from types import SimpleNamespace

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score

import deap_logpoly as lp
from deap_logpoly.pareto import Evaluation
from deap_logpoly.search import Candidate

from ..tables import evaluated, individual


def fitness(table, size, number=0):
    """Make a fitness whose table of eq. 8 is `table`."""
    y = np.repeat([0, 1], [1000, len(table)])
    roc = lp.ROCCurve.from_scores(y, np.r_[np.arange(1000), np.asarray(table) - 0.5])
    fit = Candidate(lp.Polynomial([(number,)]), np.zeros(2), 0.0, 0.0, roc.auc, roc)
    return lp.ROCFitness(Evaluation((fit.performance, size), fit.roc, 0.05, fit))


def test_size_and_curve_both_count():
    good, poor, crossing = [900, 800], [700, 600], [990, 500]
    assert fitness(good, 3).dominates(fitness(poor, 3))
    assert fitness(good, 1).dominates(fitness(good, 3))
    assert not fitness(good, 3).dominates(fitness(good, 3))
    assert not fitness(good, 5).dominates(fitness(poor, 3))
    assert not fitness(good, 1).dominates(fitness(crossing, 3))


def test_curves_with_one_area_are_not_equal():
    a, b = fitness([900, 700], 3), fitness([850, 750], 3)
    assert a.values == b.values
    assert len({a, b, fitness([900, 700], 3)}) == 2


@given(st.integers(0, 10**6))
def test_dominance_has_no_cycles(seed):
    rng = np.random.default_rng(seed)
    tables = np.arange(900, 300, -10) + rng.choice([-2, 0, 3], (25, 60), p=[0.02, 0.96, 0.02])
    fitnesses = [fitness(table, rng.integers(1, 3)) for table in tables]
    fitnesses += [lp.ROCFitness(one.values) for one in fitnesses[:5]]
    graph = {
        i: [j for j, b in enumerate(fitnesses) if a.dominates(b)] for i, a in enumerate(fitnesses)
    }
    assert any(graph.values())
    assert len(list(TopologicalSorter(graph).static_order())) == 30


@pytest.mark.parametrize("select", [tools.selNSGA2, tools.selSPEA2, lp.selNichedPareto])
def test_selectors_return_on_curves_that_overlap_in_a_ring(select):
    # Each is worse than one neighbour at 3% of the levels, and than the other at 6%.
    tables = np.tile(np.arange(990, 90, -9), (3, 1))
    for i in range(3):
        tables[i, :9] += np.roll([0, 1, 2], i).repeat(3)
    ring = [SimpleNamespace(fitness=fitness(table, 5, i)) for i, table in enumerate(tables)]
    assert len(select(ring, 2)) == 2


def test_a_plain_tuple_has_no_curve_and_stays_out_of_the_archive(paper_toolbox):
    real, penalised = evaluated(paper_toolbox, 2)
    penalised.fitness.values = tools.DeltaPenalty(lambda _: False, (0.0, 99))(
        paper_toolbox.evaluate
    )(penalised)
    assert penalised.fitness.roc is None
    assert real.fitness.dominates(penalised.fitness)
    paper_toolbox.archive.update([real, penalised])
    assert list(paper_toolbox.archive) == [real]


def test_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        lp.ROCFitness((np.nan, 1))


def test_the_alternative_objectives(paper_toolbox, ionosphere10):
    X, y = ionosphere10
    paper_toolbox.register("fitness", lp.ThresholdFitness)
    tree = individual(paper_toolbox, "PLUS(MULT(a, g), c)")
    predicted = paper_toolbox.model(tree).predict(X)
    assert tree.fitness.values == pytest.approx(
        [recall_score(y, predicted, pos_label=k) for k in (1, 0)] + [5]
    )
    higher, crossing = fitness([900, 800], 3).evaluation, fitness([990, 500], 3).evaluation
    assert lp.AUCFitness(higher).dominates(lp.AUCFitness(crossing))
