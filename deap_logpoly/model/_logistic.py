"""The fitted classifier that users hold."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..glm import Binomial, TermColumns
from ..roc import ROCCurve
from ..storage import Format, PathLike, write_atomically
from ..tables import fold, read_text
from ..variables import Label, Variable, check_lengths, check_weights
from . import _latex, _python, _sql, _summary, _sympy, _text
from ._estimation import estimate_formula, estimate_statistics
from ._record import Record

_FORMAT = Format("model", version=1, schema=list[Record], max_megabytes=64)
"""One format serves a model and a front: a list of one record, or of several."""

DEFAULT_CUTOFF = 0.0, "the default"


class LogisticPolynomial:
    """A logistic function of a polynomial (eq. 2), with its preprocessing and threshold.

    Models come from a search or from `load`, and never change. They take raw rows: a DataFrame
    with at least the `columns` in use, or an array with all of the training columns.
    """

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def n_terms(self) -> int:
        """The number of terms, without the intercept."""
        return len(self._record.formula.terms)

    @property
    def degree(self) -> int:
        """The highest degree of a term."""
        return max(map(len, self._record.formula.terms), default=0)

    @property
    def size(self) -> int:
        """The size that the search measured: terms, nodes or summed degree."""
        return self._record.size

    @property
    def terms(self) -> list[str]:
        """The terms, as the formula prints them."""
        return _text.term_names(self._record.formula)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that prediction needs."""
        return self._record.formula.columns

    @property
    def variables(self) -> tuple[Variable, ...]:
        """What was learnt about those columns: fills, transforms and levels."""
        return self._record.formula.variables

    @property
    def classes(self) -> tuple[Label, Label]:
        """The other class and the event, in the order of `predict_proba`'s columns."""
        return self._record.classes.other, self._record.classes.event

    @property
    def event(self) -> str:
        """The event in words, such as ``Status = bad``."""
        return _text.event_text(self._record)

    @property
    def threshold(self) -> float:
        """The probability from which `predict` gives the event."""
        return float(expit(self._record.cutoff))

    @property
    def training_auc(self) -> float:
        """The AUC on the rows that gave the coefficients, which flatters the model."""
        return self._record.statistics.auc

    @property
    def criterion(self) -> float:
        """The penalised deviance that `choose_model` minimises within a front."""
        return self._record.criterion

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out of the training table, or was missing in it."""
        return self._record.notices

    def decision_function(self, X: Any) -> np.ndarray:
        """Return the log-odds of the event."""
        return self._record.formula.evaluate(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of the other class and of the event, with shape (rows, 2)."""
        logits = self.decision_function(X)
        return np.column_stack([expit(-logits), expit(logits)])

    def predict(self, X: Any) -> np.ndarray:
        """Return the event's label from the `threshold` upwards, and the other label below it."""
        events = self.decision_function(X) >= self._record.cutoff
        return self._record.classes.labels()[events.astype(int)]

    def unseen_levels(self, X: Any) -> dict[str, dict[str, int]]:
        """Count, by column, the levels that training did not meet. They switch no indicator on."""
        levels = self._record.levels
        unseen = {}
        for name, column in self._record.formula.schema.select(X, levels).items():
            known, counts = set(levels[name]), read_text(column).value_counts()
            unseen[name] = {text: int(n) for text, n in counts.items() if fold(text) not in known}
        return {name: counts for name, counts in unseen.items() if counts}

    def roc(self, X: Any, y: Any, sample_weight: Any = None) -> ROCCurve:
        """Return the ROC curve of the log-odds on some rows. Rows without a class do not count."""
        logits = self.decision_function(X)
        events, weights = self._outcomes(y, sample_weight, len(logits))
        return ROCCurve.from_scores(events, logits, weights)

    def with_threshold(
        self, X: Any, y: Any, sample_weight: Any = None, **goal: Any
    ) -> LogisticPolynomial:
        """Return a copy whose threshold meets a goal on these rows.

        The goal is given as for `ROCCurve.threshold_for`, such as ``sensitivity=0.9``.
        """
        lowest_flagged = self.roc(X, y, sample_weight).threshold_for(**goal)
        logits = self.decision_function(X)
        # Halfway between two rows, rounding in a printed or exported formula moves neither.
        above = min(lowest_flagged, logits.max() + 1)
        below = logits[logits < above].max(initial=above - 1)
        wanted = ", ".join(f"{name} {value}" for name, value in goal.items() if value is not None)
        cutoff = max(float((above + below) / 2), np.nextafter(below, np.inf).item())
        return type(self)(replace(self._record, cutoff=cutoff, cutoff_reason=f"set for {wanted}"))

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> LogisticPolynomial:
        """Estimate the same terms on other rows, without a penalty.

        If the search never saw these rows, the intervals of the result are valid. Fills and
        transforms stay as they are; the threshold returns to one half.
        """
        formula = self._record.formula
        values = formula.variable_values(X)
        events, weights = self._outcomes(y, sample_weight, values.shape[1])
        used = weights > 0
        if len(np.unique(events[used])) < 2:
            raise ValueError("A refit needs both classes, but these rows hold only one class.")
        family = Binomial(events[used], weights[used])
        design = TermColumns(values[:, used], family.weights).design(formula.terms)
        if np.linalg.matrix_rank(design.matrix) <= self.n_terms:
            raise ValueError(
                "These rows cannot tell the terms apart: there are too few, or a term is constant "
                "in them or follows from the others."
            )
        penalty = np.zeros(1 + self.n_terms)
        fit = family.fit(design.matrix, penalty)
        record = replace(
            self._record,
            formula=estimate_formula(formula.schema, formula.variables, formula.terms, design, fit),
            statistics=estimate_statistics(family, design, fit, penalty, searched=False),
            cutoff=DEFAULT_CUTOFF[0],
            cutoff_reason=DEFAULT_CUTOFF[1],
        )
        return type(self)(record)

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate coefficients, standard errors, Wald intervals and odds ratios."""
        return _summary.coefficient_table(self._record, confidence)

    def summary(self, confidence: float = 0.95) -> str:
        """Describe the model in full: the scoring rule, its statistics and their caveats."""
        return _summary.summary(self._record, confidence)

    def notes(self) -> list[str]:
        """List the measures of fit, any separation, and what the intervals do not show."""
        return [_summary.fit_line(self._record), *_summary.caveats(self._record)]

    def to_text(self) -> str:
        """Write all that is needed to score a row by hand."""
        return _text.scoring_rule(self._record)

    def to_sql(self) -> str:
        """Write one standard SQL expression for the event's probability from raw columns."""
        return _sql.to_sql(self._record.formula)

    def to_python(self) -> str:
        """Write a dependency-free module with ``predict_proba(row)`` and ``predict(row)``."""
        return _python.to_python(self._record)

    def to_latex(self) -> str:
        """Write the formula as an ``aligned`` block of amsmath."""
        return _latex.to_latex(self._record)

    def to_sympy(self) -> Any:
        """Return the event's probability, with a symbol for each column and each indicator."""
        return _sympy.to_sympy(self._record.formula)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. An earlier file is replaced whole or not at all."""
        write_atomically(path, models_json([self]))

    @classmethod
    def load(cls, path: PathLike) -> LogisticPolynomial:
        """Read a model. A damaged or newer file raises `ValueError`."""
        models = load_models(path)
        if len(models) > 1:
            raise ValueError(f"{path} holds a front of {len(models)} models, not one model.")
        return models[0]

    def _outcomes(self, y: Any, sample_weight: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
        events = self._record.classes.encode(y)
        check_lengths(rows, events)
        return np.nan_to_num(events), check_weights(sample_weight, rows) * ~np.isnan(events)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LogisticPolynomial) and self._record == other._record

    def __hash__(self) -> int:
        return hash(self._record.formula)

    def __str__(self) -> str:
        return _text.formula_text(f"logit P({self.event})", self._record.formula)

    def __repr__(self) -> str:
        return f"<LogisticPolynomial: {self.n_terms} terms, training AUC {self.training_auc:.4f}>"

    def _repr_html_(self) -> str:
        table = self.coefficient_table().to_html(float_format="{:.5g}".format, na_rep="")
        items = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes())
        # The classes keep MathJax from reading dollar signs in users' names.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<pre>{html.escape(self.to_text())}</pre>{table}<ul>{items}</ul></div>"
        )


def models_json(models: Sequence[LogisticPolynomial]) -> str:
    """Return the text of a model file."""
    return _FORMAT.dumps([model._record for model in models], indent=1)


def load_models(path: PathLike) -> list[LogisticPolynomial]:
    """Read a file that holds one model or a front."""
    records = _FORMAT.load(path)
    if not records:
        raise ValueError(f"{path} is damaged: it holds no model.")
    return [LogisticPolynomial(record) for record in records]
