"""Other tools, behind one interface: standardised arrays in, test scores out.

Scores are a regression's predictions, one score a row for two classes, or a column for each class.
"""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC


class Outcome(NamedTuple):
    """One fitted model. `budget` is the most terms that it was allowed, if that was limited."""

    scores: np.ndarray
    seconds: float
    terms: float = np.nan
    budget: float = np.nan
    held_out: float = np.nan


def encoded(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Apply dummy columns, a median fill and standardisation, all learnt on the training rows."""
    train = pd.get_dummies(train).astype(float)
    test = pd.get_dummies(test).reindex(columns=train.columns, fill_value=0).astype(float)
    train, test = train.fillna(train.median()), test.fillna(train.median())
    mean, spread = train.mean(), train.std().replace(0, 1)
    return ((train - mean) / spread).to_numpy(), ((test - mean) / spread).to_numpy()


def has_r_packages(*packages: str) -> bool:
    program = ";".join(f"library({package})" for package in packages)
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(["Rscript", "-e", program], capture_output=True).returncode
    )


def run_r(script: str, inputs: dict[str, pd.DataFrame], outputs: list[str]) -> list[pd.DataFrame]:
    """Run an R script of this folder on CSV files in a scratch folder, and read what it writes."""
    with tempfile.TemporaryDirectory() as folder:
        for name, table in inputs.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
        subprocess.run(["Rscript", Path(__file__).with_name(script)], cwd=folder, check=True)
        return [pd.read_csv(Path(folder, f"{name}.csv")) for name in outputs]


def _timed(model, X, y) -> float:
    started = time.process_time()
    model.fit(X, y)
    return time.process_time() - started


def scores_of(model, X, task: str) -> np.ndarray:
    """Ask a fitted model for what the task's measure needs."""
    method = {"binary": "decision_function", "multiclass": "predict_proba"}.get(task, "predict")
    return getattr(model, method)(X)


def _estimator(make: Callable[[str, int], object]) -> Callable[..., list[Outcome]]:
    def peer(X, y, X_test, seed, task="binary"):
        model = make(task, seed)
        seconds = _timed(model, X, y)
        return [Outcome(scores_of(model, X_test, task), seconds)]

    return peer


def _linear(task, seed):
    return LinearRegression() if task == "regression" else LogisticRegression(max_iter=1000)


def _boosting(task, seed):
    kind = HistGradientBoostingRegressor if task == "regression" else HistGradientBoostingClassifier
    return kind(
        learning_rate=0.05, max_leaf_nodes=15, max_iter=2000, early_stopping=True, random_state=seed
    )


def _ebm(task, seed):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if task == "regression" else ExplainableBoostingClassifier
    return kind(outer_bags=2, n_jobs=1, random_state=seed)


def _svm(task, seed):
    return GridSearchCV(SVC(), {"C": [1, 10, 100]}, scoring="roc_auc", cv=3)


def operon(X, y, X_test, seed, task="binary") -> list[Outcome]:
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,mul,constant,variable",
        population_size=200,
        generations=50,
        optimizer_iterations=5,
        n_threads=1,
        random_state=seed,
    )
    seconds = _timed(model, np.asfortranarray(X), y.astype(float))
    return [Outcome(np.nan_to_num(model.predict(np.asfortranarray(X_test)).ravel()), seconds)]


def _earth(X, y, X_test, seed, task="binary", budgets=(3, 5, 10, 20)) -> list[Outcome]:
    inputs = {
        "train": pd.DataFrame(X).assign(y=y),
        "test": pd.DataFrame(X_test),
        "task": pd.DataFrame({"task": [task]}),
        "budgets": pd.DataFrame({"budget": budgets}),
    }
    fits, scores = run_r("earth.R", inputs, ["fits", "scores"])
    return [
        Outcome(columns.squeeze(), fit.seconds, fit.terms, fit.budget)
        for columns, fit in zip(
            np.hsplit(scores.to_numpy(), len(fits)), fits.itertuples(), strict=True
        )
    ]


PEERS = {
    "linear": _estimator(_linear),
    "boosting": _estimator(_boosting),
    "svm": _estimator(_svm),
    "ebm": _estimator(_ebm),
    "operon": operon,
    "earth": _earth,
}


def how_to_install(peer: str) -> str | None:
    """Say how to get a peer that is not installed."""
    if peer == "ebm" and not find_spec("interpret"):
        return "pip install interpret-core"
    if peer == "operon" and not find_spec("pyoperon"):
        return "pip install pyoperon"
    if peer == "earth" and not has_r_packages("earth"):
        return "apt-get install r-cran-earth"
    return None


def installed(models: list[str]) -> list[str]:
    """Keep the models that can run, and say how to get each of the others."""
    absent = {model: hint for model in models if (hint := how_to_install(model))}
    for model, hint in absent.items():
        print(f"{model} is not installed, and is left out: {hint}")
    return [model for model in models if model not in absent]
