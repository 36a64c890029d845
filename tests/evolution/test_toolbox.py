import pickle
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, gp, tools
from sklearn.metrics import roc_auc_score

import deap_logpoly as lp

from ..tables import PLAIN, evaluated, individual, numeric

SELECTORS = {
    "niched": (lp.selNichedPareto, {}),
    "nsga2": (tools.selNSGA2, {}),
    "spea2": (tools.selSPEA2, {}),
    "nsga3": (tools.selNSGA3, {"ref_points": tools.uniform_reference_points(2, 6)}),
    "tournament": (tools.selTournament, {"tournsize": 3}),
    "double": (
        tools.selDoubleTournament,
        {"fitness_size": 3, "parsimony_size": 1.4, "fitness_first": True},
    ),
    "lexicase": (tools.selLexicase, {}),
    "own": (lambda individuals, k: sorted(individuals, key=len)[:1] * k, {}),
}
both_presets = pytest.mark.parametrize(
    "preset", [lp.Settings, partial(lp.Settings.paper, solver="newton")]
)


@both_presets
@pytest.mark.parametrize(
    "loop",
    [
        algorithms.eaSimple,
        partial(algorithms.eaMuPlusLambda, mu=20, lambda_=30),
        partial(algorithms.eaMuCommaLambda, mu=20, lambda_=30),
    ],
)
def test_stock_algorithms_drive_the_toolbox(ionosphere10, preset, loop):
    X, y = ionosphere10
    toolbox = lp.make_toolbox(X, y, preset())
    stats = tools.Statistics(lambda one: one.fitness.values[0])
    stats.register("max", max)
    _, logbook = loop(
        toolbox.population(n=20),
        toolbox,
        cxpb=0.3,
        mutpb=0.5,
        ngen=4,
        stats=stats,
        halloffame=toolbox.archive,
        verbose=False,
    )
    assert logbook[-1]["max"] > 0.9
    for member in toolbox.archive:
        auc = roc_auc_score(y, toolbox.model(member).decision_function(X))
        assert member.fitness.values[0] == pytest.approx(auc, abs=1e-9)


@pytest.mark.parametrize("size", [2, 5, 15])
@pytest.mark.parametrize("name", SELECTORS)
def test_one_line_swaps_the_selector(ionosphere10, name, size):
    toolbox = lp.make_toolbox(
        *ionosphere10, lp.Settings.paper(solver="newton", population_size=size, generations=3)
    )
    (select, keywords), chosen = SELECTORS[name], []

    def recording(individuals, k):
        chosen.append(select(individuals, k, **keywords))
        return chosen[-1]

    toolbox.register("select", recording)
    result = lp.evolve(toolbox, algorithm="mu_plus_lambda", random_state=0)
    assert [len(pool) for pool in chosen] == [size] * 3
    assert list(map(id, result.population)) == list(map(id, chosen[-1]))
    assert result.front


def test_selectors_that_need_another_loop_are_pointed_out(paper_toolbox):
    paper_toolbox.register("select", tools.selNSGA2)
    assert (
        lp.evolve(paper_toolbox, random_state=0).front
        == lp.evolve(paper_toolbox, algorithm="mu_plus_lambda", random_state=0).front
    )
    with pytest.warns(UserWarning, match="nothing is selected"):
        lp.evolve(paper_toolbox, algorithm="simple")
    paper_toolbox.register("select", tools.selTournamentDCD)
    with pytest.raises(ValueError, match="crowding"):
        lp.evolve(paper_toolbox)


@both_presets
@pytest.mark.parametrize("mutation", ["mutUniform", "mutInsert", "mutNodeReplacement", "mutShrink"])
def test_the_caps_hold_under_stock_operators(ionosphere10, preset, mutation):
    settings = preset(max_terms=4, max_degree=2, population_size=20, generations=10)
    toolbox = lp.make_toolbox(*ionosphere10, settings)
    keywords = {} if mutation == "mutShrink" else {"pset": toolbox.pset}
    if mutation == "mutUniform":
        keywords["expr"] = partial(gp.genFull, min_=1, max_=4)
    toolbox.register("mutate", getattr(gp, mutation), **keywords)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    front = lp.evolve(toolbox, random_state=0).front
    assert max(model.n_terms for model in front) <= 4
    assert max(model.degree for model in front) <= 2


def test_an_oversized_tree_is_worst_and_has_no_model(ionosphere10):
    toolbox = lp.make_toolbox(*ionosphere10, lp.Settings(max_degree=2))
    tree = individual(toolbox, "MULT(c, MULT(d, e))")
    assert individual(toolbox, "c").fitness.dominates(tree.fitness)
    with pytest.raises(ValueError, match="over the caps"):
        toolbox.model(tree)


def test_a_constant_input_scores_one_half(paper_toolbox):
    assert individual(paper_toolbox, "b").fitness.values == (0.5, 1)


@pytest.mark.parametrize(("size", "expected"), [("nodes", 5), ("terms", 2), ("degree", 4)])
def test_the_three_sizes(ionosphere10, size, expected):
    toolbox = lp.make_toolbox(*ionosphere10, lp.Settings(size=size))
    assert individual(toolbox, "MULT(c, PLUS(d, e))").fitness.values[1] == expected


def test_creator_individuals_work_with_any_fitness(paper_toolbox):
    creator.create("RocTree", gp.PrimitiveTree, fitness=lp.ROCFitness)
    creator.create("PlainFitness", base.Fitness, weights=(1.0, -1.0))
    creator.create("PlainTree", gp.PrimitiveTree, fitness=creator.PlainFitness)
    for kind in (creator.RocTree, creator.PlainTree):
        paper_toolbox.register("individual", tools.initIterate, kind, paper_toolbox.expr)
        result = lp.evolve(paper_toolbox, random_state=0)
        assert {type(one) for one in result.population} == {kind}
        assert result.front[-1].training_auc > 0.85


def test_deaps_halls_of_fame(paper_toolbox):
    population, best, front = evaluated(paper_toolbox, 60), tools.HallOfFame(1), tools.ParetoFront()
    best.update(population)
    front.update(population)
    assert best[0].fitness.values[0] == max(one.fitness.values[0] for one in population)
    assert len(front) > 1
    assert not any(a.fitness.dominates(b.fitness) for a in front for b in front)


@both_presets
def test_a_pickled_toolbox_runs_the_same(ionosphere10, preset):
    toolbox = lp.make_toolbox(*ionosphere10, preset(generations=3, population_size=10))
    front = lp.evolve(toolbox, random_state=0).front
    assert lp.evolve(pickle.loads(pickle.dumps(toolbox)), random_state=0).front == front


@pytest.mark.parametrize("scale", [1e6, 1e100, 1e-100])
@pytest.mark.parametrize("steps", [{}, PLAIN])
def test_the_units_of_a_column_do_not_change_probabilities(scale, steps):
    X, y = numeric()
    probabilities = []
    for table in (X, X * [scale, 1, 1, 1]):
        toolbox = lp.make_toolbox(table, y, lp.Settings(**steps))
        tree = individual(toolbox, "PLUS(MULT(MULT(a, a), MULT(a, a)), MULT(a, b))")
        probabilities.append(toolbox.model(tree).predict_proba(table))
    assert np.allclose(*probabilities, atol=1e-9)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [2]], [1, 1], "only one class"),
        ([[1], [2]], [0, 1, 1], "lengths must match"),
        ([[1], [np.inf]], [0, 1], "'x1'.*infinite value"),
        ([[1], [2], [3]], [0, 1, 2.5], "3 continuous values"),
        ([[1], [1]], [0, 1], "no usable input"),
        ([1, 2], [0, 1], "rows and columns"),
    ],
)
def test_bad_tables_name_the_cause(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        lp.make_toolbox(X, y)


@pytest.mark.parametrize(
    "setting",
    [
        {"population_size": 1},
        {"generations": -1},
        {"max_terms": 2.5},
        {"max_degree": 0},
        {"solver": "adam"},
        {"ridge": float("nan")},
        {"mutation_rate": 0.95},
        {"forbidden_pairs": ("x1", "x2")},
        {"required_terms": ["x1", "x3"], "max_terms": 1},
    ],
)
def test_impossible_settings_name_the_setting(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        lp.Settings(**setting)


def test_regression_recovers_an_exact_polynomial():
    X, _ = numeric()
    y = 3 + 2 * X[:, 0] * X[:, 1] - X[:, 2] ** 3
    toolbox = lp.make_regression_toolbox(
        X, y, lp.Settings(generations=5, max_terms=4, ridge=0, **PLAIN)
    )
    model = lp.choose_model(lp.evolve(toolbox, random_state=0).front)
    assert str(model) == "y = 3 - x3^3 + 2*x1*x2"
    assert model.predict(X) == pytest.approx(y)
