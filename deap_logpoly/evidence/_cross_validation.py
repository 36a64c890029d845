"""Cross-validation of the whole search, beside a penalised linear model."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler
from tqdm import tqdm

from ..estimators import LeakWarning, SearchEstimator
from ..expression import IsLevel
from ..factors import factor_values
from ..folds import PARTS, Split, held_out_flags, splits_of
from ..glm import Family, Ridge, single_threaded, tune_ridge
from ..model import record_of
from ..roc import ROCCurve, check_goal
from ..running import RandomState, draw_seed, run_jobs
from ..search import Settings, training_set
from ..tables import as_frame
from ..terminals import TerminalValues
from ..training import Rows
from ._comparison import CrossValidation
from ._measures import Measures, ScoredRows
from ._tasks import measures_for

_MOST_CELLS = 20_000_000
"""On a larger table, the baseline is fitted to a sample of the rows."""
_PENALTIES = np.logspace(1, -6, 15)
"""The ridge's strength for each unit of weight, from the strongest."""
_FREE_INTERCEPT = np.zeros(1)
_ENOUGH_HELD_OUT_ROWS = 2000


class Baseline:
    """A ridge on all the inputs of a search, which are filled and standardised but not transformed.

    Its penalty is tuned by cross-validation within the `rows`.
    """

    def __init__(self, search: SearchEstimator, rows: Rows) -> None:
        settings, task = search.merged_settings(), search.read_task(rows.decoded)
        self.task = task
        kept = ("forbidden_inputs", "special_values", "missing_marks")
        meanings = {name: getattr(settings, name) for name in kept}
        plain = Settings(center=False, clip=False, log=False, bends=False, **meanings)
        if (class_weights := search.class_weights(rows)) is not None:
            rows = replace(
                rows, weights=rows.weights * class_weights[np.nan_to_num(rows.y).astype(int)]
            )
        data = training_set(rows, task, plain)
        used = data.offered
        self._schema, self._factors = data.schema, [data.terminals[index] for index in used]
        self._rows_at_once = _MOST_CELLS // len(used)
        taken = data.sample(self._rows_at_once)
        values, outcomes = TerminalValues(data, taken), data.reweighted(taken)
        inputs = np.array([values[index] for index in used])
        self._scaler = StandardScaler().fit(inputs.T, sample_weight=outcomes.weights)
        design, family = self._design(inputs), task.family(outcomes)
        total = float(outcomes.weights.sum())
        if task.variance_power:  # Then neither the penalty nor the tolerance depends on the unit.
            curvature = math.exp(family.intercept) ** (2 - task.variance_power)
            family = replace(family, weights=family.weights / curvature)
        with single_threaded():
            held_out = _held_out_parts(outcomes, data.units(taken))
            self.penalty = _tuned_penalty(family, design, held_out, outcomes.weights)
            self._coefficients = family.model_scores(
                Ridge(family, design, _FREE_INTERCEPT, total).fit(self.penalty)
            )

    @property
    def n_terms(self) -> int:
        """The number of inputs. One level of a text column follows from the others."""
        levels = Counter(
            v.column for v in self._factors if isinstance(v.cell, IsLevel) and not v.cell.is_ordered
        )
        return len(self._factors) - sum(count > 1 for count in levels.values())

    def scores(self, X: pd.DataFrame) -> np.ndarray:
        """Score raw rows, as an array of shape (scores, rows)."""
        X = self._schema.select(X, dict.fromkeys(v.column for v in self._factors))
        step = self._rows_at_once
        parts = (factor_values(self._factors, X[i : i + step]) for i in range(0, len(X), step))
        with single_threaded():
            return np.hstack([self._coefficients @ self._design(part) for part in parts])

    def _design(self, inputs: np.ndarray) -> np.ndarray:
        standardised = (inputs - self._scaler.mean_[:, None]) / self._scaler.scale_[:, None]
        return np.vstack([np.ones(inputs.shape[1]), standardised])


def _held_out_parts(rows: Rows, units: np.ndarray) -> list[np.ndarray]:
    """Flag the rows that each fold holds out. A long table needs only some of the folds.

    One that would hold out nothing, or take a whole class away, is skipped.
    """
    flags = [held for held in held_out_flags(rows, units, PARTS, seed=0) if held.any()]
    usable = [held for held in flags if len(np.unique(rows.y[~held])) >= max(2, rows.classes)]
    return usable[: math.ceil(_ENOUGH_HELD_OUT_ROWS * PARTS / len(units))]


def _tuned_penalty(
    family: Family, design: np.ndarray, held_out: list[np.ndarray], weights: np.ndarray
) -> float:
    if not held_out:
        return float(1 / weights.sum())

    def loss(fits: list[np.ndarray]) -> float:
        pairs = zip(held_out, fits, strict=True)
        return sum(
            family[held].negative_log_likelihood(fit @ design[:, held]) for held, fit in pairs
        )

    folds = [Ridge(family[~h], design[:, ~h], _FREE_INTERCEPT, weights[~h].sum()) for h in held_out]
    return tune_ridge(folds, _PENALTIES.tolist(), loss)[0]


def cross_validate_search(
    classifier: SearchEstimator,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    sample_weight: Any = None,
    threshold: Mapping[str, Any] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> CrossValidation:
    """Repeat the preprocessing, the search and the choice of a model in each fold.

    Cross-validating only the coefficients of a chosen formula would be optimistic.

    Parameters
    ----------
    classifier
        A `LogisticPolynomialClassifier` or a `PolynomialRegressor`. It need not be fitted.
    cv
        A number of shuffled folds, stratified by the target, a scikit-learn splitter, or
        pairs of the positions of training and test rows.
    groups
        A label for each row. Rows with one label share a fold, as do copies of a row, and the rows
        of a block of time if neighbouring dates have like residuals.
    sample_weight
        Weights for the search, the baseline, the threshold and the measures.
    threshold
        For two classes, a goal for `ROCCurve.threshold_for`, such as ``{"sensitivity": 0.9}``. By
        default the threshold is a probability of one half.
    random_state
        Seeds the folds. The search uses the estimator's own.
    n_jobs
        Folds that run at once, through joblib.

    Returns
    -------
    CrossValidation
        With ``summary()``, ``difference``, ``folds``, ``predictions`` and ``recurrence``.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> search = lp.LogisticPolynomialClassifier(max_terms=3, generations=1, random_state=0)
    >>> lp.cross_validate_search(search, X, y, cv=2).summary().index.tolist()
    ['polynomial', 'logistic']
    """
    task = classifier.read_task(y)
    if threshold:
        task.check_option("event", "threshold")
        check_goal(**threshold)
    ignored = classifier.merged_settings().forbidden_inputs
    rows = task.rows(as_frame(X), y, sample_weight, groups, classifier.weights_are, ignored)
    splits, measures = splits_of(rows, cv, draw_seed(random_state)), measures_for(task)
    search = clone(classifier).set_params(checkpoint=None, progress=False, n_jobs=None)
    search.set_params(weights_are=rows.declared_weights)
    trial = _FoldJob(search, measures, rows, threshold)
    running = run_jobs(trial.run, splits, n_jobs)
    bar = tqdm(running, total=len(splits), unit="fold", leave=False, disable=not progress)
    finished = dict(iter(bar))
    folds = [finished[number] for number in range(len(splits))]

    table = pd.DataFrame(
        {"fold": number, "model": name, **figures}
        for number, fold in enumerate(folds)
        for name, figures in fold.figures.items()
    )
    tests = [test for _, test in splits]
    held_out, samples = np.concatenate(tests), {}
    columns: dict[str, np.ndarray] = {}
    for name in folds[0].samples:
        scores = np.hstack([fold.samples[name].scores for fold in folds])
        predicted = np.hstack([fold.samples[name].predicted for fold in folds])
        samples[name] = ScoredRows.of(rows[held_out], scores, predicted)
        columns |= measures.columns(name, samples[name])
    columns["fold"] = np.repeat(range(len(tests)), [len(test) for test in tests])
    if table[task.measure].isna().any():
        for name, sample in samples.items():
            table.loc[table["model"] == name, task.measure] = _pooled(
                measures, sample, columns["fold"]
            )
    return CrossValidation(
        table,
        _difference(table, measures, splits),
        pd.DataFrame(columns, pd.Index(held_out, name="row")).sort_index(),
        _recurrence([fold.terms for fold in folds]),
        _recurrence([fold.columns for fold in folds]),
        measures,
        samples,
    )


# A fold's job and result are objects of our own. Dask would sample a long list or dictionary to
# size it, and so draw from `random` while a search in another thread does.
@dataclass(frozen=True)
class _Fold:
    samples: dict[str, ScoredRows]
    figures: dict[str, dict[str, float]]
    terms: list[str]
    columns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _FoldJob:
    search: SearchEstimator
    measures: Measures
    rows: Rows
    threshold: Mapping[str, Any] | None

    def run(self, split: Split) -> _Fold:
        train, test = split
        seen, unseen, measures = self.rows[train], self.rows[test], self.measures
        # A user's subclass need not take groups, unless there are some.
        groups = {} if seen.groups is None else {"groups": seen.groups}
        with warnings.catch_warnings(action="ignore", category=LeakWarning):
            fitted = clone(self.search).fit(seen.X, seen.decoded, seen.weights, **groups)
        if fitted.stop_reason_ == "interrupted":
            raise KeyboardInterrupt
        model, baseline = fitted.model_, Baseline(fitted, seen)
        samples, figures = {}, {}
        for name, task, score, terms in (
            ("polynomial", record_of(model).task, record_of(model).formula.scores, model.n_terms),
            (measures.task.baseline, baseline.task, baseline.scores, baseline.n_terms),
        ):
            scores, cutoff = score(unseen.X), 0.0
            if self.threshold and name == "polynomial":
                decided = model.with_threshold(seen.X, seen.decoded, seen.weights, **self.threshold)
                cutoff = record_of(decided).cutoff
            elif self.threshold:
                curve = ROCCurve.from_scores(seen.y, score(seen.X)[0], seen.rescaled().weights)
                cutoff = curve.threshold_for(**self.threshold)
            samples[name] = ScoredRows.of(unseen, scores, task.predict(scores, cutoff))
            values = measures.metrics(samples[name])["value"]
            figures[name] = values[list(measures.in_folds)].to_dict() | {"terms": terms}
        return _Fold(samples, figures, model.terms, model.columns)


def _pooled(measures: Measures, sample: ScoredRows, folds: np.ndarray) -> np.ndarray:
    """Give each fold's part in the measure of all held-out rows, as a jackknife pseudo-value."""
    value, influence = measures.performance(sample)
    parts = np.bincount(folds, sample.weights * influence)
    return value + len(parts) * parts


def _difference(table: pd.DataFrame, measures: Measures, splits: list[Split]) -> pd.DataFrame:
    """Give Nadeau and Bengio's (2003) corrected interval for the paired differences.

    Folds share most of their training rows, so the plain standard error would be too small.
    """
    figures = table.set_index(["model", "fold"])[list(measures.in_folds)]
    differences = figures.loc["polynomial"] - figures.loc[measures.task.baseline]
    trained, tested = (sum(map(len, part)) for part in zip(*splits, strict=True))
    errors = differences.std() * np.sqrt(1 / len(splits) + tested / trained)
    mean, margin = differences.mean(), stdtrit(len(splits) - 1, 0.975) * errors
    return pd.DataFrame({"value": mean, "lower": mean - margin, "upper": mean + margin})


def _recurrence(choices: list[Any]) -> pd.Series:
    counts = Counter(name for chosen in choices for name in chosen)
    return pd.Series(dict(counts.most_common()), name="recurrence", dtype=float) / len(choices)
