"""Selectors, niching and crossover: in the default search, and in a testbed of blind variation."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from deap import tools

import deap_logpoly as lp

from ._results import panels, parser_for, save_figure, save_table, show
from ._tables import read_tables
from ._variants import epsilon_lexicase, hill_climber, no_niche, variant

PAPERS = {"tournament": {"greedy_share": 0}}
GUIDED = {
    "default": variant,
    "hill climber": partial(variant, customise=hill_climber),
    "paper's tournament": partial(variant, **PAPERS),
    "ROC lexicase": partial(variant, select=lp.selROCLexicase),
    "NSGA-II": partial(variant, select=tools.selNSGA2),
    "random": partial(variant, select=tools.selRandom),
    "worst": partial(variant, select=tools.selWorst),
    "no niching": partial(variant, tournament={"niche": no_niche}),
    "no crossover": partial(variant, crossover_rate=0, mutation_rate=1),
    "subtree variation": partial(variant, variation="subtree"),
}
ABLATIONS = {
    name: GUIDED[name] for name in ("default", "hill climber", "no niching", "no crossover")
}
blind = partial(variant, variation="terms", bends=False)
BLIND = {
    "paper's tournament": partial(blind, **PAPERS),
    "half by the criterion": blind,
    "epsilon-lexicase": partial(blind, customise=epsilon_lexicase),
    "NSGA-II": partial(blind, select=tools.selNSGA2),
    "random": partial(blind, select=tools.selRandom),
    "worst": partial(blind, select=tools.selWorst),
    "guided variation": partial(variant, bends=False),
}


class Study(NamedTuple):
    """The variants, of which the first is the baseline, and the arguments of `compare`."""

    variants: dict
    seeds: int
    limit: dict
    law: dict | None = None
    """Arguments of `make_known_law`. Without them the study is of a real table."""


HARD_LAWS = {
    "parities": Study(GUIDED, 20, {"max_fits": 150}, {"n_samples": 2000}),
    "multiplexer20": Study(
        GUIDED, 10, {"max_fits": 300}, {"n_samples": 2000, "idle_columns": 10, "noise": 0}
    ),
    "conjunctions": Study(GUIDED, 10, {"max_fits": 200}, {"n_samples": 2000}),
}
REAL_TABLES = {
    name: Study(ABLATIONS, 10, {"max_fits": 200})
    for name in ("ionosphere", "pima", "wdbc", "phoneme")
}
TESTBED = {
    name: Study(BLIND, 12, {"max_time": 1.5}, {"n_samples": 500, "noise": 10})
    for name in ("poly10", "rosenbrock")
}
STUDIES = HARD_LAWS | REAL_TABLES | TESTBED


def drawn(name: str, seed: int):
    return lp.datasets.make_known_law(name, random_state=seed, **STUDIES[name].law)


def run(name: str, folder: Path | None = None, **arguments) -> pd.DataFrame:
    """Run one study. `arguments` replace those of its call of `compare`."""
    study = STUDIES[name]
    table = partial(drawn, name) if study.law else read_tables(folder)[name]
    usual = {"variants": study.variants, "seeds": range(study.seeds), **study.limit}
    return lp.compare(tables={name: table}, **usual | arguments).filter(regex="^(?!progress_at_)")


def table_of(runs: pd.DataFrame) -> pd.DataFrame:
    """Put each variant's test score beside its models, and its fits until it found a law."""
    baseline = runs["variant"].iloc[0]
    score = lp.summarise(runs, baseline, "score")
    table = score[["mean", "p_holm"]].set_axis(["score", "score_p_holm"], axis=1)
    if runs["false_columns"].notna().any():
        found = lp.summarise(runs, baseline, "fits_to_find")
        table = table.join(found[["share_found", "expected_fits", "p_holm"]])
    means = runs.groupby("variant")[["terms", "false_columns", "train_hypervolume", "fits"]].mean()
    return table.join(means.dropna(axis=1))


def draw_shares(runs: pd.DataFrame, ax) -> None:
    """Draw the share of each variant's runs that had found the law, against the fits."""
    fits = np.arange(runs["fits"].max() + 1)
    for name, needed in runs.groupby("variant", sort=False)["fits_to_find"]:
        shares = (needed.to_numpy()[:, None] <= fits).mean(axis=0)
        ax.step(fits, shares, where="post", label=name, linewidth=3 if name == "default" else 1.3)
    ax.set(xlabel="Fits", ylabel="Share of runs that found the columns", ylim=(-0.02, 1.02))


def draw_laws(results: pd.DataFrame, path: Path) -> None:
    by_law = results.groupby("table", sort=False)
    figure, axes = panels(len(by_law), 2, size=(4.6, 3.7), squeeze=False)
    for (name, runs), (above, below) in zip(by_law, axes.T, strict=True):
        draw_shares(runs, above)
        above.set_title(name)
        lp.plots.plot_comparison(lp.paired_intervals(runs, "default", "score"), ax=below)
    figure.legend(handles=list(above.lines), loc="outside upper center", ncols=5, frameon=False)
    save_figure(figure, path)


def draw_testbed(results: pd.DataFrame, path: Path) -> None:
    by_law = results.groupby("table", sort=False)
    figure, axes = panels(len(by_law), size=(5.6, 3.4), squeeze=False)
    for (name, runs), ax in zip(by_law, axes.flat, strict=True):
        intervals = lp.paired_intervals(runs, "paper's tournament", "score")
        lp.plots.plot_comparison(intervals, ax=ax).set_title(name)
    save_figure(figure, path)


def report(results: pd.DataFrame, folder: Path) -> None:
    for name, runs in results.groupby("table", sort=False):
        show(f"{name}, {runs['seed'].nunique()} seeds", table_of(runs))
    if len(real := results[results["table"].isin(REAL_TABLES)]):
        for metric in ("score", "train_hypervolume"):
            show(f"The real tables, {metric}", lp.paired_intervals(real, "default", metric), 4)
    if len(laws := results[results["table"].isin(HARD_LAWS)]):
        draw_laws(laws, folder / "operators.png")
    if len(testbed := results[results["table"].isin(TESTBED)]):
        draw_testbed(testbed, folder / "operators_testbed.png")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="the benchmark's tables")
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", type=int, help="in place of each study's own number")
    parser.add_argument("--fits", type=int, help="in place of each study's own limit")
    parser.add_argument("--store", type=Path, help="a folder from which a study continues")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "operators.csv"
    if not arguments.redraw:
        if not arguments.folder and set(arguments.studies) & (set(REAL_TABLES) - {"ionosphere"}):
            parser.error("the real tables need the folder; or name other --studies")
        changes = {"n_jobs": arguments.jobs, "progress": True}
        if arguments.seeds:
            changes["seeds"] = range(arguments.seeds)
        if arguments.fits:
            changes |= {"max_fits": arguments.fits, "max_time": None}
        results = []
        for name in arguments.studies:
            store = arguments.store and arguments.store / f"{name}.json"
            results.append(run(name, arguments.folder, store=store, **changes))
        save_table(pd.concat(results), path)
    report(pd.read_csv(path), arguments.figures)


if __name__ == "__main__":
    main()
