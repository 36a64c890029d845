"""evolve with toolboxes, populations and algorithms of the user's own."""

import copy
import operator
import warnings
from functools import partial

import pytest
from deap import algorithms, base, creator, tools

import deap_logpoly as lp

from ..plain_toolboxes import koza, one_max, simple_by_hand
from ..tables import evaluated, numeric

creator.create("Costly", lp.ROCFitness, weights=(1.0, -1.0, -1.0))


def paper():
    settings = lp.Settings.paper(solver="newton", population_size=20)
    return lp.make_toolbox(*numeric(), settings)


def outcome(toolbox, **keywords):
    result = lp.evolve(toolbox, **{"random_state": 0, "generations": 8} | keywords)
    return list(map(str, result.archive)), list(map(str, result.population)), result.logbook


def test_a_plain_toolbox_is_solved_and_its_front_holds_individuals():
    result = lp.evolve(one_max(), random_state=0)
    assert (result.generation, len(result.population)) == (40, 20)
    assert result.front == result.archive == [[1] * 30]
    assert outcome(one_max(), n_jobs=2) == outcome(one_max()) != outcome(one_max(), random_state=1)


@pytest.mark.parametrize("name", ["population", "evaluate", "select", "mate", "mutate"])
def test_a_missing_operator_is_named(name):
    toolbox = one_max()
    toolbox.unregister(name)
    with pytest.raises(TypeError, match=f"lacks {name}"):
        lp.evolve(toolbox)


def test_a_plain_toolboxs_settings_take_effect_or_raise():
    toolbox = one_max()
    toolbox.settings = {"population_size": 5, "generations": 2}
    result = lp.evolve(toolbox)
    assert (len(result.population), result.generation) == (5, 2)
    toolbox.settings = {"cxpb": 0.5}
    with pytest.raises(ValueError, match="not 'cxpb'"):
        lp.evolve(toolbox)


@pytest.mark.parametrize("limit", [7, 45])
def test_the_limit_counts_different_individuals_and_is_met_exactly(limit):
    toolbox, seen = one_max(), set()
    toolbox.register("evaluate", lambda bits: seen.add(tuple(bits)) or (sum(bits),))
    result = lp.evolve(toolbox, max_fits=limit, random_state=0)
    assert (len(seen), result.logbook[-1]["fits"], result.stop_reason) == (limit, limit, "max_fits")
    assert sum(result.front[0]) == max(map(sum, seen))


@pytest.mark.parametrize("make", [one_max, paper, lambda: koza(*numeric())])
@pytest.mark.parametrize("algorithm", [algorithms.eaSimple, simple_by_hand])
@pytest.mark.parametrize("max_fits", [None, 37])
def test_one_algorithm_gives_one_run_however_it_is_written(make, algorithm, max_fits):
    expected = outcome(make(), algorithm="simple", max_fits=max_fits)
    assert outcome(make(), algorithm=algorithm, max_fits=max_fits) == expected


def test_a_stock_algorithm_takes_its_own_arguments():
    loop = partial(algorithms.eaMuPlusLambda, mu=20, lambda_=20, cxpb=0.1)
    expected = outcome(one_max(), algorithm="mu_plus_lambda", crossover_rate=0.1)
    assert outcome(one_max(), algorithm=loop) == expected


@pytest.mark.parametrize("make", [one_max, paper])
def test_a_run_starts_from_copies_of_a_population(make):
    toolbox = make()
    start = evaluated(toolbox, 6)
    start[0].fitness.values = [0.0] * len(start[0].fitness.values)
    before = copy.deepcopy(start)
    first = lp.evolve(toolbox, population=start, generations=0).population
    assert first == start
    assert first[0].fitness.values == toolbox.evaluate(start[0])
    lp.evolve(toolbox, population=start, generations=3)
    assert [(one, one.fitness) for one in start] == [(one, one.fitness) for one in before]
    assert lp.evolve(toolbox, population=start[:1], algorithm="mu_plus_lambda", generations=3).front


def test_the_archive_can_start_the_next_run():
    toolbox = paper()
    first = lp.evolve(toolbox, generations=3, random_state=0)
    assert lp.evolve(toolbox, population=toolbox.archive, generations=0).front == first.front


def test_operators_learn_that_a_limit_is_reached():
    toolbox, answers = paper(), []
    cache, expr = toolbox.problem.cache, toolbox.expr

    def fitting_expr():
        nodes = expr()
        answers.append((cache.fits >= 5, cache.exhausted()))
        if not cache.exhausted():
            toolbox.evaluate(nodes)
        return nodes

    toolbox.register("expr", fitting_expr)
    result = lp.evolve(toolbox, max_fits=5, random_state=0)
    assert set(answers) == {(False, False), (True, True)}
    assert (result.logbook[-1]["fits"], cache.exhausted()) == (5, False)


def test_a_selector_that_returns_everyone_is_pointed_out():
    toolbox = paper()
    with warnings.catch_warnings(action="error"):
        lp.evolve(toolbox, generations=2, random_state=0)
    toolbox.register("select", lambda pool, k: tools.selNSGA2(pool, k))
    with pytest.warns(UserWarning, match="nothing is selected.*mu_plus_lambda"):
        lp.evolve(toolbox, generations=2)


@pytest.mark.parametrize("carrying", [True, False])
def test_the_front_keeps_the_trade_offs_of_a_third_objective(carrying):
    toolbox, seen = lp.make_toolbox(*numeric(), lp.Settings(max_terms=3)), []
    evaluate = toolbox.evaluate

    def with_cost(tree):
        columns = {node.name for node in tree if not node.arity}
        cost = len(columns) + 49 * ("ARG0" in columns)
        seen.append(evaluate(tree) + (cost,))  # noqa: RUF005
        return seen[-1]

    class Plain(base.Fitness):
        weights = (1.0, -1.0, -1.0)

    toolbox.register("evaluate", with_cost)
    toolbox.register("fitness", creator.Costly if carrying else Plain)
    result = lp.evolve(toolbox, generations=5, random_state=0)
    assert result.front == list(map(toolbox.model, result.archive))
    kept = [member.fitness.values for member in result.archive]
    assert max(cost for _, _, cost in kept) >= 50

    def losses(values):
        """Within a size, the archive ranks by the criterion if the fitness carries one."""
        return (values.fit.criterion if carrying else -values[0], *values[1:])

    best = [losses(with_cost(member)) for member in toolbox.archive]
    for values in seen:
        assert any(all(map(operator.le, member, losses(values))) for member in best)


def test_chapters_print_as_in_deap():
    stats = tools.MultiStatistics(ones=tools.Statistics(sum), length=tools.Statistics(len))
    stats.register("best", max)
    result = lp.evolve(one_max(), generations=0, stats=stats)
    _, logbook = algorithms.eaSimple(result.population, one_max(), 0, 0, 0, stats, verbose=False)
    ours, deaps = (str(book.chapters["length"]).split() for book in (result.logbook, logbook))
    assert (ours[:-1], result.logbook.header[:2]) == (deaps[:-1], ["gen", "nevals"])


@pytest.mark.parametrize("function", [lp.choose_model, lp.plots.plot_front])
def test_functions_of_a_front_say_that_they_take_models(function):
    with pytest.raises(TypeError, match="list of fitted polynomial models"):
        function([[0.5, 0.2], [0.1, 0.9]])
