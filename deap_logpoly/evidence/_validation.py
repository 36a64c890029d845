"""Judging a finished model on other rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..model import (
    Model,
    check_confidence,
    estimate_text,
    messages,
    number_text,
    record_of,
)
from ..tables import as_frame, find_column, normalised, numbers_in, read_text
from ..tasks import LogisticPolynomial
from ..training import Rows, one_for_each_row
from ._comparison import BaselineResult
from ._measures import Measures, ScoredRows
from ._monitoring import Monitoring, input_findings, monitor
from ._tasks import measures_for

_MAX_LEVELS = 100


def rows_by_level(by: Any, rows: Rows) -> tuple[str, dict[str, np.ndarray]]:
    """Name the breakdown, and give each level the positions of its rows among those that count.

    With several columns, each is split by itself, and its levels are named as in ``grade = A``.
    """
    columns, positions = _columns(by, rows), {}
    for name, labels in columns.items():
        levels = _levels(name, labels, rows)
        for level, members in levels.groupby(levels, observed=True):
            positions[f"{name} = {level}" if len(columns) > 1 else level] = members.index.to_numpy()
    return " and ".join(columns), positions


def _columns(by: Any, rows: Rows) -> dict[str, Any]:
    """Read `by` as a table, the names of columns, or a label for each row."""
    if isinstance(by, str):
        by = [by]
    elif len(getattr(by, "columns", ())) > 0:
        return dict(as_frame(by).items())
    is_names = isinstance(by, list | tuple) and all(isinstance(name, str) for name in by)
    if is_names and 0 < len(by) < len(rows.y):
        frame = as_frame(rows.X)
        found = [find_column(name, list(frame.columns)) for name in by]
        return {name: frame[name] for name in found}
    return {str(getattr(by, "name", None) or "level"): by}


def _levels(name: str, labels: Any, rows: Rows) -> pd.Series:
    """Give each row that counts its level. Spellings of one level are merged, as in a model."""
    cells = read_text(one_for_each_row(labels, len(rows.y), "by")[rows.counted])
    first = {normalised(text): text for text in reversed(cells.categories)}
    if len(first) > _MAX_LEVELS:
        raise ValueError(
            f"There are {len(first):,} levels of {name!r} to judge by, and the limit is "
            f"{_MAX_LEVELS}. Sort the values into a few bands first."
        )
    spelt = [*(first[normalised(text)] for text in cells.categories), "(missing)"]
    order = np.lexsort([cells.categories.map(normalised), numbers_in(cells)])
    ordered = dict.fromkeys(spelt[index] for index in [*order, -1])
    return pd.Series(pd.Categorical(np.array(spelt)[cells.codes], list(ordered)))


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Monitoring):
    """How a finished model did on other rows.

    Attributes
    ----------
    metrics : DataFrame
        The ``value`` of each measure, and the ``lower`` and ``upper`` ends of its interval.
    counts : DataFrame
        For ``all`` rows and for each level: the ``rows``, what was ``observed`` and ``expected``,
        and for classes the confusion counts.
    by : DataFrame or None
        The `metrics` of each level, with the level's ``rows`` and its ``caution``:
        ``"small"``, ``"one class"``, ``"one value"`` or nothing.
    shift, cautions, notes
        As in `Monitoring`.
    """

    metrics: pd.DataFrame
    by: pd.DataFrame | None
    counts: pd.DataFrame
    baseline: BaselineResult | None = None

    def tables(self) -> dict[str, pd.DataFrame]:
        """Write the tables for reading, by title."""
        measures = self._measures
        figures, titles = self.metrics.apply(estimate_text, axis=1), measures.titles
        heading = f"value ({100 * self.sample.confidence:g}% interval)"
        tables = measures.totals_table(self.counts)
        tables["Performance"] = figures.filter(list(titles)).rename(titles).to_frame(heading)
        tables |= measures.details(self.sample, figures)
        if self.by is not None:
            tables[f"By {self.by.index.names[0]}"] = _level_table(self.by, measures)
        named = {title: table.rename_axis(None) for title, table in tables.items()}
        return named | super().tables()

    def beside(self, baseline: Any, rows: Rows) -> Validation:
        """Return a copy that also holds how a `Baseline` does on these rows."""
        scores = baseline.scores(rows.X)
        sample = ScoredRows.of(rows, scores, baseline.task.predict(scores))
        return replace(self, baseline=BaselineResult.of(self._measures, self.sample, sample))

    @property
    def _measures(self) -> Measures:
        return measures_for(record_of(self.model).task)

    def _size_text(self) -> str:
        return self._measures.counts(self.sample)


def validate(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    by: Any = None,
    confidence: float = 0.95,
    groups: Any = None,
    weights_are: str | None = None,
) -> Any:
    """Judge a finished model on rows that it has not seen, such as those of a later year.

    Parameters
    ----------
    model
        A model of any task, such as an estimator's ``model_``. Nothing in it is fitted again.
    X, y
        The new rows. Those without a target are left out. Without any `y`, the rows are only
        compared with those of training, which serves until the outcomes arrive.
    sample_weight, weights_are
        As in an estimator. Unless the weights count independent cases, the intervals use robust
        variances.
    by
        A column of `X`, a list of columns, or a label for each row. Each level is also judged by
        itself.
    confidence
        The level of the intervals.
    groups
        A label for each row. The intervals allow for the likeness of rows with one label, such
        as the visits of one patient.

    Returns
    -------
    Validation
        With ``summary()``, and the tables ``metrics``, ``counts``, ``by`` and ``shift``. Without
        `y` it is a `Monitoring`, which has ``summary()``, ``shift`` and ``cautions``.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> search = lp.LogisticPolynomialClassifier(max_terms=3, generations=2, random_state=0)
    >>> found = lp.validate(search.fit(X[:200], y[:200]).model_, X[200:], y[200:])
    >>> value, lower, upper = found.metrics.loc["auc"]
    >>> 0.5 < lower < value < upper
    True
    """
    task = record_of(model).task
    if y is not None:
        rows = task.rows(X, y, sample_weight, groups, weights_are)
        return validate_rows(model, rows, by, confidence)
    if by is not None:
        raise ValueError("by judges each level on its outcomes, so it needs y.")
    check_confidence(confidence)
    rows = task.outcomes(X, np.zeros(len(as_frame(X))), sample_weight, groups, weights_are)
    return monitor(model, task.with_units(rows, weights_are, ()))


def validate_rows(
    model: Model, rows: Rows, by: Any = None, confidence: float = 0.95, training: Rows | None = None
) -> Validation:
    """Validate a model. With its `training` rows, groups that both share are pointed out."""
    check_confidence(confidence)
    rows.check_variety()
    record = record_of(model)
    measures = measures_for(record.task)
    sample = replace(ScoredRows.scored_by(record, rows), confidence=confidence)
    metrics = measures.metrics(sample)
    breakdown, positions = ("level", {}) if by is None else rows_by_level(by, rows)
    parts = {level: sample[members] for level, members in positions.items()}
    levels = _by_level(measures, parts, breakdown) if parts else None
    shares, shifts = input_findings(record, rows, sample)
    cautions = [
        *_overlap_cautions(model, rows, metrics["value"].iloc[0], training),
        *measures.faults(sample, metrics, record.profile.sample_size),
        *(() if levels is None else measures.level_faults(levels, record.profile.sample_size)),
        *_constant_cautions(model, measures, sample),
        *shifts,
    ]
    if measures.caution(sample):
        cautions.append(
            "There are few rows, or few of some class, so even the intervals are rough."
        )
    notes, counts = list(_notes(model, rows, sample, levels)), _counts(measures, sample, parts)
    return Validation(shares, cautions, notes, model, rows.name, sample, metrics, levels, counts)


def _counts(measures: Measures, sample: ScoredRows, parts: dict[str, ScoredRows]) -> pd.DataFrame:
    names = ["all", *("all (the level)" if level == "all" else level for level in parts)]
    totals = [{"rows": part.cases()} | measures.totals(part) for part in (sample, *parts.values())]
    return pd.DataFrame(totals, names)


def _by_level(measures: Measures, parts: dict[str, ScoredRows], breakdown: str) -> pd.DataFrame:
    """Measure each level. A slope from a few rows would be noise, so a small level gets none."""
    tables = {}
    for level, part in parts.items():
        table, caution = measures.metrics(part), measures.caution(part)
        if caution:
            table[table.index.str.startswith("calibration_slope")] = np.nan
        tables[level] = table.assign(rows=part.cases(), caution=caution)
    return pd.concat(tables, names=[breakdown])


def _constant_cautions(model: Model, measures: Measures, sample: ScoredRows) -> Iterator[str]:
    own, constant = np.average(measures.losses(sample), axis=1, weights=sample.weights)
    if model.n_terms and own >= constant:
        yield (
            f"A constant would do as well: the model's {measures.loss_title} is {own:.4g}, against "
            f"{constant:.4g} for giving every row the mean of these rows."
        )


def _overlap_cautions(
    model: Model, rows: Rows, measure: float, training: Rows | None
) -> Iterator[str]:
    """Tell when the rows are not as new as they should be."""
    if math.isclose(measure, model.performance()) and measure < 0.999 and model.n_terms:
        yield "These seem to be the training rows, so the figures are optimistic."
    if training and training.groups is not None and rows.groups is not None:
        shared = set(rows.groups[rows.counted]).intersection(training.groups[training.counted])
        if shared:
            yield f"Groups that also have training rows, and so favour the model: {len(shared):,}."


def _notes(
    model: Model, rows: Rows, sample: ScoredRows, levels: pd.DataFrame | None
) -> Iterator[str]:
    if isinstance(model, LogisticPolynomial):
        yield f"The event is {model.event}, and the model's threshold is {model.threshold:.4g}."
        if not sample.predicted.any():
            yield "No row reaches that threshold. To flag rows, set one for a goal."
    yield from messages(record_of(model), "lack")
    if unknown := np.isnan(rows.y).sum():
        yield f"Rows without a target were left out: {unknown:,} of {len(rows.y):,}."
    if levels is not None and levels["caution"].any():
        yield (
            "A level with a caution has too few rows, or too few of some class, to be judged "
            "by itself, and gets no calibration slope."
        )
    if rows.groups is not None:
        yield f"The intervals take {len(set(rows.groups[rows.counted])):,} groups as independent."
    yield from rows.design_notices()


def _level_table(by: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    """Give each level a line. The task's own measure and the slope come with their intervals."""
    table = pd.DataFrame()
    measure = measures.task.measure
    for name, heading in {measure: measure.upper(), **measures.by_level}.items():
        if name not in by.index.get_level_values(1):
            continue
        estimates = by.xs(name, level=1)[["value", "lower", "upper"]]
        if name in (measure, "calibration_slope"):
            # Without an interval, such as an AUC of 1 from one event, the figure would mislead.
            estimates = estimates.mask(estimates["lower"].isna(), axis="index")
            table[heading] = estimates.apply(estimate_text, axis=1)
        else:
            table[heading] = estimates["value"].map(number_text)
    own = by.xs(measure, level=1)
    return table.join(own["caution"]) if own["caution"].any() else table
