"""How often the search finds a known law, and nothing else, beside other tools.

A run replaces the saved results of the suites and models that it ran, and keeps the others.
"""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import deap_logpoly as lp
from deap_logpoly.expression import Number
from deap_logpoly.factors import split_into_terminals
from deap_logpoly.model import record_of

from ._laws import INTERACTIONS, PLANTED, SHAPES, Case, planted, simulated
from ._peers import PEERS, encoded, installed
from ._results import machine, panels, parser_for, save_figure, save_table, show
from ._tables import read_tables

OURS, NO_GENERATIONS = "deap_logpoly", "generations=0"
SUITES = ("noise", "planted", "interactions", "shapes")
NEAR = 0.02
"""A run has found a law if its test AUC is within this of the law's own."""


def ours(case: Case, seed: int, **parameters) -> dict:
    fitted = lp.LogisticPolynomialClassifier(random_state=seed, **parameters).fit(case.X, case.y)
    model, held_out = fitted.model_, getattr(fitted, "held_out_", None)
    return {
        "scores": model.decision_function(case.X_test),
        "columns": model.columns,
        "terms": model.n_terms,
        "shapes": None if held_out is None else term_shapes(model, case.true_columns),
        "held_out_5_terms": None if held_out is None else held_out["score"].get(5),
    }


def term_shapes(model, columns: list[str]) -> str:
    """Name the shapes of the terms that hold only these columns, such as ``step+line*line``."""

    def shape(factor) -> str:
        if not isinstance(factor.cell, Number):
            return "indicator"
        if factor.is_divisor_or_root:
            return "power"
        if factor.has_knot:
            return "step" if factor.is_binary else "bend"
        return "line" if factor.is_linear else "logarithm"

    terms = map(split_into_terminals, record_of(model).formula.terms)
    within = [term for term in terms if all(factor.column in columns for factor in term)]
    return "+".join("*".join(map(shape, term)) for term in within)


def lasso(case: Case, seed: int) -> dict:
    """Fit L1 logistic regression on the columns, their squares and all products of two."""
    train, test = encoded(case.X, case.X_test)
    products = PolynomialFeatures(2, include_bias=False).fit(train)
    model = LogisticRegressionCV(
        Cs=np.geomspace(0.003, 0.3, 6),
        l1_ratios=[1],
        solver="liblinear",
        scoring="neg_log_loss",
        cv=3,
        random_state=seed,
        use_legacy_attributes=False,
    ).fit(products.transform(train), case.y)
    used = products.powers_[model.coef_[0] != 0]
    return {
        "scores": model.decision_function(products.transform(test)),
        "columns": case.X.columns[used.any(axis=0)],
        "terms": len(used),
    }


def peer(name: str, case: Case, seed: int, **options) -> dict:
    train, test = encoded(case.X, case.X_test)
    (chosen,) = PEERS[name](train, case.y, test, seed, **options)
    return {"scores": chosen.scores, "terms": chosen.terms}


MODELS = {
    OURS: ours,
    NO_GENERATIONS: partial(ours, generations=0),
    "lasso": lasso,
    "earth": partial(peer, "earth", budgets=()),
    "ebm": partial(peer, "ebm"),
}


def cases(
    suite: str, inputs: dict[str, pd.DataFrame], seed: int
) -> Iterator[tuple[str, str, Case]]:
    """Yield the name of each law and of its inputs, with its rows."""
    if suite == "interactions":
        rows = (1000, 1500, 2000)[seed % 3]
        yield from ((law, "simulated", simulated(law, rows, seed)) for law in INTERACTIONS)
    elif suite == "shapes":
        yield from ((law, "simulated", simulated(law, 5000, seed)) for law in SHAPES)
    else:
        for law in PLANTED:
            if (law == "noise") == (suite == "noise"):
                yield from ((law, name, planted(law, X, seed)) for name, X in inputs.items())


def measure(suite: str, law: str, inputs: str, case: Case, seed: int, model: str) -> dict:
    started = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        found = MODELS[model](case, seed)
    row = {"suite": suite, "law": law, "inputs": inputs, "seed": seed, "model": model}
    row["seconds"] = time.process_time() - started
    row["true_auc"] = roc_auc_score(case.y_test, case.true_scores)
    row["auc"] = roc_auc_score(case.y_test, found.pop("scores"))
    if "columns" in found:
        used, true = set(found.pop("columns")), set(case.true_columns)
        row |= {"false_columns": len(used - true), "missed_columns": len(true - used)}
    return row | found


def has_own_shape(run) -> bool:
    """Tell whether a formula holds its law's term, and at most one more."""
    twice = "line*line"
    shapes = {"skewed_line": "line", "square": twice, "centred_product": twice}
    return run.terms <= 2 and shapes.get(run.law, run.law) in str(run.shapes).split("+")


def report(results: pd.DataFrame, path: Path) -> None:
    results = results.assign(
        short=results["true_auc"] - results["auc"], constant=results["terms"] == 0
    )
    results["found"] = results["short"] <= NEAR
    measures = ["short", "terms", "false_columns", "missed_columns"]
    for suite, runs in results.groupby("suite", sort=False):
        own = {"noise": ["constant", "held_out_5_terms"], "interactions": ["found"]}
        by_model = runs.groupby("model", sort=False)
        means = by_model[own.get(suite, []) + measures].mean()
        show(suite, means.assign(runs=by_model.size()))
        if suite == "interactions":
            show("Found", runs.pivot_table("found", "law", "model", sort=False), 2)
            draw(runs, path)
        if suite == "shapes":
            runs = runs[runs["model"] == OURS]
            own_shape = runs.apply(has_own_shape, axis="columns")
            show("In its own shape", own_shape.groupby(runs["law"], sort=False).mean(), 2)


def draw(runs: pd.DataFrame, path: Path) -> None:
    means = runs.pivot_table("short", "law", "model", sort=False)
    figure, ax = panels(size=(7.2, 4.8))
    models = [model for model in MODELS if model in means]
    offsets = np.linspace(-0.28, 0.28, len(models))
    for model, marker, offset in zip(models, "osD^v", offsets, strict=False):
        ax.plot(means[model], np.arange(len(means)) + offset, marker, ms=5, label=model)
    for row in range(0, len(means), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    ax.set_yticks(range(len(means)), means.index)
    ax.set(xlabel="Test AUC short of the true law's", ylim=(len(means) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=len(models), frameon=False)
    save_figure(figure, path)


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, help="CSV tables to plant laws on (default: Ionosphere)")
    add("--tables", nargs="*", default=["ionosphere", "pima", "sonar", "wdbc"])
    add("--suites", nargs="+", choices=SUITES, default=SUITES)
    add("--laws", nargs="*", help="run only these")
    add("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    add("--seeds", type=int, default=3)
    add("--first-seed", type=int, default=100, help="lower seeds helped to set the defaults")
    add("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "laws.csv"
    if not arguments.redraw:
        models = installed(arguments.models)
        print(machine())
        inputs = {
            name: X
            for folder in arguments.folders or [None]
            for name, (X, _) in read_tables(folder).items()
            if name in arguments.tables
        }
        jobs = [
            delayed(measure)(suite, law, name, case, seed, model)
            for suite in arguments.suites
            for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds)
            for law, name, case in cases(suite, inputs, seed)
            for model in models
            if law in (arguments.laws or [law])
        ]
        runs = Parallel(arguments.jobs, return_as="generator")(jobs)
        results = pd.DataFrame(tqdm(runs, total=len(jobs), unit="fit"))
        if path.exists():
            saved = pd.read_csv(path)
            replaced = saved["model"].isin(models) & saved["suite"].isin(arguments.suites)
            results = pd.concat([saved[~replaced], results])
        save_table(results, path)
    report(pd.read_csv(path), arguments.figures / "laws.png")


if __name__ == "__main__":
    main()
