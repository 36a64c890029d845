"""Judging a finished model on other rows."""

from __future__ import annotations

import html
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..model import Model
from ..tables import as_frame, essence, find_column, numbers_in, read_text
from ..tasks import LogisticPolynomial
from ._measures import Measures
from ._rows import Rows, one_for_each_row
from ._sample import Sample
from ._shift import shift_notes, shift_table
from ._tasks import measures_for
from ._wording import estimate_text

_MAX_LEVELS = 100
_ESTIMATE = ["value", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """How a finished model did on other rows.

    Attributes
    ----------
    metrics : DataFrame
        The ``value`` of each measure, and the ``lower`` and ``upper`` ends of its interval.
    by : DataFrame or None
        The same for each level and measure, with the level's ``rows`` and its ``caution``:
        ``"small"``, ``"one class"``, ``"one value"`` or nothing.
    shift : DataFrame
        For each column of the model, the shares of cells that are ``missing``, ``clipped`` or of
        an ``unseen`` level.
    cautions, notes : list of str
        What casts doubt on the figures or on the model, and how the figures were made.
    """

    metrics: pd.DataFrame
    by: pd.DataFrame | None
    shift: pd.DataFrame
    cautions: list[str]
    notes: list[str]
    model: Model
    name: str
    sample: Sample

    def summary(self) -> str:
        """Describe the whole result as text."""
        parts = [f"On {self.name}: {self._measures.counts(self.sample)}."]
        for title, table in self.tables().items():
            parts.append(f"{title}\n{table.to_string(line_width=100)}")
        remarks = [*self.cautions, *self.notes]
        notes = (textwrap.fill(f"- {remark}", 100, subsequent_indent="  ") for remark in remarks)
        return "\n\n".join(filter(None, [*parts, "\n".join(notes)]))

    def tables(self, between: str = " ") -> dict[str, pd.DataFrame]:
        """Write the tables for reading, by title. `between` goes before a level's interval."""
        figures, titles = self.metrics.apply(estimate_text, axis=1), self._measures.titles
        heading = f"value ({100 * self.sample.confidence:g}% interval)"
        tables = {"Performance": figures[list(titles)].rename(titles).to_frame(heading)}
        tables |= self._measures.details(self.sample, figures)
        if self.by is not None:
            figures = self.by[_ESTIMATE].apply(estimate_text, axis=1, between=between)
            levels = self.by[["rows", "caution"]].groupby(level=0, sort=False).first()
            wide = figures.unstack()[list(titles)].rename(columns=titles)
            tables[f"By {self.by.index.names[0]}"] = levels.join(wide)
        if len(self.shift):
            shares = self.shift.map("{:.1%}".format, na_action="ignore").astype(object).fillna("-")
            tables["Cells that the model clipped, filled or did not know"] = shares.rename(
                columns=lambda name: name.replace("_", " ")
            )
        return {title: table.rename_axis(None) for title, table in tables.items()}

    @property
    def _measures(self) -> Measures:
        return measures_for(self.model.task)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(self.summary())}</pre>'


def validate(
    model: Model,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    by: Any = None,
    confidence: float = 0.95,
    groups: Any = None,
) -> Validation:
    """Judge a finished model on rows that it has not seen, such as those of a later year.

    Parameters
    ----------
    model
        A model of any task, such as an estimator's ``model_``. Nothing in it is fitted again.
    X, y
        The new rows. Those without a target are left out.
    sample_weight
        As in ``fit``: how many cases each row stands for, or with counts its exposure. Unless
        the weights are whole numbers of cases, the intervals use robust variances.
    by
        A column of `X`, or a label for each row. Each level is also judged by itself.
    confidence
        The level of the intervals.
    groups
        A label for each row. The intervals allow for the likeness of rows with one label, such
        as the visits of one patient.

    Returns
    -------
    Validation
        With ``summary()``, and the tables ``metrics``, ``by`` and ``shift``.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> search = lp.LogisticPolynomialClassifier(max_terms=3, generations=2, random_state=0)
    >>> found = lp.validate(search.fit(X[:200], y[:200]).model_, X[200:], y[200:])
    >>> value, lower, upper = found.metrics.loc["auc"]
    >>> 0.5 < lower < value < upper
    True
    """
    if not isinstance(model, Model):
        raise TypeError(
            f"validate takes a model, such as an estimator's model_, not a {type(model).__name__}."
        )
    if isinstance(by, str):
        frame = as_frame(X)
        by = frame[find_column(by, list(frame.columns))]
    return validate_rows(model, Rows.read(model.task, X, y, sample_weight, groups), by, confidence)


def validate_rows(
    model: Model, rows: Rows, by: Any = None, confidence: float = 0.95, training: Rows | None = None
) -> Validation:
    """Validate a model, and set the shares of any `training` rows beside those of the new rows."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    rows.check_variety()
    measures = measures_for(model.task)
    sample = replace(sample_of(model, rows), confidence=confidence)
    levels = None if by is None else _by_level(measures, sample, _levels(by, rows))
    metrics, shift = measures.metrics(sample), shift_table(model, rows, training)
    cautions = [*_cautions(model, rows, metrics["value"].iloc[0], training), *shift_notes(shift)]
    if measures.caution(sample):
        cautions.append(
            "There are few rows, or few of some class, so even the intervals are rough."
        )
    notes = list(_notes(model, rows, sample, levels))
    return Validation(metrics, levels, shift, cautions, notes, model, rows.name, sample)


def sample_of(model: Model, rows: Rows) -> Sample:
    """Score some rows."""
    scores = model.formula.scores(rows.X)
    return Sample.of(rows, scores, model.task.encode(model.predict(rows.X)))


def _levels(by: Any, rows: Rows) -> pd.Series:
    """Give each row that counts its level. Spellings of one level are merged, as in a model."""
    cells = read_text(one_for_each_row(by, len(rows.y), "by")[rows.counted])
    first = {essence(text): text for text in reversed(cells.categories)}
    name = getattr(by, "name", None) or "level"
    if len(first) > _MAX_LEVELS:
        raise ValueError(
            f"There are {len(first):,} levels of {name!r} to judge by, and the limit is "
            f"{_MAX_LEVELS}. Sort the values into a few bands first."
        )
    spelt = [*(first[essence(text)] for text in cells.categories), "(missing)"]
    order = np.lexsort([cells.categories.map(essence), numbers_in(cells)])
    ordered = dict.fromkeys(spelt[index] for index in [*order, -1])
    return pd.Series(pd.Categorical(np.array(spelt)[cells.codes], list(ordered)), name=name)


def _by_level(measures: Measures, sample: Sample, levels: pd.Series) -> pd.DataFrame:
    parts = {level: sample[rows.index] for level, rows in levels.groupby(levels, observed=True)}
    tables = {
        level: measures.metrics(part).assign(rows=part.cases(), caution=measures.caution(part))
        for level, part in parts.items()
    }
    return pd.concat(tables, names=[levels.name])


def _cautions(model: Model, rows: Rows, measure: float, training: Rows | None) -> Iterator[str]:
    """Tell when the rows are not as new as they should be."""
    if math.isclose(measure, model.performance()) and measure < 0.999 and model.n_terms:
        yield "These seem to be the training rows, which flatter the model."
    if training and training.groups is not None and rows.groups is not None:
        shared = set(rows.groups[rows.counted]).intersection(training.groups[training.counted])
        if shared:
            yield f"Groups that also have training rows, which flatters the model: {len(shared):,}."


def _notes(model: Model, rows: Rows, sample: Sample, levels: pd.DataFrame | None) -> Iterator[str]:
    if isinstance(model, LogisticPolynomial):
        yield f"The event is {model.event}, and the model's threshold is {model.threshold:.4g}."
    if unknown := np.isnan(rows.y).sum():
        yield f"Rows without a target were left out: {unknown:,} of {len(rows.y):,}."
    if levels is not None and levels["caution"].any():
        yield (
            "A level with a caution has too few rows, or too few of some class, to be judged "
            "by itself. The overall figures pool all rows, and are no average of the levels."
        )
    if rows.groups is not None:
        yield f"The intervals take {len(set(rows.groups[rows.counted])):,} groups as independent."
    elif model.task.weight_is_exposure:
        if (rows.weights != 1).any():
            yield "The target is a rate, and each row is weighted by its exposure."
    elif sample.units is not None:
        yield "The weights are not whole numbers, so the intervals take them as sampling weights."
    elif (sample.weights != 1).any():
        yield "The counts and intervals take a weight as that many copies of its row."
