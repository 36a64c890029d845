"""How much sooner two workers finish a study than one."""

import time

import joblib
from joblib.externals.loky import get_reusable_executor

import deap_logpoly as lp

from ._tables import ionosphere10


def blind(X, y):
    return lp.make_toolbox(X, y, lp.Settings.paper(solver="newton"))


def timed(seeds: int, max_fits: int, n_jobs: int | None = None) -> tuple[float, dict]:
    variants, tables = {"blind": blind, "guided": lp.make_toolbox}, {"ionosphere": ionosphere10()}
    started = time.perf_counter()
    runs = lp.compare(variants, tables, seeds=range(seeds), max_fits=max_fits, n_jobs=n_jobs)
    return time.perf_counter() - started, runs.drop(columns="seconds").to_dict()


def study(seeds: int = 16, max_fits: int = 1000) -> dict[str, float]:
    """Divide one worker's time by that of two. The workers' imports count as part of theirs."""
    from distributed import Client, LocalCluster

    timed(1, 10)  # This process has its own imports behind it before the clock starts.
    serial, expected = timed(seeds, max_fits)
    get_reusable_executor().shutdown()
    parallel = {"local": timed(seeds, max_fits, n_jobs=2)}
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        parallel["Dask"] = timed(seeds, max_fits, n_jobs=2)
    ratios = {}
    for name, (seconds, results) in parallel.items():
        if results != expected:
            raise AssertionError(f"The study on {name} workers differs from the serial one.")
        ratios[f"A study of {2 * seeds} runs, one worker / two {name} workers"] = serial / seconds
    return ratios
