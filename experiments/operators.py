"""Selectors, niching and crossover in the default search, on hard known laws at equal fits."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from deap import tools

import deap_logpoly as lp

from ._results import panels, parser_for, save_figure, save_table, show

ROWS = 2000


class Study(NamedTuple):
    """The size of one law's study, and the arguments of `make_known_law`."""

    seeds: int
    max_fits: int
    law: dict


STUDIES = {
    "parities": Study(20, 300, {}),
    "multiplexer20": Study(6, 600, {"idle_columns": 10, "noise": 0}),
    "conjunctions": Study(6, 200, {}),
}


def variant(X, y, select=None, tournament=None, **settings):
    """Make the toolbox of an estimator's search, with another selector, arguments or settings."""
    toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True, **settings))
    if select:
        toolbox.register("select", select)
    if tournament:
        toolbox.register("select", lp.selNichedPareto, **toolbox.select.keywords | tournament)
    return toolbox


def no_niche(distances):
    """Score all contenders alike, so that chance settles ties in dominance."""
    return 0.0


VARIANTS = {
    "default": variant,
    "paper's tournament": partial(variant, tournament={"greedy_share": 0}),
    "ROC lexicase": partial(variant, select=lp.selROCLexicase),
    "NSGA-II": partial(variant, select=tools.selNSGA2),
    "plain tournament": partial(variant, select=partial(tools.selTournament, tournsize=2)),
    "random": partial(variant, select=tools.selRandom),
    "worst": partial(variant, select=tools.selWorst),
    "no niching": partial(variant, tournament={"niche": no_niche}),
    "no crossover": partial(variant, crossover_rate=0, mutation_rate=1),
    "subtree variation": partial(variant, variation="subtree"),
}


def drawn(name: str, seed: int):
    return lp.datasets.make_known_law(name, ROWS, random_state=seed, **STUDIES[name].law)


def table_of(runs: pd.DataFrame) -> pd.DataFrame:
    """Put one law's fits until it was found beside the models that the runs ended with."""
    found, score = (lp.summarise(runs, "default", metric) for metric in ("fits_to_find", "score"))
    means = runs.groupby("variant")[["terms", "false_columns", "missed_columns", "fits"]].mean()
    table = found[["share_found", "expected_fits", "p_holm"]]
    return table.assign(score=score["mean"], score_p_holm=score["p_holm"]).join(means)


def draw_shares(runs: pd.DataFrame, ax) -> None:
    """Draw the share of each variant's runs that had found the law, against the fits."""
    fits = np.arange(runs["fits"].max() + 1)
    for name, needed in runs.groupby("variant", sort=False)["fits_to_find"]:
        shares = (needed.to_numpy()[:, None] <= fits).mean(axis=0)
        ax.step(fits, shares, where="post", label=name, linewidth=3 if name == "default" else 1.3)
    ax.set(xlabel="Fits", ylabel="Share of runs that found the columns", ylim=(-0.02, 1.02))


def report(results: pd.DataFrame, folder: Path) -> None:
    by_law = results.groupby("table", sort=False)
    figure, axes = panels(len(by_law), 2, size=(4.6, 3.7), squeeze=False)
    for (name, runs), (above, below) in zip(by_law, axes.T, strict=True):
        show(f"{name}, {runs['seed'].nunique()} seeds", table_of(runs))
        draw_shares(runs, above)
        above.set_title(name)
        lp.plots.plot_comparison(lp.paired_intervals(runs, "default", "score"), ax=below)
    figure.legend(handles=list(above.lines), loc="outside upper center", ncols=5, frameon=False)
    save_figure(figure, folder / "operators.png")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--laws", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", type=int, help="in place of each law's own number")
    parser.add_argument("--fits", type=int, help="in place of each law's own budget")
    parser.add_argument("--store", type=Path, help="a folder from which a study continues")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "operators.csv"
    if not arguments.redraw:
        results = [
            lp.compare(
                VARIANTS,
                {name: partial(drawn, name)},
                seeds=range(arguments.seeds or STUDIES[name].seeds),
                max_fits=arguments.fits or STUDIES[name].max_fits,
                store=arguments.store and arguments.store / f"{name}.json",
                n_jobs=arguments.jobs,
                progress=True,
            )
            for name in arguments.laws
        ]
        save_table(pd.concat(results).filter(regex="^(?!progress_at_)"), path)
    report(pd.read_csv(path), arguments.figures)


if __name__ == "__main__":
    main()
