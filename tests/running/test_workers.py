import multiprocessing
import os
import random
import signal
import threading

import joblib
import pytest
from dask.sizeof import sizeof
from deap import algorithms
from distributed import Client, LocalCluster

import deap_logpoly as lp
from deap_logpoly.search._fitting import Fitter

from ..tables import loans, numeric


def make(X=None, y=None):
    table = loans() if X is None else (X, y)
    return lp.make_toolbox(*table, lp.Settings(generations=6, max_terms=8))


def outcome(toolbox, **keywords):
    result = lp.evolve(toolbox, random_state=0, **keywords)
    return result.front, result.logbook


def stock_front(toolbox):
    random.seed(0)
    algorithms.eaSimple(
        toolbox.population(n=20), toolbox, 0.3, 0.8, 4, halloffame=toolbox.archive, verbose=False
    )
    return list(map(toolbox.model, toolbox.archive))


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
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}) as cluster,
        Client(cluster) as client,
    ):
        yield client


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


def test_folds_and_seeds_run_through_joblibs_dask_backend(client):
    classifier = lp.LogisticPolynomialClassifier(generations=3, max_terms=5, random_state=0)

    def study(n_jobs):
        folds = lp.cross_validate_search(classifier, *loans(), cv=3, n_jobs=n_jobs).folds
        runs = lp.compare(
            {"ours": make}, {"loans": loans()}, seeds=range(3), max_fits=60, n_jobs=n_jobs
        )
        return folds.to_dict(), runs.drop(columns="seconds").to_dict()

    with joblib.parallel_config(backend="dask"):
        on_cluster = study(-1)
    assert on_cluster == study(None)
