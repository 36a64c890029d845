"""Test scores of the default search and its peers, on one thread.

The score is the AUC, the mean AUC of each class against the rest, or R squared. A run replaces the
saved results of the models and tables that it ran, and keeps the others.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import deap_logpoly as lp

from ._peers import PEERS, Outcome, encoded, installed, scores_of
from ._results import machine, panels, parser_for, save_figure, save_table, show
from ._tables import read_tables, splits

OURS = "deap_logpoly"
VARIANTS = {OURS: {}, "hierarchy": {"hierarchy": True}}
BUDGETS = (2, 3, 5, 7, 10, 15, 20, 30)
SLOW = ("svm", "ebm", "operon")
COLUMNS = ["table", "rows", "split", "model", "budget", "score", "terms", "seconds", "held_out"]


def ours(X, y, X_test, seed, task, **parameters) -> list[Outcome]:
    """Return the chosen model and, for each budget, the member with the best training score."""
    kind = lp.PolynomialRegressor if task == "regression" else lp.LogisticPolynomialClassifier
    started = time.process_time()
    fitted = kind(random_state=seed, **parameters).fit(X, y)
    seconds = time.process_time() - started
    training = [(score(y, scores_of(model, X, task), task), model) for model in fitted.front_]
    models = {np.nan: fitted.model_}
    for budget in BUDGETS:
        within = [pair for pair in training if pair[1].n_terms <= budget]
        models[budget] = max(within, key=lambda pair: pair[0])[1]
    held_out = {} if fitted.held_out_ is None else fitted.held_out_["score"]
    return [
        Outcome(scores_of(m, X_test, task), seconds, m.n_terms, b, held_out.get(m.n_terms, np.nan))
        for b, m in models.items()
    ]


def score(y, scores: np.ndarray, task: str) -> float:
    if task == "regression":
        return r2_score(y, scores)
    return roc_auc_score(y if task == "binary" else pd.get_dummies(y), scores)


def run(tables, task: str, models: list[str], n_splits: int, slow_splits: int) -> pd.DataFrame:
    rows = []
    for name, table in tqdm(tables.items(), unit="table"):
        for split, ((X, y), (X_test, y_test)) in enumerate(splits(name, *table, n_splits, task)):
            train, test = encoded(X, X_test)
            for model in models:
                if model in SLOW and split >= slow_splits:
                    continue
                outcomes = (
                    ours(X, y, X_test, split, task, **VARIANTS[model])
                    if model in VARIANTS
                    else PEERS[model](train, y.to_numpy(), test, split, task)
                )
                run = name, len(table[1]), split, model
                rows += [
                    (
                        *run,
                        one.budget,
                        score(y_test, one.scores, task),
                        one.terms,
                        one.seconds,
                        one.held_out,
                    )
                    for one in outcomes
                ]
    return pd.DataFrame(rows, columns=COLUMNS)


def mean_by_table(results: pd.DataFrame, value: str) -> pd.DataFrame:
    table = results.pivot_table(value, "table", "model", sort=False)
    return pd.concat([table, table.mean().to_frame("mean").T])


def report(results: pd.DataFrame) -> None:
    chosen, budgeted = results[results["budget"].isna()], results.dropna(subset="budget")
    # Models are compared only on the splits that all of them ran.
    shared = chosen[chosen["split"] <= chosen.groupby("model")["split"].max().min()]
    complete = chosen.groupby("model").filter(
        lambda rows: rows["split"].max() == chosen["split"].max()
    )
    show("Test score, all splits", mean_by_table(complete, "score"), 4)
    if len(shared) < len(chosen):
        show("Test score, the splits that every model ran", mean_by_table(shared, "score"))
    show("Terms", mean_by_table(chosen.dropna(subset="terms"), "terms"), 1)
    own = chosen[chosen["model"] == OURS]
    show("Held-out less test score", mean_by_table(own.eval("gap = held_out - score"), "gap"))
    show("Mean test score within a budget", budgeted.pivot_table("score", "model", "budget"), 4)


def draw(results: pd.DataFrame, path: Path) -> None:
    chosen = results[results["budget"].isna()]
    curves = results.pivot_table("score", "budget", "model")
    figure, ax = panels(size=(7.6, 4.8))
    for model, curve in curves.drop(columns="hierarchy", errors="ignore").items():
        ax.plot(curve.dropna(), "o-", ms=4, label=f"{model}, best within the budget")
    means = mean_by_table(chosen, "score").loc["mean"]
    terms = chosen.loc[chosen["model"] == OURS, "terms"].mean()
    ax.plot(terms, means[OURS], "*", ms=14, color="C3", label=f"{OURS}, chosen model")
    for model, mean in means.drop([*VARIANTS, "earth", *SLOW], errors="ignore").items():
        ax.axhline(mean, color="0.6", linewidth=0.8, linestyle=":")
        ax.text(1.01, mean, model, transform=ax.get_yaxis_transform(), fontsize=8, va="center")
    ax.set(xlabel="Terms at most", ylabel=f"Mean test AUC over {results['table'].nunique()} tables")
    ax.legend(frameon=False, loc="center right")
    save_figure(figure, path)


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="CSV tables (default: Ionosphere)")
    add("--task", choices=["binary", "multiclass", "regression"], default="binary")
    add("--skip", nargs="*", default=["pima_missing"], help="tables to leave out")
    add(
        "--models",
        nargs="+",
        choices=[*VARIANTS, *PEERS],
        default=[OURS, "linear", "boosting", "ebm"],
    )
    add("--splits", type=int, default=5)
    add("--slow-splits", type=int, default=1, help=f"splits for {' and '.join(SLOW)}")
    add("--name", default="benchmark", help="of the results; only the default gets a figure")
    arguments = parser.parse_args()
    path = arguments.results / f"{arguments.name}.csv"
    if not arguments.redraw:
        models = installed(arguments.models)
        print(machine())
        tables = read_tables(arguments.folder, arguments.skip, arguments.task)
        with threadpool_limits(1):
            results = run(tables, arguments.task, models, arguments.splits, arguments.slow_splits)
        if path.exists():
            saved = pd.read_csv(path)
            replaced = saved["model"].isin(models) & saved["table"].isin(list(tables))
            results = pd.concat([saved[~replaced], results])
        save_table(results, path)
    report(pd.read_csv(path))
    if arguments.name == "benchmark":
        draw(pd.read_csv(path), arguments.figures / "benchmark.png")


if __name__ == "__main__":
    main()
