"""What the fitted models of all tasks share."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from .. import export
from ..expression import Label
from ..formula import Formula
from ..glm import TermColumns
from ..storage import PathLike, write_atomically
from ..tables import matches, read_text, widen
from ..variables import Outcomes, Variable, check_lengths, check_weights, variable_values
from . import _cautions, _files, _summary
from ._estimation import estimate
from ._explanation import contributions, reference_row
from ._record import Record, Task


class Model(ABC):
    """A polynomial with its preprocessing and statistics.

    Models come from a search or from `load`, and never change. They take raw rows: a DataFrame
    with at least the `columns` in use, or an array with all of the training columns.
    """

    _task_type: ClassVar[type[Task]]

    def __init__(self, record: Record) -> None:
        self._record = record
        if len(self._rule().scores) != len(record.formula.coefficients):
            raise ValueError("The coefficients do not go with the classes.")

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
        return export.term_names(self._record.formula)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that prediction needs."""
        return self._record.formula.columns

    @property
    def variables(self) -> tuple[Variable, ...]:
        """What was learnt about those columns: fills, transforms and levels."""
        return self._record.formula.variables

    @property
    def criterion(self) -> float:
        """The penalised deviance that `choose_model` minimises within a front."""
        return self._record.criterion

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out of the training table or was missing in it, and what to beware of."""
        return (*self._record.notices, *self._record.cautions, *_cautions.scarcity(self._record))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the label or the response of each row."""
        return self._outputs(self._record.formula.scores(X))[-1]

    def explain(self, X: Any, label: Label | None = None) -> pd.DataFrame:
        """Split each row's score among the columns, by exact Shapley values.

        The score is the log-odds, a class's score or a regression's prediction. It is compared
        with that of one reference row, which has each number's training median, and in each text
        column a level without a term. ``attrs["reference"]`` of the result holds that row.

        Parameters
        ----------
        X
            The rows to explain.
        label
            With three or more classes, the class whose score is explained.

        Returns
        -------
        DataFrame
            ``baseline``, the reference row's score, and the contribution of each of `columns`.
            Each row adds up to its score.
        """
        task, formula = self._record.task, self._record.formula
        if (label is None) != (len(formula.coefficients) == 1):
            raise ValueError("explain needs a label with three or more classes, and only then.")
        score = 0 if label is None else int(task.encode([label])[0])
        row = reference_row(self._record)
        with np.errstate(over="ignore", invalid="ignore"):
            reference = variable_values(formula.variables, pd.DataFrame(row, [0]))[:, 0]
            baseline, parts = contributions(formula, score, formula.variable_values(X), reference)
        table = pd.DataFrame(
            parts.T, X.index if isinstance(X, pd.DataFrame) else None, self.columns
        )
        table.insert(0, "baseline", baseline, allow_duplicates=True)
        table.attrs["reference"] = row
        return table

    def unseen_levels(self, X: Any) -> dict[str, dict[str, int]]:
        """Count, by column, the levels that training did not meet. They switch no indicator on."""
        levels, unseen = self._record.levels, {}
        for name, column in self._record.formula.schema.select(X, levels).items():
            cells = read_text(column)
            (known,) = widen([levels[name]], levels[name])
            counts = cells[~matches(cells, known)].value_counts()
            unseen[name] = {text: int(count) for text, count in counts.items() if count}
        return {name: counts for name, counts in unseen.items() if counts}

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Estimate the same terms on other rows, without a penalty.

        If the search never saw these rows, the intervals of the result are valid. Fills and
        transforms stay as they are, and monotone columns monotone; a threshold returns to one half.

        Parameters
        ----------
        X, y
            The new rows. Those without a target are left out.
        sample_weight
            A weight counts as that many copies of its row.
        """
        record, formula = self._record, self._record.formula
        values = formula.variable_values(X)
        outcomes = self._outcomes(y, sample_weight, values.shape[1])
        values, outcomes = values[:, outcomes.weights > 0], outcomes[outcomes.weights > 0]
        record.task.check_variety(outcomes.y, "the rows for the refit")
        design = TermColumns(values, outcomes.weights).design(formula.terms)
        if np.linalg.matrix_rank(design.matrix) <= self.n_terms:
            raise ValueError(
                "These rows cannot tell the terms apart: there are too few, or a term is constant "
                "in them or follows from the others."
            )
        new = estimate(
            record.task,
            formula.schema,
            formula.variables,
            formula.terms,
            design,
            outcomes,
            record.monotone,
        )
        usual: Any = {"cutoff": Record.cutoff, "cutoff_reason": Record.cutoff_reason}
        return type(self)(replace(record, formula=new.formula, statistics=new.statistics, **usual))

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate the coefficients with their standard errors and intervals."""
        return _summary.coefficient_table(self._record, confidence)

    def summary(self, confidence: float = 0.95) -> str:
        """Describe the model in full: the scoring rule, its statistics and their caveats."""
        table = _summary.table_text(self.coefficient_table(confidence), confidence)
        return _summary.page(self.to_text(), table, self.notes(), self.notices)

    def notes(self) -> list[str]:
        """List the measures of fit, and what to bear in mind when reading the coefficients."""
        return [self._fit_line(), *_summary.caveats(self._record)]

    def to_text(self) -> str:
        """Write all that is needed to score a row by hand."""
        return export.to_text(self._rule())

    def to_sql(self, dialect: str | None = None, *, table: str | None = None) -> str:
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
        """
        return export.to_sql(self._rule(), dialect, table)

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
        return _files.read_model(path, [cls._task_type])

    @abstractmethod
    def _rule(self) -> export.Rule:
        """Say how probabilities and predictions follow from the scores."""

    @abstractmethod
    def _outputs(self, scores: np.ndarray) -> list[np.ndarray]:
        """Compute the rule's outputs from scores of shape (scores, rows)."""

    @abstractmethod
    def _fit_line(self) -> str:
        """Give the counts of rows and the measures of fit."""

    def _left_sides(self) -> Sequence[str]:
        return self._rule().scores

    def _outcomes(self, y: Any, sample_weight: Any, rows: int) -> Outcomes:
        """Read the target of some rows. Those without one get no weight."""
        encoded = self._record.task.encode(y)
        check_lengths(rows, encoded)
        weights = check_weights(sample_weight, rows) * ~np.isnan(encoded)
        return Outcomes(np.nan_to_num(encoded), weights, len(self._record.task.labels)).rescaled()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._record == other._record

    def __hash__(self) -> int:
        return hash(self._record.formula)

    def __str__(self) -> str:
        return export.formula_text(self._record.formula, self._left_sides())

    def __repr__(self) -> str:
        measure = f"training {self._record.task.measure.upper()} {performance(self):.4f}"
        return f"<{type(self).__name__}: {self.n_terms} terms, {measure}>"

    def _repr_html_(self) -> str:
        table = self.coefficient_table().to_html(float_format="{:.5g}".format, na_rep="")
        items = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes())
        # The classes keep MathJax from reading dollar signs in users' names.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<pre>{html.escape(self.to_text())}</pre>{table}<ul>{items}</ul></div>"
        )


# The package's other layers use these functions, which keeps them out of the public interface.


def task_of(model: Model) -> Task:
    """Return the task that a model was made for."""
    return model._record.task


def formula_of(model: Model) -> Formula:
    """Return a model's terms and coefficients."""
    return model._record.formula


def cautions(model: Model) -> list[str]:
    """List what a reviewer should hear first: leaks, near-copies, too few rows and separation."""
    record = model._record
    return [*record.cautions, *_cautions.scarcity(record), *_cautions.separation(record)]


def performance(model: Model, X: Any = None, y: Any = None, sample_weight: Any = None) -> float:
    """Return the task's measure on some rows or, without any, on the training rows."""
    record = model._record
    if X is None:
        return record.statistics.measures[record.task.measure]
    scores = record.formula.scores(X)
    outcomes = model._outcomes(y, sample_weight, scores.shape[1])
    return record.task.measures(outcomes.y, scores, outcomes.weights)[record.task.measure]


def output_names(model: Model) -> list[str]:
    """Name the columns of a scored table: any probabilities, and then the prediction."""
    return list(model._rule().outputs)


def predictions(model: Model, X: Any) -> dict[str, np.ndarray]:
    """Compute the columns of a scored table."""
    values = model._outputs(model._record.formula.scores(X))
    return dict(zip(output_names(model), values, strict=True))


def reasons(model: Model, X: Any, count: int) -> dict[str, np.ndarray]:
    """Name the columns that raise each row's score the most, or nothing where no more raise it.

    With three or more classes the score is that of the predicted class.
    """
    labels = model._record.task.labels
    if len(labels) > 2:
        predicted, parts = model.predict(X), np.zeros((len(X), len(model.columns)))
        for label in pd.unique(predicted):
            parts[predicted == label] = model.explain(X[predicted == label], label).iloc[:, 1:]
    else:
        parts = model.explain(X).to_numpy()[:, 1:]
    parts = np.pad(parts, [(0, 0), (0, count)])
    names, order = np.array([*model.columns, *[""] * count]), np.argsort(-parts, kind="stable")
    ranked = np.where(np.take_along_axis(parts, order, axis=1) > 0, names[order], "")
    return {f"reason_{place + 1}": ranked[:, place] for place in range(count)}


def missing_marks(model: Model) -> tuple[str, ...]:
    """Return the marks for a missing cell that were declared in training."""
    return model._record.formula.schema.missing


def formula_line(model: Model) -> str:
    """Write the whole formula on one line."""
    return export.one_line(model._record.formula, model._left_sides())


def models_json(models: Sequence[Model]) -> str:
    """Return the text of a model file."""
    return _files.file_text([model._record for model in models])
