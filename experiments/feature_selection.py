"""The 2013 post's task: genetic feature selection against RFE, FDA and the polynomial search."""

from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

import deap_logpoly as lp
from deap_logpoly.desirability import LargerIsBetter, Overall, SmallerIsBetter
from deap_logpoly.feature_selection import GeneticFeatureSelector

from ._peers import has_r_packages, run_r
from ._results import panels, parser_for, save_figure, save_table, show

NAMED_INPUTS = 15
FITNESSES = ("cv", "evaluation", "desirability")
STARTS = (0.5, 0.1)
RFE_SIZES = (*range(1, 21), 25, 30, 40, 50, 75, 100, 150)
SHRINKAGE = 1e-3
"""Only for QDA on all inputs, where a class may have fewer rows than there are columns."""
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101) ** 2
TABLES = ("methods", "profiles", "curves", "fda")


def qda(shrinkage: float | None = None):
    solver = "eigen" if shrinkage else "svd"
    model = QuadraticDiscriminantAnalysis(solver=solver, shrinkage=shrinkage, tol=1e-10)
    return make_pipeline(StandardScaler(), model)


def qda_scores(train, X, columns, shrinkage=None) -> np.ndarray:
    columns = list(columns)
    model = qda(shrinkage).fit(train[0][columns].to_numpy(), train[1])
    return model.decision_function(X[columns].to_numpy())


def roc_ranking(X: pd.DataFrame, y: pd.Series) -> pd.Index:
    """Order the columns by how far their own AUC is from one half."""
    ranks = X.rank()
    return (ranks[y == 1].mean() - ranks[y == 0].mean()).abs().sort_values(ascending=False).index


def recursive_elimination(X, y, folds) -> pd.Index:
    """Choose how many of the best-ranked columns to keep, ranking anew in each fold."""
    aucs = np.zeros(len(RFE_SIZES))
    for fit, held in folds:
        rows = X.iloc[fit], y.iloc[fit]
        ranking = roc_ranking(*rows)
        aucs += [
            roc_auc_score(y.iloc[held], qda_scores(rows, X.iloc[held], ranking[:k]))
            for k in RFE_SIZES
        ]
    return roc_ranking(X, y)[: RFE_SIZES[aucs.argmax()]]


def profile(selector, train, evaluation, test, folds) -> pd.DataFrame:
    """Score a generation's best subset on the folds, the evaluation rows and the large sample."""
    log = pd.DataFrame(selector.logbook_).iloc[::10]
    estimates = {}
    for subset in log["subset"].unique():
        columns = train[0].columns[list(subset)]
        resampled = cross_val_score(
            qda(), train[0][columns].to_numpy(), train[1], cv=folds, scoring="roc_auc"
        )
        others = [roc_auc_score(y, qda_scores(train, X, columns)) for X, y in (evaluation, test)]
        estimates[subset] = [resampled.mean(), *others]
    aucs = pd.DataFrame(
        [estimates[s] for s in log["subset"]],
        log.index,
        ["resampled", "evaluation", "large sample"],
    )
    return log[["gen", "size"]].join(aucs)


def samples(seed: int, tiny: bool = False) -> list:
    """Draw the training, evaluation and test rows."""
    rng = np.random.default_rng(seed)
    idle = {"noise": 5, "correlated": 5} if tiny else {}
    sizes = (200, 200, 200) if tiny else (500, 500, 10_000)
    return [lp.datasets.make_two_class(n, **idle, random_state=rng) for n in sizes]


def polynomial(train, seed: int):
    return lp.LogisticPolynomialClassifier(bends=False, random_state=seed).fit(*train).model_


def one_seed(seed: int, generations: int, with_fda: bool, tiny: bool) -> dict[str, pd.DataFrame]:
    train, evaluation, test = samples(seed, tiny)
    (X, y), (X_test, y_test) = train, test
    folds = list(
        RepeatedStratifiedKFold(n_splits=2 if tiny else 10, n_repeats=2, random_state=seed).split(
            X, y
        )
    )
    named, tables = X.columns[:NAMED_INPUTS], {"profiles": pd.DataFrame(), "fda": pd.DataFrame()}

    subsets = {"QDA, true inputs": named, "RFE": recursive_elimination(X, y, folds)}
    for share in STARTS:
        for fitness in FITNESSES:
            selector = GeneticFeatureSelector(
                fitness=fitness, initial_share=share, generations=generations, random_state=seed
            ).fit(X, y, *(evaluation if fitness == "evaluation" else ()))
            name = f"GA, {share:.0%} start, {fitness}"
            subsets[name] = selector.get_feature_names_out()
            if seed == 0:
                rows = profile(selector, train, evaluation, test, folds).assign(method=name)
                tables["profiles"] = pd.concat([tables["profiles"], rows])
    methods = {"QDA, all inputs": (X.columns, qda_scores(train, X_test, X.columns, SHRINKAGE))}
    methods |= {name: (kept, qda_scores(train, X_test, kept)) for name, kept in subsets.items()}
    if with_fda:
        held = pd.DataFrame([np.isin(range(len(X)), rows) for _, rows in folds], dtype=int).T
        inputs = {"train": X.assign(y=y), "test": X_test, "folds": held}
        tables["fda"], scores, kept = run_r("fda.R", inputs, ["profile", "scores", "columns"])
        methods["FDA with MARS"] = kept["column"], scores["score"]
    model = polynomial(train, seed)
    methods["Polynomial search"] = model.columns, model.decision_function(X_test)
    methods["True probability"] = named.drop("Linear01"), lp.datasets.two_class_probability(X_test)

    tables["methods"] = pd.DataFrame(
        {
            "method": name,
            "auc": roc_auc_score(y_test, scores),
            "true": len(set(kept) & set(named)),
            "irrelevant": len(set(kept) - set(named)),
        }
        for name, (kept, scores) in methods.items()
    )
    tables["curves"] = pd.DataFrame(
        {
            name: np.interp(FALSE_POSITIVE_RATES, *roc_curve(y_test, scores)[:2])
            for name, (_, scores) in methods.items()
        }
    ).assign(rate=FALSE_POSITIVE_RATES)
    return {name: table.assign(seed=seed) for name, table in tables.items()}


def draw_desirability(folder: Path) -> None:
    of_auc, of_size = LargerIsBetter(0.5, 1), SmallerIsBetter(1, 215)
    aucs, sizes = np.linspace(0.4, 1, 121), np.arange(1, 231)
    figure, (left, middle, right) = panels(3, size=(3.7, 3.2))
    left.plot(aucs, of_auc(aucs))
    left.set(xlabel="AUC", ylabel="Desirability")
    middle.plot(sizes, of_size(sizes))
    middle.set(xlabel="Subset size")
    right.clabel(
        right.contour(
            sizes, aucs, Overall(of_auc, of_size)(aucs[:, None], sizes), [0.3, 0.5, 0.7, 0.9]
        )
    )
    right.set(xlabel="Subset size", ylabel="AUC", title="Overall")
    save_figure(figure, folder / "selection_desirability.png")


def draw_profiles(profiles: pd.DataFrame, folder: Path) -> None:
    figure, axes = panels(3, 2, size=(4, 3.1), sharex=True, sharey=True)
    for ax, (name, rows) in zip(axes.flat, profiles.groupby("method", sort=False), strict=True):
        lines = [
            ax.plot(rows["gen"], rows[k], label=k)[0]
            for k in ("resampled", "evaluation", "large sample")
        ]
        twin = ax.twinx()
        lines += twin.plot(
            rows["gen"], rows["size"], ":", color="0.3", label="subset size (right axis)"
        )
        twin.set_ylim(0, 125)
        ax.set_title(name, fontsize=10)
    figure.supxlabel("Generation")
    figure.supylabel("AUC of the best subset")
    figure.legend(handles=lines, loc="outside upper center", ncols=4, frameon=False)
    save_figure(figure, folder / "selection_profiles.png")


def draw(tables: dict[str, pd.DataFrame], folder: Path) -> None:
    draw_desirability(folder)
    draw_profiles(tables["profiles"], folder)
    by_method = tables["methods"].drop(columns="seed").groupby("method", sort=False)
    summary = by_method.mean().assign(auc_sd=by_method["auc"].std())
    show(f"Means over {tables['methods']['seed'].nunique()} seeds", summary)

    curves = tables["curves"].drop(columns="seed").groupby("rate").mean()
    figure, ax = panels(size=(8.6, 4.6))
    colors = {"--": iter(range(10)), "-": iter(range(10))}
    for name in summary["auc"].sort_values(ascending=False).index:
        style = "--" if name.startswith("GA") else "-"
        index = next(colors[style])
        ax.plot(
            curves[name], style, color=f"C{index}", label=f"{name} ({summary['auc'][name]:.3f})"
        )
    ax.set(xlabel="1 - specificity", ylabel="Sensitivity, mean over seeds")
    figure.legend(loc="outside right center", frameon=False)
    save_figure(figure, folder / "selection_roc.png")

    if not tables["fda"].empty:
        figure, ax = panels()
        for degree, aucs in tables["fda"].pivot_table("auc", "terms", "degree").items():
            ax.plot(aucs, "o-", ms=4, label=f"Degree {degree}")
        ax.set(
            xlabel="Terms kept",
            ylabel="Cross-validated AUC, mean over seeds",
            title="FDA with MARS",
        )
        ax.legend(frameon=False)
        save_figure(figure, folder / "selection_fda.png")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--generations", type=int, default=500)
    parser.add_argument("--tiny", action="store_true", help="few rows, columns and folds; no FDA")
    arguments = parser.parse_args()
    paths = {name: arguments.results / f"selection_{name}.csv" for name in TABLES}
    if not arguments.redraw:
        with_fda = not arguments.tiny and has_r_packages("earth", "mda")
        if not with_fda:
            print("FDA is left out. It needs R: apt-get install r-cran-earth r-cran-mda")
        jobs = (
            delayed(one_seed)(seed, arguments.generations, with_fda, arguments.tiny)
            for seed in range(arguments.seeds)
        )
        found = list(
            tqdm(
                Parallel(min(arguments.seeds, cpu_count()), return_as="generator")(jobs),
                total=arguments.seeds,
                unit="seed",
            )
        )
        for name, path in paths.items():
            save_table(
                pd.concat(
                    [tables[name] for tables in found if len(tables[name])] or [found[0][name]]
                ),
                path,
            )
    draw({name: pd.read_csv(path) for name, path in paths.items()}, arguments.figures)


if __name__ == "__main__":
    main()
