"""The comparisons that the paper could not run: each of its choices against the alternatives."""

import math
from functools import partial
from pathlib import Path

import pandas as pd
from deap import gp, tools

import deap_logpoly as lp
from examples.age_fitness import eaAgeFitness

from ._results import panels, parser_for, save_figure, save_table, show
from ._tables import read_tables

BASELINE, DEFAULT = "paper", "default search"
LAW = "law: "
"""Starts the name of a table that was made from a known law."""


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


def default_search(X, y, select=None, niche=None, **overrides):
    """Make the toolbox of an estimator's last search, with all the forms of each column."""
    toolbox = lp.make_toolbox(X, y, lp.Settings(search_rows=1000, bends=True, **overrides))
    if select:
        toolbox.register("select", select)
    if niche:
        toolbox.register("select", lp.selNichedPareto, **toolbox.select.keywords | {"niche": niche})
    return toolbox


def no_niche(distances):
    """Score all contenders alike, so that chance settles ties in dominance."""
    return 0.0


def registering(name, function, **keywords):
    return partial(variant, register=(name, function, keywords))


VARIANTS = {
    BASELINE: variant,
    "loop: mu + lambda": partial(variant, algorithm="mu_plus_lambda"),
    "loop: age-fitness Pareto": registering("algorithm", eaAgeFitness),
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
    f"{DEFAULT}, random selection": partial(default_search, select=tools.selRandom),
    f"{DEFAULT}, no niching": partial(default_search, niche=no_niche),
}
METRICS = ("train_hypervolume", "hypervolume", "diversity")
FEWEST_TABLES_TO_RANK = 6
CONVERGING = (BASELINE, "select: NSGA-II", "select: ROC lexicase", "select: random", DEFAULT)


def report(results: pd.DataFrame, folder: Path) -> None:
    show("Effort", results.groupby("variant", sort=False)[["fits", "seconds"]].mean())
    is_law = results["table"].str.startswith(LAW)
    for name, runs in {"operators": results[~is_law], "operators_laws": results[is_law]}.items():
        if not runs.empty:
            print(f"\nOn {', '.join(runs['table'].unique())}")
            report_differences(runs, folder / f"{name}.png")
    by_table = lp.paired_intervals(results, BASELINE, METRICS[0], by_table=True)
    show(f"{METRICS[0]}, table by table", by_table["difference"].unstack("table"))
    draw_convergence(results, folder / "operators_convergence.png")
    if results["table"].nunique() >= FEWEST_TABLES_TO_RANK:
        report_ranks(results, folder / "operators_ranks.png")


def report_differences(results: pd.DataFrame, path: Path) -> None:
    figure, axes = panels(len(METRICS), size=(4.2, 4.8), sharey=True)
    defaults = results[results["variant"].str.startswith(DEFAULT)]
    for ax, metric in zip(axes, METRICS, strict=True):
        for baseline, runs in {BASELINE: results, DEFAULT: defaults}.items():
            show(f"{metric} against {baseline}", lp.summarise(runs, baseline, metric))
        intervals = lp.paired_intervals(results, BASELINE, metric)
        lp.plots.plot_comparison(intervals, ax=ax).set(title=metric, xlabel="Difference from paper")
    save_figure(figure, path)


def report_ranks(results: pd.DataFrame, path: Path) -> None:
    figure, axes = panels(2, size=(5.2, 4.8))
    for ax, metric in zip(axes, METRICS[:2], strict=True):
        summary = lp.summarise(results, BASELINE, metric, over="tables")
        show(f"{metric} over tables, Friedman's p = {summary.attrs['p_friedman']:.2g}", summary)
        lp.plots.plot_ranks(summary, ax=ax).set_title(metric)
    save_figure(figure, path)


def draw_convergence(results: pd.DataFrame, path: Path) -> None:
    tables = results[results["variant"].isin(CONVERGING)].groupby("table")
    columns = min(len(tables), 3)
    figure, axes = panels(columns, math.ceil(len(tables) / columns), (4.2, 3.6), squeeze=False)
    for ax in axes.flat[len(tables) :]:
        ax.remove()
    for ax, (name, runs) in zip(axes.flat, tables, strict=False):
        lp.plots.plot_convergence(runs, ax=ax).set_title(name)
        ax.get_legend().remove()
    figure.legend(handles=list(ax.lines), loc="outside lower center", ncols=3, frameon=False)
    save_figure(figure, path)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="CSV tables (default: Ionosphere)")
    parser.add_argument("--tables", nargs="*", help="use only these")
    parser.add_argument("--laws", nargs="*", default=[], help="add tables of these known laws")
    parser.add_argument("--law-rows", type=int, default=1500)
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
        if arguments.tables is not None:
            tables = {name: tables[name] for name in arguments.tables}
        for name in arguments.laws:
            X, y, _ = lp.datasets.make_known_law(name, arguments.law_rows, random_state=0)
            tables[LAW + name] = X, y
        size = {"population_size": arguments.population} if arguments.population else {}
        results = lp.compare(
            {name: partial(make, **size) for name, make in VARIANTS.items()},
            tables,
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
