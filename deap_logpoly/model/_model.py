"""The interface that the fitted models of all tasks share. Its neighbours do the work."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from .. import export
from ..expression import Label
from ..formula import Formula
from ..storage import PathLike, write_atomically
from ..variables import Outcomes, Variable, degree_of, read_cells
from . import _effects, _explanation, _files, _layout, _profile, _refitting, _summary
from ._intervals import Errors
from ._messages import Kind, messages
from ._record import Profile, Record
from ._resampling import Resampling
from ._task import Task


class Model(ABC):
    """A polynomial with its preprocessing and statistics.

    Models come from a search or from `load`, and never change. They take raw rows: a DataFrame
    with at least the `columns` in use, or an array with all of the training columns.
    The API reference says which members are for the package's own use.
    """

    _task_type: ClassVar[type[Task]]

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def task(self) -> Task:
        """What the model predicts."""
        return self._record.task

    @property
    def formula(self) -> Formula:
        """The terms and coefficients."""
        return self._record.formula

    @property
    def exposure(self) -> str | None:
        """The column of ``fit --exposure``, if the model predicts a rate for each unit of it."""
        return self._record.exposure

    @property
    def resampling(self) -> Resampling | None:
        """What held-out rows said about the search that found this model, if it had folds."""
        return self._record.resampling

    @property
    def profile(self) -> Profile | None:
        """Aggregates of the training rows, if stored."""
        return self._record.profile

    @property
    def cutoff(self) -> float:
        """The log-odds from which a row is an event."""
        return self._record.cutoff

    @property
    def errors(self) -> Errors | None:
        """What a regression's intervals come from."""
        return self._record.statistics.errors

    @property
    def knows_ranges(self) -> bool:
        """Whether `out_of_range` has what it needs."""
        if self.profile is None:
            return all(variable.text for variable in self.variables)
        return all(column.limits for column in self.profile.columns.values() if column.usual_range)

    @property
    def text_columns(self) -> tuple[str, ...]:
        """The inputs that training read as text, if stored."""
        return self._record.text_columns

    @property
    def n_terms(self) -> int:
        """The number of terms, without the intercept."""
        return len(self.formula.terms)

    @property
    def degree(self) -> int:
        """The highest degree of a term: the sum of its exponents' sizes, rounded up."""
        return max(map(degree_of, self.formula.factors), default=0)

    @property
    def size(self) -> int:
        """The size that the search measured: terms, nodes or summed degree."""
        return self._record.size

    @property
    def terms(self) -> list[str]:
        """The terms, as the formula prints them."""
        return export.term_names(self.formula)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that prediction needs."""
        return self.formula.columns

    @property
    def variables(self) -> tuple[Variable, ...]:
        """What was learnt about those columns: fills, transforms and levels."""
        return self.formula.variables

    @property
    def criterion(self) -> float:
        """The penalised deviance that ranks a front. After `refit` it is the new rows' BIC."""
        return self._record.criterion

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out of the training table or was missing in it, and what to beware of."""
        return self.messages("verdict", "notice", "caution")

    @property
    def verdict(self) -> tuple[str, ...]:
        """A plain sentence if the search found nothing, or nothing better than a linear model."""
        return self.messages("verdict")

    @property
    def cautions(self) -> tuple[str, ...]:
        """What a reviewer should hear first, such as leaks, too few rows and separation."""
        return self.messages("caution")

    @property
    def output_names(self) -> list[str]:
        """The columns of `outputs`: any probabilities, and then the prediction."""
        return list(self._rule().outputs)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the label or the response of each row. Values `out_of_range` get a warning."""
        return self._predicted(self._scores(X))

    def outputs(self, X: Any) -> dict[str, np.ndarray]:
        """Compute the columns that the predict command and the SQL export add to a table."""
        scores = self.formula.scores(X)
        probabilities = list(self.task.expected(scores)) if self.task.has_classes else []
        return dict(zip(self.output_names, [*probabilities, self._predicted(scores)], strict=True))

    def performance(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> float:
        """Return the AUC or the share of deviance explained, by default on the training rows."""
        if X is None:
            return self._record.statistics.measures[self.task.measure]
        scores, rows = self._scored(X, y, sample_weight)
        return self.task.measures(rows.y, scores, rows.weights)[self.task.measure]

    def explain(
        self,
        X: Any,
        label: Label | None = None,
        *,
        reasons: int | None = None,
        details: bool = False,
    ) -> pd.DataFrame:
        """Split each row's score among the columns, by exact Shapley values.

        The score is the polynomial's value, such as the log-odds. It is compared with that of one
        typical row, which has each number's median and each category's commonest level in
        training. ``attrs["reference"]`` of the result holds that row. A model that was stored
        without those keeps its earlier reference, and ``attrs["note"]`` says so.

        Parameters
        ----------
        X
            The rows to explain.
        label
            With three or more classes, the class whose score is explained.
        reasons
            Give the columns ``reason_1`` and so on instead: the names of this many columns that
            raise the score the most. Without a `label`, each row's predicted class is explained.
        details
            Put ``reason_1_detail`` and so on beside the reasons: the cell's value or "missing",
            the typical value, and the contribution.

        Returns
        -------
        DataFrame
            ``baseline``, the reference row's score, and the contribution of each of `columns`.
            Each row adds up to its score.
        """
        return _explanation.explain(self._record, X, label, reasons, details)

    def unseen_levels(self, X: Any) -> dict[str, dict[str, int]]:
        """Count, by column, the levels that training did not meet. They switch no indicator on."""
        return _profile.unseen_levels(self._record, X)

    def out_of_range(self, X: Any) -> pd.DataFrame:
        """Flag the numbers that lie far beyond the training range, where the formula still moves.

        Far is by more than half of the range's width or, for a divisor or logarithm, below half of
        the least value. A value that the formula clips is not flagged.

        Returns
        -------
        DataFrame
            Booleans, with a row for each row of `X` and a column for each numeric column in use.
        """
        if not self.knows_ranges:
            raise ValueError(
                "This model was stored without the ranges of its training rows. refit adds them."
            )
        inputs = self.formula.inputs(X)
        cells = read_cells(self.variables, inputs)
        flags = {v.column: np.zeros(len(inputs), bool) for v in self.variables if not v.text}
        for name, rows in _profile.out_of_range(self._record, cells).items():
            flags[name][rows] = True
        return pd.DataFrame(flags, inputs.index)

    def range_notices(self, X: Any) -> list[str]:
        """Say in words what is `out_of_range`."""
        inputs = self.formula.inputs(X)
        return _profile.range_notices(
            self._record, read_cells(self.variables, inputs), inputs.index
        )

    def effects(
        self,
        X: Any = None,
        label: Label | None = None,
        *,
        confidence: float = 0.95,
        sample_weight: Any = None,
    ) -> pd.DataFrame:
        """Say what each column does, from the strongest, with the others as they are in each row.

        A number moves from its lower to its upper quartile, or over a wider range if those are
        equal. If it acts mostly in a tail, that range has a further row. A level is set against
        the commonest one. The intervals have the caveats of the coefficients', and are NaN for a
        model that was stored without its covariance.

        Parameters
        ----------
        X
            The rows that give the quartiles, and that the effect is averaged over. The default is
            the training rows, for which a model of counts has only its rate ratios.
        label
            With three or more classes, the class whose score is meant.
        confidence
            That of the intervals.
        sample_weight
            How many cases each row of `X` stands for.

        Returns
        -------
        DataFrame
            ``column``, ``start`` and ``end``; ``effect``, the mean change of `decision_function`
            or of a regression's prediction; and its interval, ``lower`` and ``upper``. Two classes
            also get an ``odds_ratio``, and counts a ``rate_ratio``, each with its own interval.
        """
        return _effects.effects(self._record, X, label, confidence, sample_weight)

    def refit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        drop: Any = (),
        add: Any = (),
        groups: Any = None,
    ) -> Self:
        """Estimate the terms, or an edit of them, on some rows and without a penalty.

        If the search never saw these rows, the intervals of the result are valid. Fills and
        transforms stay as they are, and monotone columns monotone; a threshold returns to one half.
        The statistics, the typical row and the `criterion` are those of the new rows.

        Parameters
        ----------
        X, y
            The new rows. Those without a target are left out.
        sample_weight
            As in ``fit``.
        drop
            Columns, which lose all their terms, or terms as `coefficient_table` names them.
        add
            Terms as a formula prints them, such as ``"max(age - 47, 0)"`` and ``"debt/income"``,
            or tuples of columns and levels. A column that the formula does not hold yet enters as
            it is, or by its levels. It need not have been in the training table.
        groups
            A label for each row, such as its patient. The standard errors are then cluster-robust.
        """
        return type(self)(_refitting.refit(self._record, X, y, sample_weight, drop, add, groups))

    def recalibrate(self, X: Any, y: Any, *, slope: bool = True, sample_weight: Any = None) -> Self:
        """Move the model to new rows, keeping its terms and the ratios of their coefficients.

        This needs far fewer rows than `refit`. A threshold returns to one half. Rows that would
        reverse the effects are refused.

        Parameters
        ----------
        X, y, sample_weight
            The new rows, as for `refit`.
        slope
            Whether to estimate one factor for all coefficients, as well as the intercept.
        """
        return type(self)(_refitting.recalibrate(self._record, X, y, sample_weight, slope))

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate the coefficients, their standard errors and intervals, and any odds ratios.

        The intervals are Wald's for classes, and Student's for a regression or with groups. A log
        link has rate ratios. ``rows`` counts the training rows in which a term is not zero.
        """
        return _summary.coefficient_table(self._record, confidence)

    def summary(self, confidence: float = 0.95) -> str:
        """Describe the model in full: the scoring rule, its effects, statistics and caveats."""
        rule = self._rule_text(_layout.rounded_layout(self._record), "{:.6g}".format)
        table = self.coefficient_table(confidence)
        return _summary.summary(self._record, rule, self._fit_line(), table, confidence)

    def messages(self, *kinds: Kind) -> tuple[str, ...]:
        """Give what is said about the model in words, of some kinds."""
        return messages(self._record, *kinds)

    def notes(self, resampling: bool = True) -> list[str]:
        """List the measures of fit, the history, and what to bear in mind about the intervals."""
        held_out = self.messages("resampling") if resampling else ()
        return [self._fit_line(), *self.messages("history"), *held_out, *self.messages("note")]

    def to_text(self) -> str:
        """Write all that is needed to score a row by hand, with every digit."""
        return self._rule_text(_layout.exact_layout(self._record), export.exact)

    def to_line(self) -> str:
        """Write the whole formula on one line, as for a cell of a table."""
        return export.one_line(self.formula, self.task.left_sides)

    def to_sql(
        self,
        dialect: str | None = None,
        *,
        table: str | None = None,
        reasons: int | None = None,
        typed: bool = False,
    ) -> str:
        """Write SQL that scores raw rows in a database.

        Parameters
        ----------
        dialect
            One of ``sqlite``, ``duckdb``, ``postgres``, ``mysql``, ``spark``, ``bigquery``,
            ``snowflake`` and ``tsql``. The default is standard SQL.
        table
            With a table's name, the result is a ``SELECT`` of its columns, any probabilities and
            the prediction. Without, it is one expression for the event's probability or a
            regression's prediction. Three or more classes need a table.
        reasons
            Add the columns ``reason_1`` and so on, as `explain` gives them. They need a table.
        typed
            Trust that numbers are stored as numbers and gaps as NULL. The query is then short
            enough to review, with each term once.
        """
        wanted = None if reasons is None else _explanation.request(self._record, reasons)
        return export.to_sql(self._rule(), dialect, table, wanted, typed)

    def to_python(self) -> str:
        """Write a module without dependencies that scores a mapping of raw values."""
        return export.to_python(self._rule())

    def to_latex(self) -> str:
        """Write the formula as an ``aligned`` block of amsmath."""
        return export.to_latex(self._rule())

    def to_sympy(self) -> Any:
        """Return the event's probability, each class's by label, or a regression's prediction."""
        return export.to_sympy(self._rule())

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. An earlier file is replaced whole or not at all."""
        write_atomically(path, models_json([self]))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a model of this kind. A damaged or newer file raises `ValueError`."""
        return _files.read_model(path, cls._task_type.kinds())

    def after_search(self, resampling: Resampling | None, notices: Sequence[str]) -> Self:
        """Return a copy that carries the evidence and the notices of the whole search."""
        return self._replace(resampling=resampling, notices=(*notices, *self._record.notices))

    def without_linear_verdict(self) -> Self:
        """Return a copy that leaves the comparison with a linear model to other rows."""
        resampling = self.resampling
        quiet = resampling and replace(resampling, beats_linear=None, tried_curves=False)
        return self._replace(resampling=quiet)

    def with_errors(self, errors: Errors | None) -> Self:
        """Return a copy whose prediction intervals follow these errors."""
        return self._replace(statistics=replace(self._record.statistics, errors=errors))

    def with_class_weights(self, weights: np.ndarray) -> Self:
        """Return a copy whose odds are those of rows with these weights for the classes."""
        shifts = np.log(weights)
        shifts = np.diff(shifts) if self.task.has_event else shifts - shifts.mean()
        rows = zip(self.formula.coefficients, shifts.tolist(), strict=True)
        moved = tuple((row[0] + shift, *row[1:]) for row, shift in rows)
        notice = (
            "class_weight has moved the intercept, so the probabilities are those of the weighted "
            "classes. The counts and the measures of fit are those of the rows as they are."
        )
        formula = replace(self.formula, coefficients=moved)
        return self._replace(formula=formula, notices=(*self._record.notices, notice))

    def _replace(self, **fields: Any) -> Self:
        """Return a copy with other values in some fields of its record, as a named tuple does."""
        return type(self)(replace(self._record, **fields))

    @abstractmethod
    def _fit_line(self) -> str:
        """Give the counts of rows and the measures of fit."""

    def _decision_line(self, number: Callable[[float], str]) -> str:
        """Say how a label follows from the scores, if there is one to predict."""
        return ""

    def _rule_text(self, layout: export.Layout, number: Callable[[float], str]) -> str:
        return f"{export.to_text(self._rule(), layout)}\n{self._decision_line(number)}".rstrip("\n")

    def _rule(self) -> export.Rule:
        return self.task.rule(self.formula, self._record.cutoff)

    def _scores(self, X: Any) -> np.ndarray:
        """Score a user's rows, with one warning if any are out of range."""
        inputs = self.formula.inputs(X)
        cells = read_cells(self.variables, inputs)
        if notices := _profile.range_notices(self._record, cells, inputs.index):
            warnings.warn(" ".join(notices), stacklevel=3)
        return self.formula.scores_of(cells, len(inputs))

    def _predicted(self, scores: np.ndarray) -> np.ndarray:
        encoded = self.task.predict(scores, self._record.cutoff)
        return self.task.decode(encoded) if self.task.has_classes else encoded

    def _scored(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, Outcomes]:
        """Give the scores and the outcomes of the rows that have a target and a weight."""
        scores = self.formula.scores(X)
        rows = self.task.outcomes(y, sample_weight, scores.shape[1])
        return scores[:, rows.counted], rows[rows.counted]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._record == other._record

    def __hash__(self) -> int:
        return hash(self.formula)

    def __str__(self) -> str:
        layout = _layout.short_layout(self._record)
        return export.formula_text(self.formula, self.task.left_sides, layout, self.task.link_note)

    def __repr__(self) -> str:
        measure = f"training {self.task.measure.upper()} {self.performance():.4f}"
        return f"<{type(self).__name__}: {self.n_terms} terms, {measure}>"

    def _repr_html_(self) -> str:
        return _summary.notebook_html(
            str(self), self.coefficient_table(), [*self.cautions, *self.notes()]
        )


def models_json(models: Sequence[Model]) -> str:
    """Return the text of a model file."""
    return _files.file_text([model._record for model in models])
