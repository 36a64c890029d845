"""Dask clusters on this machine."""

import multiprocessing
from contextlib import contextmanager
from multiprocessing import forkserver

import dask
from distributed import Client, LocalCluster

_LOCAL = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@contextmanager
def worker_processes():
    """Yield the client of two worker processes.

    They are forked from a fresh process that has done the imports, which would otherwise take
    seconds at each start and restart of a worker.
    """
    multiprocessing.set_forkserver_preload(["distributed", "deap_logpoly.estimators"])
    forkserver.ensure_running()
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        LocalCluster(**_LOCAL) as cluster,
        Client(cluster) as client,
    ):
        yield client


@contextmanager
def worker_threads():
    """Yield the client of two workers inside this process."""
    with (
        LocalCluster(processes=False, protocol="tcp://", **_LOCAL) as cluster,
        Client(cluster) as client,
    ):
        yield client
