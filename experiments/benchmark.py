"""Test AUC and CPU time of the default search and its peers, on one thread."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import deap_logpoly as lp

from ._peers import PEERS, Outcome, encoded, how_to_install
from ._results import machine, panels, parser_for, save_figure, save_table, show
from ._tables import read_tables, splits

OURS = "deap_logpoly"
BUDGETS = (2, 3, 5, 7, 10, 15, 20, 30)
SLOW = ("svm", "ebm", "operon")


def ours(X, y, X_test, seed) -> list[Outcome]:
    """Return the chosen model and, for each budget, the member with the best training AUC."""
    started = time.process_time()
    fitted = lp.LogisticPolynomialClassifier(random_state=seed).fit(X, y)
    seconds = time.process_time() - started
    models = {np.nan: fitted.model_}
    for budget in BUDGETS:
        within = [model for model in fitted.front_ if model.n_terms <= budget]
        models[budget] = max(within, key=lambda model: model.training_auc)
    return [Outcome(m.decision_function(X_test), seconds, m.n_terms, b) for b, m in models.items()]


def run(tables, peers: list[str], n_splits: int, slow_splits: int) -> pd.DataFrame:
    rows = []
    for name, table in tqdm(tables.items(), unit="table"):
        for split, ((X, y), (X_test, y_test)) in enumerate(splits(name, *table, n_splits)):
            outcomes = {OURS: ours(X, y, X_test, split)}
            train, test = encoded(X, X_test)
            for peer in peers:
                if peer not in SLOW or split < slow_splits:
                    outcomes[peer] = PEERS[peer](train, y.to_numpy(), test, split)
            rows += [
                (
                    name,
                    split,
                    model,
                    one.budget,
                    roc_auc_score(y_test, one.scores),
                    one.terms,
                    one.seconds,
                )
                for model, found in outcomes.items()
                for one in found
            ]
    return pd.DataFrame(
        rows, columns=["table", "split", "model", "budget", "auc", "terms", "seconds"]
    )


def mean_by_table(results: pd.DataFrame, value: str, columns: str = "model") -> pd.DataFrame:
    table = results.pivot_table(value, "table", columns, sort=False)
    return pd.concat([table, table.mean().to_frame("mean").T])


def report(results: pd.DataFrame, figure_path: Path) -> None:
    chosen, budgeted = results[results["budget"].isna()], results.dropna(subset="budget")
    # Models are compared only on the splits that all of them ran.
    shared = chosen[chosen["split"] <= chosen.groupby("model")["split"].max().min()]
    complete = chosen.groupby("model").filter(
        lambda rows: rows["split"].max() == chosen["split"].max()
    )
    show("Test AUC, all splits", mean_by_table(complete, "auc"))
    if len(shared) < len(chosen):
        show("Test AUC, the splits that every model ran", mean_by_table(shared, "auc"))
    show("Terms", mean_by_table(chosen.dropna(subset="terms"), "terms"), 1)
    curves = budgeted.pivot_table("auc", "budget", "model")
    show("Mean test AUC within a budget of terms", curves.T, 4)
    seconds = mean_by_table(shared, "seconds").drop("mean").sum()
    show("CPU seconds for one split of every table", seconds, 2)
    show("Our time as a share of each peer's", seconds[OURS] / seconds.drop(OURS))

    figure, ax = panels(size=(7.6, 4.8))
    for model, curve in curves.items():
        ax.plot(curve.dropna(), "o-", ms=4, label=f"{model}, best within the budget")
    means = mean_by_table(chosen, "auc").loc["mean"]
    terms = chosen.loc[chosen["model"] == OURS, "terms"].mean()
    ax.plot(terms, means[OURS], "*", ms=14, color="C3", label=f"{OURS}, chosen model")
    for model, auc in means.drop([OURS, "earth"], errors="ignore").items():
        count = chosen.loc[chosen["model"] == model, "split"].nunique()
        fewer = count < chosen["split"].nunique()
        label = f"{model} ({count} of the splits)" if fewer else model
        ax.axhline(auc, color="0.6", linewidth=0.8, linestyle=":")
        ax.text(1.01, auc, label, transform=ax.get_yaxis_transform(), fontsize=8, va="center")
    ax.set(xlabel="Terms at most", ylabel=f"Mean test AUC over {results['table'].nunique()} tables")
    ax.legend(frameon=False, loc="center right")
    save_figure(figure, figure_path)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="CSV tables (default: Ionosphere)")
    parser.add_argument("--skip", nargs="*", default=["pima_missing"], help="tables to leave out")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--slow-splits", type=int, default=5, help=f"splits for {', '.join(SLOW)}")
    parser.add_argument("--name", default="benchmark", help="of the results and the figure")
    arguments = parser.parse_args()
    path = arguments.results / f"{arguments.name}.csv"
    if not arguments.redraw:
        absent = {peer: hint for peer in arguments.peers if (hint := how_to_install(peer))}
        for peer, hint in absent.items():
            print(f"{peer} is not installed, and is left out: {hint}")
        print(machine())
        peers = [peer for peer in arguments.peers if peer not in absent]
        tables = read_tables(arguments.folder, arguments.skip)
        with threadpool_limits(1):
            save_table(run(tables, peers, arguments.splits, arguments.slow_splits), path)
    report(pd.read_csv(path), arguments.figures / f"{arguments.name}.png")


if __name__ == "__main__":
    main()
