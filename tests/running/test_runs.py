import gc
import os
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import tools

import deap_logpoly as lp

from ..tables import loans, numeric


@pytest.fixture
def toolbox(ionosphere10):
    return lp.make_toolbox(
        *ionosphere10, lp.Settings(generations=6, max_terms=8, population_size=8)
    )


@pytest.mark.parametrize("algorithm", ["simple", "mu_plus_lambda", "mu_comma_lambda"])
def test_one_seed_gives_one_front(toolbox, algorithm):
    first, again, other = (
        lp.evolve(toolbox, algorithm=algorithm, random_state=s) for s in (1, 1, 2)
    )
    assert (first.front, first.logbook) == (again.front, again.logbook)
    assert first.logbook != other.logbook


@pytest.mark.slow
def test_hash_randomisation_does_not_change_the_front():
    arguments = {"folds": 2, "generations": 3, "max_terms": 8, "random_state": 0}
    program = (
        "import deap_logpoly as lp; from tests.tables import loans;"
        f"print(*lp.LogisticPolynomialClassifier(**{arguments}).fit(*loans(300)).front_)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True
    )
    front = lp.LogisticPolynomialClassifier(**arguments).fit(*loans(300)).front_
    assert printed == " ".join(map(str, front)) + "\n"


@pytest.mark.parametrize("random_state", [None, 3, np.random.default_rng(0)])
def test_the_callers_random_state_is_left_alone(toolbox, random_state):
    before = random.getstate(), np.random.get_state()[1].tolist()
    lp.evolve(toolbox, random_state=random_state)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_runs_in_threads_do_not_disturb_each_other():
    def front(columns):
        toolbox = lp.make_toolbox(*numeric(columns=columns), lp.Settings(generations=4))
        return lp.evolve(toolbox, random_state=0).front

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(front, [4, 6])) == [front(4), front(6)]


def test_a_callback_sees_each_generation_and_can_stop(toolbox):
    seen = []

    def callback(result):
        seen.append((result.generation, bool(result.front)))
        return result.generation == 3

    assert lp.evolve(toolbox, callback=callback).stop_reason == "callback"
    assert seen == [(1, True), (2, True), (3, True)]


def test_the_limit_on_fits(toolbox):
    result = lp.evolve(toolbox, generations=999, max_fits=100, random_state=0)
    assert result.logbook[-2]["fits"] < 100 <= result.logbook[-1]["fits"]


@pytest.mark.parametrize("limit", [{"max_time": 0.2}, {"patience": 3}])
def test_other_limits_leave_a_usable_front(toolbox, limit):
    result = lp.evolve(toolbox, generations=10**9, random_state=0, **limit)
    assert result.stop_reason == next(iter(limit))
    assert lp.choose_model(result.front).training_auc > 0.9


def test_ctrl_c_keeps_the_front_so_far(toolbox):
    select, calls = toolbox.select, iter(range(99))

    def interrupting(individuals, k):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return select(individuals, k)

    toolbox.register("select", interrupting)
    result = lp.evolve(toolbox)
    assert (result.stop_reason, result.generation) == ("interrupted", 2)
    assert result.front


def test_progress_is_shown_only_on_request(toolbox, capsys):
    lp.evolve(toolbox)
    assert capsys.readouterr() == ("", "")
    lp.evolve(toolbox, progress=True)
    assert "/6" in capsys.readouterr().err


def test_statistics_reach_the_logbook(toolbox):
    stats = tools.MultiStatistics(nodes=tools.Statistics(len))
    stats.register("most", max)
    result = lp.evolve(toolbox, stats=stats)
    assert result.logbook.chapters["nodes"][-1]["most"] == max(map(len, result.population))


@pytest.mark.slow
def test_memory_levels_off_in_a_search_that_keeps_finding_new_polynomials(monkeypatch):
    # Smaller caches fill sooner, which keeps the test short.
    monkeypatch.setattr("deap_logpoly.search._fitting._MOST_CACHED", 30)
    monkeypatch.setattr("deap_logpoly.search._fitting._MOST_REMEMBERED", 30)
    monkeypatch.setattr("deap_logpoly.evolution._guide._CACHED_RANKINGS", 10)
    monkeypatch.setattr("deap_logpoly.search._grammar._CACHED_TERMS", 100)
    monkeypatch.setattr("deap_logpoly.glm._design._MOST_CACHED", 30)
    settings = lp.Settings(population_size=4, generations=100, max_terms=6)
    toolbox, used = lp.make_toolbox(*numeric(rows=200, columns=30), settings), {}

    def measure(result):
        if result.generation == 30:
            tracemalloc.start()
        if result.generation in (60, 100):
            gc.collect()
            used[result.generation] = tracemalloc.get_traced_memory()[0], result.logbook[-1]["fits"]

    lp.evolve(toolbox, random_state=0, callback=measure)
    tracemalloc.stop()
    grown, fits = np.subtract(used[100], used[60])
    assert fits > 80
    assert grown < 1500 * fits  # Unbounded, each fit would keep over 4 kB.


def test_progress_is_tracked_when_evaluate_gives_plain_tuples(toolbox):
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda tree: tuple(evaluate(tree)))
    result = lp.evolve(toolbox, patience=2, random_state=0)
    assert result.generation > 2
    assert result.logbook[-1]["best"] == pytest.approx(result.front[-1].training_auc)
