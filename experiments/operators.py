"""The comparisons that the paper could not run: each of its choices against the alternatives."""

from functools import partial
from pathlib import Path

import pandas as pd
from deap import gp, tools

import deap_logpoly as lp

from ._results import panels, parser_for, save_figure, save_table, show
from ._tables import read_tables

BASELINE = "paper"


def variant(X, y, *, register=(), **overrides):
    """Make the paper's toolbox, with Newton's solver, and change one thing."""
    settings = lp.Settings.paper(solver="newton", search_rows=1000, **overrides)
    toolbox = lp.make_toolbox(X, y, settings)
    if register:
        name, function, keywords = register
        if function is gp.genHalfAndHalf:
            keywords = keywords | {"pset": toolbox.pset}
        if function is lp.selNichedPareto:
            keywords = toolbox.select.keywords | keywords
        toolbox.register(name, function, **keywords)
    return toolbox


def default_search(X, y):
    return lp.make_toolbox(X, y, lp.Settings(search_rows=1000))


def registering(name, function, **keywords):
    return partial(variant, register=(name, function, keywords))


VARIANTS = {
    BASELINE: variant,
    "loop: mu + lambda": partial(variant, algorithm="mu_plus_lambda"),
    "select: NSGA-II": registering("select", tools.selNSGA2),
    "select: SPEA2": registering("select", tools.selSPEA2),
    "select: plain tournament": registering("select", tools.selTournament, tournsize=2),
    "select: random": registering("select", tools.selRandom),
    "objective: AUC alone": registering("fitness", lp.AUCFitness),
    "objective: fixed threshold": registering("fitness", lp.ThresholdFitness),
    "niching: count, radius 10": registering("select", lp.selNichedPareto, niche=lp.NicheCount(10)),
    "start: ramped half-and-half": registering("expr", gp.genHalfAndHalf, min_=0, max_=4),
    "variation: guided": partial(variant, variation="guided"),
    "the default search": default_search,
}


def report(results: pd.DataFrame, path: Path) -> None:
    show("Means", results.drop(columns=["table", "seed"]).groupby("variant", sort=False).mean())
    figure, axes = panels(3, size=(3.9, 4.2), sharey=True)
    for ax, metric in zip(axes, ("hypervolume", "auc_at_10", "diversity"), strict=True):
        intervals = lp.paired_intervals(results, BASELINE, metric)
        show(f"Difference in {metric}, with 95% intervals", intervals.iloc[:, :4])
        lp.plots.plot_comparison(intervals, ax=ax)
    save_figure(figure, path)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="CSV tables (default: Ionosphere)")
    parser.add_argument("--tables", nargs="*", help="use only these")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--fits", type=int, default=1000)
    parser.add_argument(
        "--store", type=Path, help="a file from which an interrupted study continues"
    )
    arguments = parser.parse_args()
    path = arguments.results / "operators.csv"
    if not arguments.redraw:
        tables = read_tables(arguments.folder)
        results = lp.compare(
            VARIANTS,
            {name: tables[name] for name in arguments.tables or tables},
            seeds=range(arguments.seeds),
            max_fits=arguments.fits,
            store=arguments.store,
            n_jobs=-1,
            progress=True,
        )
        save_table(results, path)
    report(pd.read_csv(path), arguments.figures / "operators.png")


if __name__ == "__main__":
    main()
