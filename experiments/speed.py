"""Speed and memory. Each figure is a ratio within one run, or a size; run nothing beside it.

A run replaces the saved figures of the parts that it ran.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from operator import itemgetter
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from threadpoolctl import threadpool_limits

import deap_logpoly as lp
from deap_logpoly.feature_selection._scoring import QDAScorer, standardised_qda

from ._explain_speed import explain
from ._peers import PEERS, encoded, installed
from ._predict_speed import predict
from ._results import machine, parser_for, save_table, show
from ._study_speed import study
from ._tables import ionosphere10, read_tables, splits

Figures = dict[str, float]


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    work()
    return clock() - started


def ratio(first: Callable[[], object], second: Callable[[], object], repeats: int = 3) -> float:
    """Time two jobs in turn, so that a drift in the machine's speed affects both."""
    return median(seconds(first) / seconds(second) for _ in range(repeats))


def simulated(rows: int, columns: int = 20):
    return lp.datasets.make_two_class(rows, noise=columns - 15, correlated=0, random_state=0)


def search(table, n_jobs=None, map_=None, **settings):
    toolbox = lp.make_toolbox(*table, lp.Settings(**settings))
    if map_:
        toolbox.register("map", map_)
    return lp.evolve(toolbox, random_state=0, n_jobs=n_jobs).front


def against_peers(size: Callable[[int], int], folder: Path | None) -> Figures:
    """Add up the CPU time of each tool on the first split of the nine tables."""
    totals = dict.fromkeys(["ours", *installed(["operon", "ebm"])], 0.0)
    lp.LogisticPolynomialClassifier(generations=0).fit(*ionosphere10())  # This loads the modules.
    for name, table in read_tables(folder, ["pima_missing"]).items():
        (X, y), (X_test, _) = next(splits(name, *table))
        train, test = encoded(X, X_test)
        fit = partial(lp.LogisticPolynomialClassifier(random_state=0).fit, X, y)
        with threadpool_limits(1):
            totals["ours"] += seconds(fit, time.process_time)
            for peer in list(totals)[1:]:
                totals[peer] += PEERS[peer](train, y.to_numpy(), test, 0)[0].seconds
    ours = totals.pop("ours")
    ratios = {f"nine tables, {peer} / ours": theirs / ours for peer, theirs in totals.items()}
    return {"nine tables, our seconds": ours} | ratios


def bends(size: Callable[[int], int], folder: Path | None) -> Figures:
    totals = {True: 0.0, False: 0.0}
    for name, table in read_tables(folder, ["pima_missing"]).items():
        train, _ = next(splits(name, *table))
        for on in totals:
            classifier = lp.LogisticPolynomialClassifier(
                bends=on, generations=size(40), max_terms=size(30), random_state=0
            )
            totals[on] += seconds(partial(classifier.fit, *train), time.process_time)
    return {
        "two classes, our CPU seconds": totals[True],
        "with / without": totals[True] / totals[False],
    }


def solvers(size: Callable[[int], int], folder: Path | None) -> Figures:
    train, _ = next(splits("ionosphere10", *ionosphere10()))
    trees = lp.make_toolbox(*train, lp.Settings.paper()).population(n=size(500))

    def evaluate(solver):
        list(map(lp.make_toolbox(*train, lp.Settings.paper(solver=solver)).evaluate, trees))

    return {"BFGS / Newton": ratio(partial(evaluate, "bfgs"), partial(evaluate, "newton"))}


def fit_and_measure(
    rows: int, columns: int, classes: int, generations: int | None
) -> tuple[float, float]:
    X, y = simulated(rows, columns)
    if classes == 4:
        noise = np.random.default_rng(0).logistic(size=rows)
        y = 2 * y + (X.iloc[:, 0] - X.iloc[:, 1] + X.iloc[:, 2] * X.iloc[:, 3] + noise > 0)
    classifier = lp.LogisticPolynomialClassifier(generations=generations, random_state=0)
    taken = seconds(partial(classifier.fit, X, y), time.process_time)
    # Linux keeps a peak that is free of the parent's.
    status = Path("/proc/self/status").read_text()
    return taken, int(status.split("VmHWM:")[1].split()[0]) / 1024


def default_fits(folder: str) -> list[float]:
    """Give the CPU seconds of a default fit on the first split of each table."""
    lp.LogisticPolynomialClassifier(generations=0).fit(*ionosphere10())  # This loads the modules.
    taken = []
    for name, table in read_tables(Path(folder), ["pima_missing"]).items():
        train, _ = next(splits(name, *table))
        fit = partial(lp.LogisticPolynomialClassifier(random_state=0).fit, *train)
        with threadpool_limits(1):
            taken.append(seconds(fit, time.process_time))
    return taken


def in_a_fresh_process(function: Callable, *arguments, package: str | None = None) -> list[float]:
    """Call a function of this module, perhaps with the deap_logpoly of another checkout."""
    first = f"import sys; sys.path.insert(0, {package!r}); import deap_logpoly; del sys.path[0]; "
    code = f"from experiments import speed; print(*speed.{function.__name__}(*{arguments!r}))"
    command = [sys.executable, "-c", first + code if package else code]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def many_levels(rows: int, levels: int) -> list[float]:
    """Give the CPU seconds of a default fit with a text column of so many levels."""
    X, y = simulated(rows)
    X = X.iloc[:, :5].assign(place=[f"place {row % levels}" for row in range(rows)])
    fit = partial(lp.LogisticPolynomialClassifier(random_state=0).fit, X, y)
    return [seconds(fit, time.process_time)]


def fit_command(path: str) -> list[float]:
    """Give the CPU seconds of the fit command, with its cross-validation and its report."""
    from deap_logpoly.cli import main

    target = pd.read_csv(path).columns[-1]
    with tempfile.TemporaryDirectory() as out, redirect_stdout(io.StringIO()):
        command = ["fit", path, "--target", target, "--out", out, "--quiet", "--jobs", "1"]
        return [seconds(partial(main, command), time.process_time)]


def against_release(size: Callable[[int], int], folder: Path | None) -> Figures:
    """Set EARLIER_RELEASE to a checkout of an earlier release. Both run the same work in turn."""
    if not (folder and (release := os.environ.get("EARLIER_RELEASE"))):
        print("The comparison with a release needs the tables and EARLIER_RELEASE.")
        return {}
    works = {
        "nine tables, seconds": (sum, default_fits, str(folder)),
        "500 x 2,000, seconds": (itemgetter(0), fit_and_measure, 500, size(2000), 2, None),
        "1,000 levels, seconds": (sum, many_levels, size(6000), size(1000)),
        "fit command on pima, seconds": (sum, fit_command, str(folder / "pima.csv")),
        "a million rows, MB": (itemgetter(1), fit_and_measure, size(1_000_000), 20, 2, None),
    }
    figures = {}
    for name, (read, *work) in works.items():
        now, before = (read(in_a_fresh_process(*work, package=one)) for one in (None, release))
        figures |= {name: now, f"{name}, now / the earlier release": now / before}
    return figures


def workers(size: Callable[[int], int], folder: Path | None) -> Figures:
    """Share the folds of a default fit between two warm workers."""

    def fit(table, n_jobs):
        return lp.LogisticPolynomialClassifier(n_jobs=n_jobs, random_state=0).fit(*table)

    tables = {"Ionosphere": lp.datasets.load_ionosphere(), "5,000 rows": simulated(size(5000))}
    tables["pure noise"] = lp.datasets.make_known_law("noise", size(1000), random_state=0)[:2]
    fit(tables["Ionosphere"], 2)
    return {
        f"{name}, one job / two": ratio(partial(fit, table, 1), partial(fit, table, 2))
        for name, table in tables.items()
    }


def scaling(size: Callable[[int], int], folder: Path | None) -> Figures:
    """Time fits on long and on wide tables, and measure their memory."""
    short, long, longest, generations = size(20_000), size(200_000), size(1_000_000), size(40)
    shapes = [(rows, 20, classes) for classes in (2, 4) for rows in (short, long)]
    figures, taken = {}, {}
    for shape in (*shapes, (longest, 20, 2), (500, size(2000), 2)):
        taken[shape], peak = in_a_fresh_process(fit_and_measure, *shape, generations)
        name = "{:,} x {:,}, {} classes".format(*shape)
        figures |= {f"{name}, seconds": taken[shape], f"{name}, MB": peak}
    for classes in (2, 4):
        growth = taken[long, 20, classes] / taken[short, 20, classes]
        figures[f"{long:,} / {short:,} rows, {classes} classes"] = growth
    figures[f"{longest:,} / {long:,} rows"] = taken[longest, 20, 2] / taken[long, 20, 2]
    return figures


def qda(size: Callable[[int], int], folder: Path | None) -> Figures:
    X, y = (np.asarray(part) for part in lp.datasets.make_two_class(500, random_state=0))
    folds = list(RepeatedStratifiedKFold(n_splits=10, n_repeats=2, random_state=0).split(X, y))
    subsets = [
        np.flatnonzero(row) for row in np.random.default_rng(0).random((size(50), 215)) < 0.1
    ]

    def plain():
        for subset in subsets:
            cross_val_score(standardised_qda(), X[:, subset], y, cv=folds, scoring="roc_auc")

    with threadpool_limits(1):
        tuned = ratio(plain, lambda: list(map(QDAScorer(X, y, folds), subsets)), 1)
    return {"cross_val_score / the selector's QDA": tuned}


def one_search(size: Callable[[int], int], folder: Path | None) -> Figures:
    """Spread the fits of a single search over two threads, and over two Dask workers."""
    from dask import config
    from distributed import Client, LocalCluster

    job = partial(search, simulated(size(25_000)), search_rows=None, generations=size(20))
    figures = {"one core / two threads": ratio(job, partial(job, n_jobs=2), 1)}
    config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None})
    local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, **local)
    with cluster, Client(cluster) as client:
        search(
            simulated(100), map_=lp.DaskMap(client), generations=1
        )  # Workers import the package.
        figures["one core / DaskMap"] = ratio(job, partial(job, map_=lp.DaskMap(client)), 1)
    return figures


PARTS = {
    part.__name__: part
    for part in (against_release, workers, bends, against_peers, solvers, scaling, qda, one_search)
} | {
    "predict": lambda size, _: predict(size(1_000_000), repeats=size(3)),
    "explain": lambda size, _: explain(size(100_000)),
    "study": lambda size, _: study(size(12), size(1000)),
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="the benchmark's tables")
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--shrink", type=int, default=1, help="divide all sizes by this")
    arguments = parser.parse_args()
    path = arguments.results / "speed.csv"
    for part in [] if arguments.redraw else arguments.only:
        figures = PARTS[part](lambda full: max(1, full // arguments.shrink), arguments.folder)
        rows = pd.DataFrame(figures.items(), columns=["measure", "value"]).assign(part=part)
        earlier = [pd.read_csv(path).query("part != @part")] if path.exists() else []
        save_table(pd.concat([*earlier, rows]), path)
    show(machine(), pd.read_csv(path).set_index(["part", "measure"]), 2)


if __name__ == "__main__":
    main()
