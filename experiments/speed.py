"""Speed and memory. Each figure is a ratio within one run, or a size; run nothing beside it."""

import argparse
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

import deap_logpoly as lp
from deap_logpoly.feature_selection._scoring import QDAScorer, standardised_qda

from ._peers import encoded, how_to_install, operon
from ._results import machine
from ._tables import ionosphere10, splits


def seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare(title: str, first, second, repeats: int = 3) -> None:
    """Time two jobs in turn, so that a drift in the machine's speed affects both."""
    times = [(seconds(first), seconds(second)) for _ in range(repeats)]
    a, b = map(median, zip(*times, strict=True))
    print(f"{title}: {a:.3g} s / {b:.3g} s = {median(x / y for x, y in times):.2f}", flush=True)


def simulated(rows: int, columns: int = 20):
    return lp.datasets.make_two_class(rows, noise=columns - 15, correlated=0, random_state=0)


def search(table, n_jobs=None, map_=None, seed=0, **settings):
    toolbox = lp.make_toolbox(*table, lp.Settings(**settings))
    if map_:
        toolbox.register("map", map_)
    return lp.evolve(toolbox, random_state=seed, n_jobs=n_jobs).front


def table_1(seed: int = 0):
    train, _ = next(splits("ionosphere10", *ionosphere10()))
    return lp.evolve(
        lp.make_toolbox(*train, lp.Settings.paper(solver="newton")), random_state=seed
    ).front


def solvers() -> None:
    train, _ = next(splits("ionosphere10", *ionosphere10()))
    trees = lp.make_toolbox(*train, lp.Settings.paper()).population(n=500)

    def evaluate(solver):
        list(map(lp.make_toolbox(*train, lp.Settings.paper(solver=solver)).evaluate, trees))

    with threadpool_limits(1):
        compare(
            "500 random trees, BFGS / Newton",
            partial(evaluate, "bfgs"),
            partial(evaluate, "newton"),
        )


def paper_run() -> None:
    def on_one_thread(work):
        with threadpool_limits(1):
            work()

    def stock_loop():
        toolbox = lp.make_toolbox(*simulated(3000))
        list(map(toolbox.evaluate, toolbox.population(n=300)))

    compare(
        "Fits outside evolve, default BLAS / one thread",
        stock_loop,
        partial(on_one_thread, stock_loop),
        7,
    )
    if hint := how_to_install("operon"):
        print(f"operon is not installed: {hint}")
        return
    (X, y), (X_test, _) = next(splits("ionosphere10", *ionosphere10()))
    train, test = encoded(X, X_test)
    compare(
        "Table 1 with Newton / pyoperon", table_1, partial(operon, train, y.to_numpy(), test, 0), 5
    )


def fit_and_measure(rows: int, columns: int) -> tuple[float, float]:
    X, y = simulated(rows, columns)
    taken = seconds(lambda: lp.LogisticPolynomialClassifier(random_state=0).fit(X, y))
    return taken, peak_megabytes()


def peak_megabytes() -> float:
    """Read this process's peak memory. Linux keeps a count that is free of the parent's."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def scaling() -> None:
    for rows, columns in ((20_000, 20), (200_000, 20), (500, 2000)):
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            taken, peak = fresh.apply(fit_and_measure, (rows, columns))
        print(f"{rows:,} x {columns:,}: {taken:.1f} s, peak {peak:.0f} MB", flush=True)


def sampling() -> None:
    X, y = simulated(150_000)
    for rows in (lp.Settings().search_rows, None):
        started = time.perf_counter()
        model = lp.choose_model(search((X[:50_000], y[:50_000]), search_rows=rows))
        auc = model.roc(X[50_000:], y[50_000:]).auc
        taken = time.perf_counter() - started
        print(f"50,000 rows, search_rows={rows}: {taken:.1f} s, test AUC {auc:.4f}")


def predict_and_measure(arguments: list[str]) -> float:
    from deap_logpoly.cli import main

    with tempfile.TemporaryFile("w") as sys.stdout:
        main(arguments)
    sys.stdout = sys.__stdout__
    return peak_megabytes()


def predict() -> None:
    X, y = simulated(100_000)
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "model.json"), Path(folder, "table.csv")
        lp.choose_model(search((X[:2000], y[:2000]), generations=2)).save(model)
        header, rows = X.round(4).to_csv(index=False).split("\n", 1)
        for copies in (1, 10):
            table.write_text(f"{header}\n{rows * copies}")
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                started = time.perf_counter()
                peak = fresh.apply(predict_and_measure, (["predict", str(model), str(table)],))
            taken = time.perf_counter() - started
            print(f"predict, {copies * len(X):,} rows: {taken:.1f} s, peak {peak:.0f} MB")


def qda() -> None:
    X, y = (np.asarray(part) for part in lp.datasets.make_two_class(500, random_state=0))
    folds = list(RepeatedStratifiedKFold(n_splits=10, n_repeats=2, random_state=0).split(X, y))
    subsets = [np.flatnonzero(bits) for bits in np.random.default_rng(0).random((50, 215)) < 0.1]
    with threadpool_limits(1):
        compare(
            "50 subsets with their set-up, cross_val_score / tuned QDA",
            lambda: [
                cross_val_score(standardised_qda(), X[:, s], y, cv=folds, scoring="roc_auc")
                for s in subsets
            ],
            lambda: list(map(QDAScorer(X, y, folds), subsets)),
        )


def cores() -> None:
    def ten_runs(n_jobs):
        Parallel(n_jobs)(delayed(table_1)(seed) for seed in range(10))

    def arithmetic(_):
        numbers = np.linspace(0, 1, 20_000)
        for _ in range(10_000):
            np.exp(numbers)

    # Virtual cores may share a physical one, and no figure below can beat this.
    with ThreadPoolExecutor(2) as pool:
        compare(
            "Bare arithmetic, one core / two",
            lambda: list(map(arithmetic, "ab")),
            lambda: list(pool.map(arithmetic, "ab")),
        )
    compare("Ten Table 1 runs, one core / two", partial(ten_runs, 1), partial(ten_runs, 2))


def threads() -> None:
    for rows in (500, 25_000):
        job = partial(search, simulated(rows), search_rows=None)
        compare(f"One search on {rows:,} rows, n_jobs=1 / 2", job, partial(job, n_jobs=2))


def dask() -> None:
    from dask import config
    from distributed import Client, LocalCluster

    config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})

    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        search(
            simulated(100), map_=lp.DaskMap(client), generations=1
        )  # Workers import the package.
        for variation, rows, generations in (
            ("subtree", 2000, 20),
            ("subtree", 20_000, 20),
            ("subtree", 80_000, 20),
            ("guided", 40_000, 40),
        ):
            job = partial(
                search,
                simulated(rows),
                search_rows=None,
                variation=variation,
                generations=generations,
            )
            title = f"One {variation} search on {rows:,} rows, serial / Dask"
            compare(title, job, partial(job, map_=lp.DaskMap(client)), 1)


PARTS = {
    part.__name__: part
    for part in (solvers, paper_run, scaling, sampling, predict, qda, cores, threads, dask)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    print(machine())
    for name in parser.parse_args().only:
        PARTS[name]()
