"""The comparisons that the paper could not run: each of its choices against the alternatives."""

from functools import partial
from pathlib import Path

import pandas as pd
from deap import gp, tools

import deap_logpoly as lp

from ._results import panels, parser_for, save_figure, save_table, show
from ._tables import read_tables

BASELINE, DEFAULT = "paper", "default search"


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


def default_search(X, y, select=None, **overrides):
    toolbox = lp.make_toolbox(X, y, lp.Settings(search_rows=1000, **overrides))
    if select:
        toolbox.register("select", select)
    return toolbox


def no_niche(distances):
    """Score all contenders alike, so that chance settles ties in dominance."""
    return 0.0


def registering(name, function, **keywords):
    return partial(variant, register=(name, function, keywords))


VARIANTS = {
    BASELINE: variant,
    "loop: mu + lambda": partial(variant, algorithm="mu_plus_lambda"),
    "select: NSGA-II": registering("select", tools.selNSGA2),
    "select: SPEA2": registering("select", tools.selSPEA2),
    "select: ROC lexicase": registering("select", lp.selROCLexicase),
    "select: plain tournament": registering("select", tools.selTournament, tournsize=2),
    "select: random": registering("select", tools.selRandom),
    "objective: AUC alone": registering("fitness", lp.AUCFitness),
    "objective: fixed threshold": registering("fitness", lp.ThresholdFitness),
    "niching: none": registering("select", lp.selNichedPareto, niche=no_niche),
    "niching: count, radius 10": registering("select", lp.selNichedPareto, niche=lp.NicheCount(10)),
    "start: ramped half-and-half": registering("expr", gp.genHalfAndHalf, min_=0, max_=4),
    "variation: guided": partial(variant, variation="guided"),
    DEFAULT: default_search,
    f"{DEFAULT}, ROC lexicase": partial(default_search, select=lp.selROCLexicase),
}
METRICS = ("train_hypervolume", "hypervolume", "diversity")
CONVERGING = (BASELINE, "select: NSGA-II", "select: ROC lexicase", "select: random", DEFAULT)


def report(results: pd.DataFrame, folder: Path) -> None:
    show("Means", results.groupby("variant", sort=False)[["fits", "seconds", *METRICS]].mean())
    figure, axes = panels(len(METRICS), size=(4.2, 4.8), sharey=True)
    defaults = results[results["variant"].str.startswith(DEFAULT)]
    for ax, metric in zip(axes, METRICS, strict=True):
        for baseline, runs in {DEFAULT: defaults, BASELINE: results}.items():
            intervals = lp.paired_intervals(runs, baseline, metric)
            show(f"{metric} against {baseline}", intervals.select_dtypes("number"))
        lp.plots.plot_comparison(intervals, ax=ax).set(title=metric, xlabel="Difference from paper")
    save_figure(figure, folder / "operators.png")

    by_table = lp.paired_intervals(results, BASELINE, METRICS[0], by_table=True)
    show(f"{METRICS[0]}, table by table", by_table["difference"].unstack("table"))
    tables = results[results["variant"].isin(CONVERGING)].groupby("table")
    figure, axes = panels(len(tables), size=(4.6, 4.2), squeeze=False)
    for ax, (name, runs) in zip(axes.flat, tables, strict=True):
        lp.plots.plot_convergence(runs, ax=ax).set_title(name)
        ax.get_legend().remove()
    figure.legend(handles=list(ax.lines), loc="outside lower center", ncols=3, frameon=False)
    save_figure(figure, folder / "operators_convergence.png")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="CSV tables (default: Ionosphere)")
    parser.add_argument("--tables", nargs="*", help="use only these")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--fits", type=int, default=1000)
    parser.add_argument(
        "--store", type=Path, help="a file from which an interrupted study continues"
    )
    parser.add_argument("--population", type=int, help="in place of each variant's own size")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "operators.csv"
    if not arguments.redraw:
        tables = read_tables(arguments.folder)
        size = {"population_size": arguments.population} if arguments.population else {}
        results = lp.compare(
            {name: partial(make, **size) for name, make in VARIANTS.items()},
            {name: tables[name] for name in arguments.tables or tables},
            seeds=range(arguments.seeds),
            max_fits=arguments.fits,
            store=arguments.store,
            n_jobs=arguments.jobs,
            progress=True,
        )
        save_table(results, path)
    report(pd.read_csv(path), arguments.figures)


if __name__ == "__main__":
    main()
