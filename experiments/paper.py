"""Figures 1 to 5 of Hunter (2002), from ten Table 1 runs on Ionosphere's first ten inputs."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from deap import gp
from joblib import Parallel, delayed
from scipy.stats import norm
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


def one_run(train, test, settings: lp.Settings, seed: int):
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
    summary["best test AUC"] = max(model.roc(*test).auc for model in front)
    summary["chosen test AUC"] = lp.choose_model(front).roc(*test).auc
    summary["logistic test AUC"] = curve(logistic_regression().fit(*train), *test).auc
    return summary, front, evaluated


def strict_front(evaluated_by_run: list[dict]) -> list[dict]:
    """Find the models that eq. 9 and size leave undominated, and when each run first met them."""
    curves = {key: roc for evaluated in evaluated_by_run for key, (roc, _) in evaluated.items()}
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
    return [
        {"nodes": key[1], "run": run, "model": number, "generation": evaluated[key][1]}
        for number, key in enumerate(front)
        for run, evaluated in enumerate(evaluated_by_run)
        if key in evaluated
    ]


def logistic_regression():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def curve(model, X, y) -> lp.ROCCurve:
    return lp.ROCCurve.from_scores(y, model.decision_function(X))


def run(settings: lp.Settings, runs: int, n_splits: int) -> dict:
    """Make `runs` runs on the first split, and one on each further split."""
    (train, test), *others = splits("ionosphere10", *ionosphere10(), n_splits)
    jobs = [(train, test, seed) for seed in range(runs)] + [(*other, 0) for other in others]
    running = Parallel(-1, return_as="generator")(
        delayed(one_run)(a, b, settings, s) for a, b, s in jobs
    )
    summaries, fronts, evaluated = zip(*tqdm(running, total=len(jobs), unit="run"), strict=True)

    network = rbf_network().fit(*train)
    models = {
        f"RBF network, {network.best_params_['hidden__units']} units": network,
        "Logistic regression": logistic_regression().fit(*train),
    }
    remaining = [model for front in fronts[:runs] for model in front]
    formulas = []
    for budget in TERM_BUDGETS:
        model = lp.choose_model(remaining, max_terms=budget)
        models[f"{model.n_terms + 1} terms, order {model.degree}"] = model
        formulas.append(str(model))
        remaining = [other for other in remaining if other.n_terms < model.n_terms] or remaining
    return {
        "solver": settings.solver,
        "runs": summaries[:runs],
        "splits": [summaries[0], *summaries[runs:]],
        "formulas": formulas,
        "classes": test[1].tolist(),
        "scores": {
            name: m.decision_function(test[0]).round(8).tolist() for name, m in models.items()
        },
        "front": strict_front(list(evaluated[:runs])),
    }


def draw_illustrations(folder: Path) -> None:
    """Figures 1 and 2 explain ideas, and use no results."""
    pset = lp.make_toolbox(*ionosphere10(), lp.Settings.paper()).pset
    tree = gp.PrimitiveTree.from_string("MULT(PLUS(MULT(ARG0, ARG1), ARG0), ARG1)", pset)
    figure, ax = panels(size=(4.5, 3.4))
    lp.plots.plot_tree(tree, ax=ax).set_title(
        f"Figure 1. A tree for {lp.Polynomial.from_tree(tree)}"
    )
    save_figure(figure, folder / "paper_1_tree.png")

    negatives = norm.ppf(np.linspace(0.001, 0.999, 500))
    classes = np.repeat([0, 1], len(negatives))
    curves = {
        name: lp.ROCCurve.from_scores(classes, np.r_[negatives, mean + spread * negatives])
        for name, (mean, spread) in {"A": (2.0, 1.4), "B": (1.4, 0.7), "C": (0.6, 1.0)}.items()
    }
    figure, ax = panels()
    lp.plots.plot_roc(curves, ax=ax).set_title("Figure 2. A and B cross; both lie above C")
    save_figure(figure, folder / "paper_2_dominance.png")


def draw_results(results: dict, folder: Path) -> None:
    curves = {
        n: lp.ROCCurve.from_scores(results["classes"], s) for n, s in results["scores"].items()
    }
    figure, ax = panels()
    lp.plots.plot_roc(curves, ax=ax).set_title("Figure 3. ROC curves on the 151 test rows")
    save_figure(figure, folder / "paper_3_roc.png")

    front = pd.DataFrame(results["front"])
    shares = front.groupby("nodes")["run"].nunique() / len(results["runs"])
    figure, ax = panels()
    ax.bar(shares.index, shares, width=1.4)
    ax.set(xlabel="Nodes", ylabel="Share of runs with a non-dominated model", xticks=shares.index)
    ax.set_title("Figure 4. Consistency between runs")
    save_figure(figure, folder / "paper_4_consistency.png")

    first = front.groupby("model").min()
    figure, (left, right) = panels(2, size=(4.6, 3.8))
    left.plot(first["generation"], first["nodes"], "o", ms=4, alpha=0.5)
    left.set(xlabel="Generation of first discovery", ylabel="Nodes", yticks=shares.index)
    right.step(np.sort(first["generation"]), np.arange(1, len(first) + 1), where="post")
    right.set(xlabel="Generation", ylabel="Models discovered so far")
    figure.suptitle("Figure 5. Discovery of the overall non-dominated set")
    save_figure(figure, folder / "paper_5_discovery.png")

    show(f"Runs on the first split, with {results['solver']}", pd.DataFrame(results["runs"]))
    by_split = pd.DataFrame(results["splits"])
    show("One run on each split", pd.concat([by_split, by_split.mean().to_frame("mean").T]))
    show("Figure 3, test AUC", pd.Series({name: roc.auc for name, roc in curves.items()}))
    show("Figure 4", shares)
    print(f"\nThe strict front has {len(first)} models at {len(shares)} sizes.")
    print(*results["formulas"], sep="\n")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--solver", choices=["bfgs", "newton"], default="bfgs")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--generations", type=int, default=100)
    arguments = parser.parse_args()
    path = arguments.results / "paper.json"
    if not arguments.redraw:
        settings = lp.Settings.paper(solver=arguments.solver, generations=arguments.generations)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run(settings, arguments.runs, arguments.splits)) + "\n")
    draw_illustrations(arguments.figures)
    draw_results(json.loads(path.read_text()), arguments.figures)


if __name__ == "__main__":
    main()
