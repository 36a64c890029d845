import multiprocessing
import os
import random
import signal
import threading

import joblib
import numpy as np
import pytest
from dask.sizeof import sizeof
from deap import algorithms

import deap_logpoly as lp
from deap_logpoly.running import run_jobs
from deap_logpoly.running._workers import thread_map
from deap_logpoly.search._fitting import Fitter

from ..clusters import worker_processes, worker_threads
from ..tables import loans, numeric


def make(X=None, y=None):
    table = loans(300) if X is None else (X, y)
    return lp.make_toolbox(*table, lp.Settings(generations=4, max_terms=6))


def outcome(toolbox, **keywords):
    result = lp.evolve(toolbox, random_state=0, **keywords)
    return result.front, result.logbook


def stock_front(toolbox):
    random.seed(0)
    algorithms.eaSimple(
        toolbox.population(n=20), toolbox, 0.3, 0.8, 4, halloffame=toolbox.archive, verbose=False
    )
    return list(map(toolbox.model, toolbox.archive))


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_pool_gives_the_serial_result(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        for run in (stock_front, outcome):
            toolbox = make()
            toolbox.register("map", pool.map)
            assert run(toolbox) == run(make())


def test_workers_get_each_polynomial_once():
    toolbox, sent = make(), []

    def spying(function, items):
        random.random()  # As a cluster's client may.
        sent.extend(items)
        return map(function, items)

    toolbox.register("map", spying)
    front, logbook = outcome(toolbox)
    assert len(set(sent)) == len(sent) < sum(logbook.select("nevals"))
    assert (front, logbook) == outcome(make())


def test_threads_give_the_serial_result(monkeypatch):
    toolbox = lp.make_toolbox(
        *numeric(rows=10_000), lp.Settings(generations=3, max_terms=5, search_rows=None)
    )
    serial, fit, threads = outcome(toolbox), Fitter.__call__, set()
    monkeypatch.setattr(
        Fitter, "__call__", lambda *both: threads.add(threading.get_ident()) or fit(*both)
    )
    assert outcome(toolbox, n_jobs=2) == serial
    assert len(threads - {threading.get_ident()}) == 2


def test_a_message_that_dask_sizes_in_mid_run_changes_nothing():
    toolbox, heartbeat = make(), {f"metric {n}": bytes(1000) for n in range(40)}
    select = toolbox.select

    def disturbed(individuals, k):
        assert sizeof(heartbeat) == pytest.approx(44_000, rel=0.1)
        return select(individuals, k)

    toolbox.register("select", disturbed)
    assert outcome(toolbox) == outcome(make())


@pytest.fixture(scope="module")
def client():
    with worker_processes() as client:
        yield client


@pytest.mark.slow
def test_dask_gives_the_serial_result_even_if_a_worker_dies(client):
    toolbox = make()
    toolbox.register("map", lp.DaskMap(client))
    assert stock_front(toolbox) == stock_front(make())
    victim = min(client.run(os.getpid).values())

    def kill_a_worker(result):
        if result.generation == 2:
            os.kill(victim, signal.SIGKILL)

    assert outcome(toolbox, callback=kill_a_worker) == outcome(make())
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


@pytest.mark.slow
def test_folds_run_through_joblibs_dask_backend(client):
    classifier = lp.LogisticPolynomialClassifier(
        folds=2, generations=1, max_terms=3, population_size=8, random_state=0
    )
    with joblib.parallel_config(backend="dask"):
        on_cluster = lp.cross_validate_search(classifier, *loans(200), cv=2, n_jobs=-1).folds
    assert on_cluster.equals(lp.cross_validate_search(classifier, *loans(200), cv=2).folds)


def study(n_jobs):
    variants, tables = {"ours": lambda X, y: make(X, y)}, {"loans": loans(300)}
    runs = lp.compare(variants, tables, seeds=range(3), max_fits=20, n_jobs=n_jobs)
    return runs.drop(columns="seconds").to_dict()


@pytest.fixture(scope="module")
def serial_study():
    return study(None)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "multiprocessing", "threading", "dask"])
def test_a_study_is_the_serial_one_on_any_backend(client, serial_study, backend):
    with joblib.parallel_config(backend=backend):
        spread = study(2)
    assert spread == serial_study


@pytest.mark.slow
def test_jobs_that_are_large_arrays_survive_a_killed_worker(client, tmp_path):
    def total(numbers):
        if numbers[0] == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return numbers.sum()

    with joblib.parallel_config(backend="dask"):
        totals = dict(run_jobs(total, [np.full(1000, n) for n in range(8)], 2))
    assert (tmp_path / "killed").exists()
    assert totals == {n: 1000 * n for n in range(8)}


@pytest.mark.slow
def test_threads_are_counted_on_this_machine_under_the_dask_backend(client):
    together = threading.Barrier(3, timeout=10)
    with joblib.parallel_config(backend="dask"), thread_map(3) as map_:
        assert sorted(map_(lambda _: together.wait(), range(3))) == [0, 1, 2]


@pytest.mark.slow
def test_a_dask_map_sends_its_function_again_after_a_restart(client):
    map_ = lp.DaskMap(client)
    assert map_(abs, [-1, -2]) == [1, 2]
    client.restart()
    assert map_(abs, [-3]) == [3]


@pytest.mark.slow
def test_workers_in_this_process_give_the_serial_study(serial_study):
    with worker_threads(), joblib.parallel_config(backend="dask"):
        spread = study(-1)
        assert dict(run_jobs(lambda _: threading.get_ident(), [0], -1)) == {
            0: threading.get_ident()
        }
    assert spread == serial_study
