"""Figures 1 to 5 of Hunter (2002), from ten Table 1 runs on Ionosphere's first ten inputs."""

import json
import textwrap
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from deap import gp
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from scipy.stats import norm, ttest_rel
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

import deap_logpoly as lp

from ._rbf import rbf_network
from ._results import panels, parser_for, save_figure, show
from ._tables import ionosphere10, splits

TERM_BUDGETS = (17, 12, 2)
"""The paper's three polynomials have 18, 13 and 3 terms, counting the intercept."""
QUICK = {"runs": 2, "splits": 1, "generations": 5, "population": 30, "units": [10], "jobs": 1}


def one_run(train, settings: lp.Settings, seed: int):
    """Run Table 1. Return its summary, its front, and every model evaluated."""
    toolbox = lp.make_toolbox(*train, settings)
    evaluate, select = toolbox.evaluate, toolbox.select
    evaluated, generation = {}, 0

    def recording(tree):
        result = evaluate(tree)
        evaluated.setdefault((result.fit.polynomial, len(tree)), (result.fit.roc, generation))
        return result

    def selecting(population, k):
        nonlocal generation
        generation += 1
        return select(population, k)

    toolbox.register("evaluate", recording)
    toolbox.register("select", selecting)
    started = time.process_time()
    front = lp.evolve(toolbox, random_state=seed).front
    summary = {"members": len(front), "seconds": time.process_time() - started}
    for name, values in {
        "nodes": [model.size for model in front],
        "terms": [model.n_terms + 1 for model in front],
        "order": [model.degree for model in front],
    }.items():
        summary |= {f"least {name}": min(values), f"most {name}": max(values)}
    return summary, front, evaluated


def strict_front(curves: dict) -> list:
    """List the keys ``(polynomial, nodes)`` whose curves eq. 9 and size leave undominated."""
    front = []
    # In this order a model can be dominated only by an earlier one.
    for key in sorted(curves, key=lambda key: (key[1], -curves[key].true_negatives.sum())):
        if not any(
            curves[other].covers(curves[key])
            if other[1] < key[1]
            else curves[other].dominates(curves[key])
            for other in front
        ):
            front.append(key)
    return front


def discoveries(evaluated_by_run: list[dict]) -> list[dict]:
    """Find the strict front of all that the runs evaluated, and when each run met its members."""
    curves = {key: roc for evaluated in evaluated_by_run for key, (roc, _) in evaluated.items()}
    return [
        {
            "nodes": key[1],
            "auc": round(curves[key].auc, 8),
            "model": number,
            "run": run,
            "generation": evaluated[key][1],
        }
        for number, key in enumerate(strict_front(curves))
        for run, evaluated in enumerate(evaluated_by_run)
        if key in evaluated
    ]


def small_trees(train, settings: lp.Settings) -> dict:
    """Draw the curve of every tree of up to five nodes. No search is involved."""
    toolbox = lp.make_toolbox(*train, settings)
    operators, inputs = (
        nodes[object] for nodes in (toolbox.pset.primitives, toolbox.pset.terminals)
    )
    trees = [
        *product(inputs),
        *product(operators, inputs, inputs),
        *product(operators, inputs, operators, inputs, inputs),
    ]
    fits = [(toolbox.evaluate(gp.PrimitiveTree(tree)).fit, len(tree)) for tree in trees]
    return {(fit.polynomial, nodes): fit.roc for fit, nodes in fits if fit.polynomial}


def figure_3(train, test, front: list, units: list[int]) -> dict:
    """Score the test rows by both benchmarks, and by members chosen on either kind of rows."""
    linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    benchmarks = {"RBF": rbf_network(units).fit(*train), "Logistic": linear.fit(*train)}
    scores, formulas = {}, {}
    for rows, judged_on in {"training": (), "test": test}.items():
        members = {
            f"Up to {budget + 1} terms": lp.choose_model(front, *judged_on, max_terms=budget)
            for budget in TERM_BUDGETS
        }
        formulas[rows] = {name: " ".join(str(one).split()) for name, one in members.items()}
        scores[rows] = {
            name: model.decision_function(test[0]).round(6).tolist()
            for name, model in (benchmarks | members).items()
        }
    return {"classes": test[1].tolist(), "scores": scores, "formulas": formulas}


def run(settings: lp.Settings, runs: int, n_splits: int, units: list[int], n_jobs: int) -> dict:
    """Make `runs` runs on the first split, and one on each further split."""
    (train, test), *others = every_split = list(splits("ionosphere10", *ionosphere10(), n_splits))
    jobs = [(train, seed) for seed in range(runs)] + [(rows, 0) for rows, _ in others]
    running = Parallel(n_jobs, return_as="generator")(
        delayed(one_run)(rows, settings, seed) for rows, seed in jobs
    )
    summaries, fronts, evaluated = zip(*tqdm(running, total=len(jobs), unit="run"), strict=True)
    members = {
        (tuple(model.terms), model.size): model.roc(*test)
        for front in fronts[:runs]
        for model in front
    }
    return {
        "solver": settings.solver,
        "runs": summaries[:runs],
        "splits": [
            figure_3(*split, front, units)
            for split, front in zip(every_split, [fronts[0], *fronts[runs:]], strict=True)
        ],
        "front": discoveries(list(evaluated[:runs])),
        "other fronts": {
            name: [nodes for _, nodes in strict_front(curves)]
            for name, curves in {
                "All trees of up to 5 nodes, on training rows": small_trees(train, settings),
                "The final archives, on test rows": members,
            }.items()
        },
    }


def draw_illustrations() -> tuple[Figure, Figure]:
    """Figures 1 and 2 explain ideas, and use no results."""
    toolbox = lp.make_toolbox(*ionosphere10(), lp.Settings.paper())
    tree = gp.PrimitiveTree.from_string("MULT(PLUS(MULT(ARG0, ARG1), ARG0), ARG1)", toolbox.pset)
    first, ax = panels(size=(4.5, 3.4))
    lp.plots.plot_tree(tree, toolbox.names, ax=ax).set_title("Figure 1. A tree for x1*x2 + x1*x2^2")

    negatives = norm.ppf(np.linspace(0.001, 0.999, 500))
    classes = np.repeat([0, 1], len(negatives))
    curves = {
        name: lp.ROCCurve.from_scores(classes, np.r_[negatives, mean + spread * negatives])
        for name, (mean, spread) in {"A": (2.0, 1.4), "B": (1.4, 0.7), "C": (0.6, 1.0)}.items()
    }
    figure, ax = panels()
    lp.plots.plot_roc(curves, ax=ax).set_title("Figure 2. A and B cross; both lie above C")
    return first, figure


def draw_curves(split: dict) -> Figure:
    """Draw one split's benchmarks, and the members that its training rows chose."""
    # Two budgets often choose one member, which is then drawn under the smaller.
    formulas = {line: name for name, line in split["formulas"]["training"].items()}
    curves = {
        name: lp.ROCCurve.from_scores(split["classes"], split["scores"]["training"][name])
        for name in ("RBF", "Logistic", *formulas.values())
    }
    figure, ax = panels(size=(6.4, 6.4))
    lp.plots.plot_roc(curves, ax=ax).set_title("Figure 3. ROC curves on the 151 test rows")
    lines = [textwrap.fill(f"{name}: {line}", 90) for line, name in formulas.items()]
    figure.supxlabel("\n\n".join(lines), x=0.02, ha="left", fontsize="small")
    return figure


def show_areas(by_split: list[dict]) -> None:
    areas = {
        (rows, number): {n: lp.ROCCurve.from_scores(split["classes"], s).auc for n, s in by.items()}
        for number, split in enumerate(by_split, start=1)
        for rows, by in split["scores"].items()
    }
    table = pd.DataFrame(areas).T.sort_index()
    comparisons = {}
    for rows, by_model in table.groupby(level=0):
        for name, aucs in by_model.items():
            gains = aucs - by_model["Logistic"]
            lower, upper = ttest_rel(aucs, by_model["Logistic"]).confidence_interval()
            comparisons[rows, name] = aucs.mean(), gains.mean(), lower, upper, (gains > 0).sum()
    measures = ["AUC", "less logistic", "lower", "upper", "wins"]
    title = f"Test AUC over {len(by_split)} splits, by the rows that chose"
    show(title, pd.DataFrame(comparisons, measures).T)


def draw_consistency(front: pd.DataFrame, runs: int) -> Figure:
    best = front[front["auc"] == front.groupby("nodes")["auc"].transform("max")]
    found = {"Any non-dominated model": front, "The best AUC of that size": best}
    shares = {title: rows.groupby("nodes")["run"].nunique() / runs for title, rows in found.items()}
    figure, axes = panels(2, size=(4.6, 3.8), sharey=True)
    for ax, (title, share) in zip(axes, shares.items(), strict=True):
        ax.bar(share.index, share, width=1.4)
        ax.set(title=title, xlabel="Nodes", xticks=share.index)
    axes[0].set_ylabel("Share of runs that found it")
    figure.suptitle("Figure 4. Consistency between runs")
    show("Figure 4", pd.DataFrame(shares))
    return figure


def draw_discovery(first: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(2, size=(4.6, 3.8))
    left.plot(first["generation"], first["nodes"], "o", ms=4, alpha=0.5)
    left.set(xlabel="Generation of first discovery", ylabel="Nodes", yticks=first["nodes"].unique())
    right.step(np.sort(first["generation"]), np.arange(1, len(first) + 1), where="post")
    right.set(xlabel="Generation", ylabel="Models discovered so far")
    figure.suptitle("Figure 5. Discovery of the overall non-dominated set")
    return figure


def report(results: dict, folder: Path, vector: bool) -> None:
    show(f"Runs on the first split, with {results['solver']}", pd.DataFrame(results["runs"]))
    front = pd.DataFrame(results["front"])
    first = front.groupby("model").min()
    fronts = {"All that was evaluated, on training rows": first["nodes"]} | results["other fronts"]
    counts = {name: {"models": len(n), "sizes": len(set(n))} for name, n in fronts.items()}
    show("Strict fronts", pd.DataFrame(counts).T)
    show_areas(results["splits"])
    figures = dict(zip(("1_tree", "2_dominance"), draw_illustrations(), strict=True)) | {
        "3_roc": draw_curves(results["splits"][0]),
        "4_consistency": draw_consistency(front, len(results["runs"])),
        "5_discovery": draw_discovery(first),
    }
    for name, figure in figures.items():
        for suffix in ("png", "pdf") if vector else ("png",):
            save_figure(figure, folder / f"paper_{name}.{suffix}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--solver", choices=["bfgs", "newton"], default="newton")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--population", type=int, default=100)
    parser.add_argument("--units", type=int, nargs="+", default=[10, 20, 40, 60], help="RBF sizes")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--vector", action="store_true", help="also save each figure as a PDF")
    parser.add_argument("--quick", type=Path, metavar="FOLDER", help="a short trial, written there")
    arguments = parser.parse_args()
    if arguments.quick:
        parser.set_defaults(**QUICK, results=arguments.quick, figures=arguments.quick)
        arguments = parser.parse_args()
    path = arguments.results / "paper.json"
    if not arguments.redraw:
        settings = lp.Settings.paper(
            solver=arguments.solver,
            generations=arguments.generations,
            population_size=arguments.population,
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        results = run(settings, arguments.runs, arguments.splits, arguments.units, arguments.jobs)
        path.write_text(json.dumps(results) + "\n")
    report(json.loads(path.read_text()), arguments.figures, arguments.vector)


if __name__ == "__main__":
    main()
