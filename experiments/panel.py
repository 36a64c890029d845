"""Scores the default fit on every kind of table at once. Judge each change of the search by it.

A run replaces the saved results of its label on the suites that it ran, and keeps the others. So
the results of an earlier release stand beside today's, as do those in each folder's peers.csv.
"""

import json
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import deap_logpoly as lp
from deap_logpoly.export import symbol_count
from deap_logpoly.model import record_of

from ._laws import EXACT, INTERACTIONS, PLANTED, Case, beside_a_line, exact, planted, simulated
from ._peers import scores_of
from ._results import parser_for, save_table, show
from ._tables import read_tables, splits
from .benchmark import score
from .laws import NEAR

SHORT = {
    "short": ("short/binary", "binary"),
    "short numbers": ("short/regression", "regression"),
    "more short": ("tuning/short/binary", "binary"),
    "more short numbers": ("tuning/short/regression", "regression"),
}
LONG = {
    "long": (".", "binary", 5),
    "long numbers": ("regression", "regression", 3),
    "classes": ("multiclass", "multiclass", 3),
}
LAWS = ("noise", "planted", "conjunctions", "hidden", "exact")
REAL_INPUTS = ("ionosphere", "pima", "wdbc")
_FOUND_R2 = 1 - 1e-9


class Run(NamedTuple):
    """One fit. The truth in its `case` is None for a real table."""

    suite: str
    table: str
    split: int
    task: str
    case: Case


def runs(suite: str, folder: Path, most_splits: int) -> Iterator[Run]:
    """Yield the fits of one suite."""
    if suite in SHORT:
        path, task = SHORT[suite]
        splitter = (StratifiedKFold if task == "binary" else KFold)(3, shuffle=True, random_state=0)
        for name, (X, y) in read_tables(folder / path, task=task).items():
            for split, (train, test) in enumerate(splitter.split(X, y)):
                case = Case(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test], None, None)
                yield Run(suite, name, split, task, case)
    elif suite in LONG:
        path, task, count = LONG[suite]
        for name, table in read_tables(folder / path, ["pima_missing"], task).items():
            for split, (train, test) in enumerate(splits(name, *table, count, task)):
                if split < most_splits:
                    yield Run(suite, name, split, task, Case(*train, *test, None, None))
    else:
        task = "regression" if suite == "exact" else "binary"
        for seed in range(most_splits):
            yield from (Run(suite, name, seed, task, c) for name, c in _laws(suite, folder, seed))


def _laws(suite: str, folder: Path, seed: int) -> Iterator[tuple[str, Case]]:
    if suite == "conjunctions":
        yield suite, simulated(suite, 2000, seed)
    elif suite == "exact" and seed < 2:
        yield from ((name, exact(name, (30, 300)[seed], seed)) for name in EXACT)
    elif suite == "hidden" and seed < 2:
        make = (simulated, beside_a_line)[seed]
        yield from ((name, make(name, 1500, seed)) for name in INTERACTIONS)
    elif suite in ("noise", "planted"):
        tables = read_tables(folder)
        for law in PLANTED:
            for name in REAL_INPUTS if (law == "noise") == (suite == "noise") else ():
                yield f"{law} on {name}", planted(law, tables[name][0], seed)


def fit_and_measure(run: Run, seed: int, parameters: dict) -> dict:
    kind = lp.PolynomialRegressor if run.task == "regression" else lp.LogisticPolynomialClassifier
    started = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        fitted = kind(random_state=run.split + seed, **parameters).fit(run.case.X, run.case.y)
        seconds, model = time.process_time() - started, fitted.model_
        held_out = np.nan if fitted.held_out_ is None else fitted.held_out_.score[model.n_terms]
        return measures(run, model, held_out) | {"seconds": seconds}


def measures(run: Run, model, held_out: float) -> dict:
    case, task = run.case, run.task
    row = {"suite": run.suite, "table": run.table, "split": run.split, "terms": model.n_terms}
    row["symbols"] = symbol_count(record_of(model).formula)
    row["score"] = score(case.y_test, scores_of(model, case.X_test, task), task)
    row["claim"] = held_out - row["score"] if model.n_terms else np.nan
    if task != "regression":
        shares = np.tile(np.bincount(case.y) / len(case.y), (len(case.y_test), 1))
        loss = log_loss(case.y_test, model.predict_proba(case.X_test))
        row["explained"] = 1 - loss / log_loss(case.y_test, shares)
    if case.true_columns is not None:
        used, true = set(model.columns), set(case.true_columns)
        row |= {"false": len(used - true), "missed": len(true - used)}
        enough = score(case.y_test, case.true_scores, task) - NEAR
        row["found"] = float(row["score"] >= (_FOUND_R2 if task == "regression" else enough))
    return row


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Average each suite. The claim is the printed held-out score less the test score."""
    results = results.assign(constant=results["terms"] == 0)
    by_suite = results.groupby(["suite", "label"], sort=False)
    names = ["score", "explained", "terms", "symbols", "constant", "claim"]
    names += ["false", "missed", "found"]
    table = by_suite[[name for name in [*names, "seconds"] if name in results]].mean()
    table.insert(1, "worst", by_suite["score"].min())
    return table.assign(runs=by_suite.size()).sort_index(level=0, sort_remaining=False)


def peers(folder: Path) -> list[pd.DataFrame]:
    """Read what other tools score on the same folds of the short studies."""
    paths = {suite: folder / path / "peers.csv" for suite, (path, _) in SHORT.items()}
    return [
        pd.read_csv(path).rename(columns={"peer": "label"}).assign(suite=suite)
        for suite, path in paths.items()
        if path.exists()
    ]


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="the tables; experiments/README.md gives the layout")
    add("--suites", nargs="+", choices=[*SHORT, *LONG, *LAWS], default=[*SHORT, *LONG, *LAWS])
    add("--label", default="deap_logpoly", help="under which the results are saved")
    add("--splits", type=int, default=5, help="the most splits of a long table, or draws of a law")
    add("--seed", type=int, default=0)
    add("--parameters", type=json.loads, default={}, help="""such as '{"powers": false}'""")
    add("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "panel.csv"
    if not arguments.redraw:
        jobs = [
            delayed(fit_and_measure)(run, arguments.seed, arguments.parameters)
            for suite in arguments.suites
            for run in runs(suite, arguments.folder, arguments.splits)
        ]
        rows = Parallel(arguments.jobs, return_as="generator")(jobs)
        results = pd.DataFrame(tqdm(rows, total=len(jobs), unit="fit", disable=None))
        results.insert(0, "label", arguments.label)
        if path.exists():
            saved = pd.read_csv(path)
            replaced = (saved["label"] == arguments.label) & saved["suite"].isin(arguments.suites)
            results = pd.concat([saved[~replaced], results])
        save_table(results, path)
    results = pd.concat([*peers(arguments.folder), pd.read_csv(path)])
    show("The panel", summary(results[results["suite"].isin(arguments.suites)]))


if __name__ == "__main__":
    main()
