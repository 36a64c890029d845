"""Cross-validation of the whole search, beside plain logistic regression."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from ..estimators import LogisticPolynomialClassifier, settings_of, weights_of
from ..glm import Binomial, single_threaded
from ..roc import ROCCurve, check_goal
from ..running import RandomState, draw_seed, make_folds
from ..search import Settings, training_set
from ..tables import as_frame
from ..tasks import Binary
from ..variables import Level, check_lengths, read_classes, variable_values

_BASELINE_CELLS = 20_000_000
"""On a larger table, logistic regression is fitted to a sample of the rows."""


@dataclass(frozen=True, eq=False)
class Validation:
    """How the search did on rows that it had not seen.

    Attributes
    ----------
    folds : DataFrame
        For each ``model`` (``polynomial`` or ``logistic``) and ``fold``: ``auc``, ``brier``,
        ``calibration_slope`` (1 is ideal; less means overconfident), ``terms``, and the
        ``sensitivity`` and ``specificity`` at a threshold set on the fold's training rows.
    predictions : DataFrame
        For each held-out ``row``: its ``fold``, ``event`` (0 or 1), and both models' probabilities.
    recurrence : Series
        The share of folds whose chosen model has each term.
    """

    folds: pd.DataFrame
    predictions: pd.DataFrame
    recurrence: pd.Series

    def summary(self) -> pd.DataFrame:
        """Average over the folds, and give the standard deviation of the AUC."""
        by_model = self.folds.drop(columns="fold").groupby("model", sort=False)
        table = by_model.mean()
        table.insert(1, "auc_sd", by_model["auc"].std())
        return table

    def __repr__(self) -> str:
        return self.summary().round(3).to_string()

    def _repr_html_(self) -> str:
        return self.summary().round(3).to_html()


def cross_validate_search(
    classifier: LogisticPolynomialClassifier,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    threshold: Mapping[str, Any] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> Validation:
    """Repeat the preprocessing, the search and the choice of a model in each fold.

    Cross-validating only the coefficients of a chosen formula would flatter it.

    Parameters
    ----------
    cv
        A number of shuffled, stratified folds, or a scikit-learn splitter.
    groups
        A label for each row. Rows with one label, such as copies of a case, share a fold.
    threshold
        A goal for `ROCCurve.threshold_for`, such as ``{"sensitivity": 0.9}``. By default the
        threshold is a probability of one half.
    random_state
        Seeds the folds. The search uses the classifier's own.
    n_jobs
        Folds that run at once, through joblib.
    """
    if threshold:
        check_goal(**threshold)
    frame, events = as_frame(X), read_classes(y, classifier.positive).encode(y)
    check_lengths(len(frame), events)
    known, labels = np.flatnonzero(~np.isnan(events)), np.asarray(y, dtype=object).ravel()
    groups = None if groups is None else np.asarray(groups)[known]
    splits = make_folds(cv, events[known], draw_seed(random_state), groups)
    search = clone(classifier).set_params(checkpoint=None, progress=False, n_jobs=None)
    tasks = (
        delayed(_fold)(search, frame, labels, events, known[train], known[test], threshold)
        for train, test in splits
    )
    running = Parallel(n_jobs, return_as="generator")(tasks)
    bar = tqdm(running, total=len(splits), unit="fold", leave=False, disable=not progress)
    scores, predictions, terms = zip(*bar, strict=True)
    counts = Counter(term for chosen in terms for term in chosen)
    return Validation(
        pd.DataFrame([{"fold": fold} | row for fold, rows in enumerate(scores) for row in rows]),
        pd.concat(rows.assign(fold=fold) for fold, rows in enumerate(predictions)).sort_index(),
        pd.Series(dict(counts.most_common()), name="recurrence") / len(splits),
    )


def _fold(
    search: LogisticPolynomialClassifier,
    frame: pd.DataFrame,
    labels: np.ndarray,
    events: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    threshold: Mapping[str, Any] | None,
) -> tuple[list[dict[str, Any]], pd.DataFrame, list[str]]:
    fitted = clone(search).fit(frame.iloc[train], labels[train].tolist())
    if fitted.stop_reason_ == "interrupted":
        raise KeyboardInterrupt
    model, weights = fitted.model_, weights_of(search, labels[train].tolist())
    models = {
        "polynomial": (model.decision_function(frame), model.n_terms),
        "logistic": _logistic_regression(frame, events, train, weights, settings_of(search)),
    }
    scores = []
    for name, (logits, terms) in models.items():
        cutoff = 0.0
        if threshold:
            cutoff = ROCCurve.from_scores(events[train], logits[train]).threshold_for(**threshold)
        scores.append(
            {"model": name, **_measures(events[test], logits[test], cutoff), "terms": terms}
        )
    columns = {name: expit(logits[test]) for name, (logits, _) in models.items()}
    predictions = pd.DataFrame(
        {"event": events[test].astype(int)} | columns, pd.Index(test, name="row")
    )
    return scores, predictions, model.terms


def _logistic_regression(
    frame: pd.DataFrame, events: np.ndarray, train: np.ndarray, weights: Any, settings: Settings
) -> tuple[np.ndarray, int]:
    """Fit all usable inputs, filled but not transformed, and return every row's logit."""
    plain = Settings(
        center=False, clip=False, log=False, forbidden_inputs=settings.forbidden_inputs
    )
    data = training_set(frame.iloc[train], events[train], Binary(None, (0, 1)), weights, plain)
    used = [index for index in range(len(data.variables)) if index not in data.inert]
    variables, step = [data.variables[index] for index in used], _BASELINE_CELLS // len(used)
    rows = data.sample(step)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    with single_threaded():
        pipeline.fit(
            data.values(used)[:, rows].T,
            data.outcomes.y[rows],
            logisticregression__sample_weight=data.outcomes.weights[rows],
        )
        logits = [
            pipeline.decision_function(variable_values(variables, frame.iloc[i : i + step]).T)
            for i in range(0, len(frame), step)
        ]
    # One level of each text column follows from the others, and is not counted.
    levels = Counter(variable.column for variable in variables if isinstance(variable, Level))
    return np.concatenate(logits), len(used) - sum(count > 1 for count in levels.values())


def _measures(events: np.ndarray, logits: np.ndarray, cutoff: float) -> dict[str, float]:
    design = np.array([np.ones(len(logits)), logits.clip(-30, 30)])
    recalibrated = Binomial(events, np.ones(len(events))).fit(design, np.array([0, 1e-3]))
    return {
        "auc": ROCCurve.from_scores(events, logits).auc,
        "brier": float(np.mean((expit(logits) - events) ** 2)),
        "calibration_slope": float(recalibrated.coefficients[1]),
        "sensitivity": float(np.mean(logits[events == 1] >= cutoff)),
        "specificity": float(np.mean(logits[events == 0] < cutoff)),
    }
