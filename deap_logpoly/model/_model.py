"""The interface that the fitted models of all tasks share, and the choice of one from a front."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from .. import export
from ..expression import Label
from ..factors import Factor, degree_of, read_cells
from ..functions import FUNCTIONS, checked_functions
from ..migrations import MODEL_MIGRATIONS
from ..storage import Format, PathLike, write_atomically
from ..training import Rows
from . import _effects, _explanation, _layout, _profile, _refitting, _summary
from ._messages import fit_notes, messages
from ._record import Record
from ._task import Task

FORMAT = Format("model", list[Record], MODEL_MIGRATIONS, max_megabytes=64)


class Model:
    """A polynomial with its preprocessing and statistics.

    Models come from a search or from `load`, and never change. They take raw rows: a DataFrame
    with at least the `columns` in use, or an array with all of the training columns."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def n_terms(self) -> int:
        """The number of terms, without the intercept."""
        return len(self._record.formula.terms)

    @property
    def degree(self) -> int:
        """The highest degree of a term: the sum of its exponents' sizes, rounded up."""
        return max(map(degree_of, self._record.formula.terms), default=0)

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
    def variables(self) -> tuple[Factor, ...]:
        """The different factors of the terms, with their fills, bounds and levels."""
        return self._record.formula.factors

    @property
    def link(self) -> str:
        """What the polynomial is of the prediction, such as its ``"log"`` or its ``"logit"``."""
        return self._record.task.link_name

    @property
    def criterion(self) -> float:
        """The penalised deviance that ranks a front. After `refit` it is the new rows' BIC."""
        return self._record.criterion

    @property
    def notices(self) -> tuple[str, ...]:
        """What was left out of the training table or was missing in it, and what to beware of."""
        return messages(self._record, "verdict", "comparison", "notice", "caution")

    def predict(self, X: Any) -> np.ndarray:
        """Predict the label or the response of each row. Values `out_of_range` get a warning."""
        task = self._record.task
        return task.decode(task.predict(self._scores(X), self._record.cutoff))

    def performance(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> float:
        """Return the AUC or the share of deviance explained, by default on the training rows."""
        if X is None:
            return self._record.statistics.measures[self._record.task.measure]
        scores, rows = self._scored(X, y, sample_weight)
        return self._record.task.measures(rows.y, scores, rows.weights)[self._record.task.measure]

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
        """Flag the numbers that lie far beyond the training range, even where the formula is flat.

        Far is by at least half of the range's width, on a scale that turns logarithmic in a heavy
        tail. A divisor or logarithm of the column is judged too. Stray training cells, which are
        that far from all others, do not count as range. So is a cell at which a function is not
        defined. Under an inverse link, the further column ``(pole)`` flags rows past its pole.

        Returns
        -------
        DataFrame
            Booleans, with a row for each row of `X` and a column for each numeric column in use.
        """
        self._record.require("training ranges")
        inputs = self._record.formula.inputs(X)
        cells = read_cells(self.variables, inputs)
        numeric = [name for name in cells if cells[name].dtype == float]
        flags = dict.fromkeys(numeric, False) | _profile.out_of_range(self._record, cells)
        return pd.DataFrame(flags, inputs.index)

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
        the commonest one without a term, and a missing number against its fill. The intervals allow
        for the search, and are NaN where the rows cannot bear one.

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
        weights_are: str | None = None,
    ) -> Self:
        """Estimate the terms, or an edit of them, on some rows and without a penalty.

        The rows should be all new, or the very rows of the search. Those are recognised, and the
        intervals then still allow for it. Fills, transforms and class weights stay, and monotone
        columns stay monotone; a threshold returns to one half. The statistics, the typical row and
        the `criterion` are those of these rows.

        Parameters
        ----------
        X, y
            The new rows. Those without a target are left out.
        sample_weight, weights_are
            As in an estimator.
        drop
            Columns, which lose all their terms, or terms as `coefficient_table` names them.
        add
            Terms as a formula prints them, such as ``"max(age - 47, 0)"`` and ``"debt/income"``,
            or tuples of columns and levels. A column that the formula does not hold yet enters as
            it is, or by its levels. It need not have been in the training table.
        groups
            A label for each row, such as its patient. The standard errors are then cluster-robust.
        """
        rows = self._record.task.rows(X, y, sample_weight, groups, weights_are)
        return type(self)(_refitting.refit(self._record, rows, drop, add))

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
        rows = self._record.task.rows(X, y, sample_weight)
        return type(self)(_refitting.recalibrate(self._record, rows, slope))

    def coefficient_table(self, confidence: float = 0.95) -> pd.DataFrame:
        """Tabulate the coefficients, their standard errors and intervals, and any odds ratios.

        After a search the intervals allow for it, and so need not be symmetric. A log
        link has rate ratios. ``rows`` counts the training rows in which a term is not zero.
        """
        return _summary.coefficient_table(self._record, confidence)

    def summary(self, confidence: float = 0.95) -> str:
        """Describe the model in full: the scoring rule, its effects, statistics and notes."""
        return _summary.summary(self._record, confidence)

    def to_text(self) -> str:
        """Write all that is needed to score a row by hand, with every digit."""
        return _summary.rule_text(self._record, _layout.exact_layout(self._record), export.exact)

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
            Trust that numbers are stored as numbers and missing cells as NULL. The query is then
            short enough to review, with each term once.
        """
        wanted = None if reasons is None else _explanation.request(self._record, reasons)
        return export.to_sql(self._record.rule, dialect, table, wanted, typed)

    def to_python(self) -> str:
        """Write a module without dependencies that scores a mapping of raw values."""
        return export.to_python(self._record.rule)

    def to_latex(self) -> str:
        """Write the formula as an ``aligned`` block of amsmath."""
        return export.to_latex(self._record.rule)

    def to_sympy(self, guards: bool = True) -> Any:
        """Return the event's probability, each class's by label, or a regression's prediction.

        Without `guards`, it lacks the floors and bounds that keep it finite on any row.
        """
        return export.to_sympy(self._record.rule, guards)

    def save(self, path: PathLike) -> None:
        """Write the model as JSON. An earlier file is replaced whole or not at all."""
        write_atomically(path, models_json([self]))

    @classmethod
    def load(cls, path: PathLike, functions: Sequence[Any] = ()) -> Self:
        """Read a model of this kind. A damaged or newer file raises `ValueError`."""
        first, *others = read_models(path, Task.kinds(), functions)
        if others:
            raise ValueError(f"{path} holds a front of {1 + len(others)} models, not one model.")
        if not isinstance(first, cls):
            raise ValueError(
                f"{path} holds a {record_of(first).task.kind!r} model, not a {cls.__name__}; "
                "deap_logpoly.load reads any kind."
            )
        return first

    def _scores(self, X: Any) -> np.ndarray:
        """Score a user's rows, with one warning if any are out of range."""
        inputs = self._record.formula.inputs(X)
        cells = read_cells(self.variables, inputs)
        if notices := _profile.range_notices(self._record, cells, inputs.index):
            warnings.warn(" ".join(notices), stacklevel=3)
        return self._record.formula.scores_of(cells, len(inputs))

    def _scored(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, Rows]:
        """Give the scores and the rows that have a target and a weight."""
        scores, task = self._record.formula.scores(X), self._record.task
        rows = task.outcomes(X, task.encode(y), sample_weight)
        return scores[:, rows.counted], rows.used()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._record == other._record

    def __hash__(self) -> int:
        return hash(self._record.formula)

    def __str__(self) -> str:
        return _layout.short_text(self._record)

    def __repr__(self) -> str:
        measure = f"training {self._record.task.measure.upper()} {self.performance():.4f}"
        return f"<{type(self).__name__}: {self.n_terms} terms, {measure}>"

    def _repr_html_(self) -> str:
        notes = [*messages(self._record, "caution", "resampling"), *fit_notes(self._record)]
        return _summary.notebook_html(str(self), self.coefficient_table(), notes)


def record_of(model: Model) -> Record:
    """Give the package's own code the data behind a model."""
    if not isinstance(model, Model):
        raise TypeError(
            f"Expected a model, such as an estimator's model_, not a {type(model).__name__}."
        )
    return model._record


def with_exposure(model: Model, column: str | None) -> Any:
    """Return a copy that knows the column which a command divided its target by."""
    return type(model)(replace(record_of(model), exposure=column))


def models_json(models: Sequence[Model]) -> str:
    """Return the text of a model file."""
    return FORMAT.dumps(list(map(record_of, models)), indent=1)


def read_models(
    path: PathLike, tasks: Iterable[type[Task]], functions: Sequence[Any] = ()
) -> list[Any]:
    """Read a model file, which holds one model or a front."""
    own = checked_functions(
        functions if isinstance(functions, list | tuple) else [functions], FUNCTIONS
    )
    table = FUNCTIONS | {function.name: function for function in own}
    records = FORMAT.load(path, function=table, task={task.kind: task for task in tasks})
    if not records:
        raise ValueError(f"{path} is damaged. It holds no model.")
    return [record.task.model(replace(record, functions=own)) for record in records]


def check_front(front: Sequence[Model]) -> None:
    """Raise unless this is a list of our models, with at least one."""
    if not (isinstance(front, Sized) and all(isinstance(one, Model) for one in front)):
        raise TypeError(
            "A front must be a list of fitted polynomial models: an estimator's front_, or the "
            "front that evolve gives for a toolbox from make_toolbox or make_regression_toolbox. "
            "A toolbox of your own gives individuals, so choose among them by their fitness."
        )
    if not front:
        raise ValueError("The front is empty.")


M = TypeVar("M", bound=Model)


def choose_model(
    front: Sequence[M],
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    max_terms: int | None = None,
    sensitivity: float | None = None,
    desirability: Callable[[float, int], Any] | None = None,
) -> M:
    """Choose a member of a front, without searching again. Of equals, the shortest wins.

    By default it is the one with the lowest `criterion`: a deviance, plus a price for the length of
    the formula. In an estimator's front, `max_terms` under that length gives the longest allowed.

    Parameters
    ----------
    front
        Models of one table, such as an estimator's ``front_``.
    X, y, sample_weight
        Validation rows: choose the highest AUC, or R squared, on them. Never pass the test rows.
    max_terms
        Consider only members with at most this many terms.
    sensitivity
        Choose the highest specificity at this sensitivity, for two classes, on `X` and `y`.
    desirability
        Choose the highest ``desirability(auc, n_terms)``, such as a `desirability.Overall`. The
        AUC is that on `X` and `y` if they are given, and otherwise the training AUC.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> front = lp.evolve(lp.make_toolbox(X, y), generations=1, random_state=0).front
    >>> lp.choose_model(front, max_terms=3).n_terms
    3
    """
    if (X is None) != (y is None) or (sensitivity is not None and X is None):
        raise ValueError("Choosing on rows, or at a sensitivity, needs both X and y.")
    if sensitivity is not None and desirability is not None:
        raise ValueError("Give a sensitivity or a desirability, not both.")
    check_front(front)
    if sensitivity is not None:
        record_of(front[0]).task.check_option("event", "sensitivity")
    models = sorted(front, key=lambda model: model.n_terms)
    if max_terms is not None and models[0].n_terms > max_terms:
        raise ValueError(
            f"No model has {max_terms} terms or fewer; the shortest has {models[0].n_terms}."
        )

    is_decided = all(record_of(model).decision for model in models)

    def value(model: Any) -> Any:
        if sensitivity is not None:
            return model.roc(X, y, sample_weight).specificity_at(sensitivity)
        if desirability:
            return desirability(model.performance(X, y, sample_weight), model.n_terms)
        if X is not None:
            return model.performance(X, y, sample_weight)
        if not (is_decided and (decision := record_of(model).decision)):
            return -model.criterion
        excess = model.n_terms - decision.chosen_terms
        return excess <= 0, -abs(excess), -model.criterion

    return max((m for m in models if max_terms is None or m.n_terms <= max_terms), key=value)
