"""An analyst's whole job on one table: the search, the threshold, the evidence and the files."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from .estimators import LeakWarning, SearchEstimator
from .evidence import (
    Baseline,
    CrossValidation,
    Validation,
    cross_validate_search,
    model_cautions,
    validate_rows,
    verdicts,
)
from .folds import splits_of
from .model import (
    Model,
    bullets,
    leading_effects,
    messages,
    models_json,
    readable,
    record_of,
    sections,
    short_text,
    statistics_text,
    with_exposure,
)
from .report import choice_table, front_table, html_report
from .roc import ROCCurve
from .storage import write_together
from .tables import argument
from .training import Rows

_USUAL_FOLDS = 5
_SCREEN = 40
"""The lines of an answer. A command adds one about what it read, and one about what it wrote."""
_FEWEST_EFFECTS, _MOST_NOTICES = 4, 3


@dataclass
class Analysis:
    """The rows that were searched, and what came of them."""

    rows: Rows
    front: list[Model]
    model: Model
    interrupted: bool
    folds: CrossValidation | None = None
    validations: list[Validation] = field(default_factory=list)
    refit: Model | None = None
    notices: list[str] = field(default_factory=list)

    def screen(self) -> str:
        """Give the formula, how well it does, its effects and any caution, in one screen.

        If room is short, the terms share lines. Then the weakest effects give way.
        """
        record = record_of(self.model)
        cautions = bullets([*self._cautions(), *self._leading_notices()], "Cautions")

        def text(is_packed: bool, effects: int) -> str:
            opening = self._opening(is_packed)
            return sections(opening, leading_effects(record, effects), cautions)

        def excess(answer: str) -> int:
            return len(answer.splitlines()) + len(self.notices) - _SCREEN

        count = len(record.changes)
        for is_packed in (False, True):
            if (surplus := excess(whole := text(is_packed, count))) <= 0:
                return whole
        # One more line counts the effects that were left out.
        return text(True, max(count - surplus - 1, _FEWEST_EFFECTS))

    def details(self) -> str:
        """Describe the whole result: also the front, the coefficients and every notice."""
        record, front = record_of(self.model), choice_table(self.front, self.model)
        members = [line.rstrip() for line in front.to_string(index=False).splitlines()]
        parts = [
            self._opening(is_packed=False),
            bullets(self._cautions(), "Cautions"),
            "\n".join(["The front", *members]),
            statistics_text(record),
            bullets(messages(record, "notice"), "Data notices"),
        ]
        if self.refit:
            table = readable(self.refit.coefficient_table()).to_string()
            parts.append(f"The same terms, refitted on untouched rows\n{table}")
        if self.folds:
            table = self.folds.summary().round(3).to_string()
            parts.append(f"Cross-validation of the whole search\n{table}")
        return sections(*parts, *(validation.summary() for validation in self.validations))

    def _opening(self, is_packed: bool) -> str:
        """Print the formula with any threshold that was set, and how well it does."""
        record = record_of(self.model)
        formula, findings = (
            short_text(record, is_packed),
            verdicts(self.model, self.folds, self.validations),
        )
        if record.cutoff:
            decision = record.task.decision_text(
                record.cutoff, record.cutoff_reason, "{:.6g}".format
            )
            formula += f"\n{decision}"
        if not (self.folds or self.validations or record.resampling):
            findings.append(
                "No rows were held out. On the training rows, which is optimistic: "
                f"{record.task.measure.upper()} {self.model.performance():.3f}."
            )
        return sections(formula, bullets(findings, "How well it does"))

    def _cautions(self) -> list[str]:
        unseen = [f"On {v.name}: {caution}" for v in self.validations for caution in v.cautions]
        return [*model_cautions(self.model, self.rows), *unseen]

    def _leading_notices(self) -> list[str]:
        """Give the first notices about the table, and count the others.

        Those that only count missing cells can wait, as the formula says what it does with them.
        """
        notices = messages(record_of(self.model), "notice")
        shown = [text for text in notices if " is missing in " not in text][:_MOST_NOTICES]
        if rest := len(notices) - len(shown):
            shown.append(
                f"Further notices about the table, in the report or with --verbose: {rest}."
            )
        return shown

    def write(self, out: Path) -> list[Path]:
        """Write the model, the front and the report. An interrupted run replaces no model."""
        if self.interrupted and (out / "model.json").exists():
            out = out / "interrupted"
        table = front_table(self.front, self.model)
        report = html_report(
            self.front,
            self.model,
            self.rows.X,
            self.rows.decoded,
            sample_weight=self.rows.weights,
            validation=[*self.validations, *filter(None, [self.folds])],
            refit=self.refit,
            notices=self.notices,
        )
        files = {
            out / "model.json": models_json([self.model]),
            out / "front.json": models_json(self.front),
            out / "front.csv": table.to_csv(index=False, lineterminator="\n"),
            out / "report.html": report,
        }
        out.mkdir(parents=True, exist_ok=True)
        write_together(files)
        return list(files)

    @contextmanager
    def attempt(self, part: str) -> Iterator[None]:
        """Keep what the search found if some of the evidence cannot be had."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
        except (ValueError, ChildProcessError) as error:
            self.notices.append(f"There is no {part}. {error}")


def analyse(
    search: SearchEstimator,
    rows: Rows,
    *,
    test: Rows | None,
    seed: int,
    goal: Mapping[str, Any] = MappingProxyType({}),
    cross_validate: bool = False,
    folds: int | None = None,
    refit_share: float | None = None,
) -> Analysis:
    """Search, set each member's threshold for `goal`, and gather the evidence on unseen rows.

    Without a number of `folds`, the cross-validation has as many as the rows allow, up to five.
    """
    held_out = _held_out(rows, refit_share, seed)
    rows, spare = rows[~held_out], replace(rows[held_out], name="the held-out rows")
    _check_goal(rows, [rows.counted], goal)
    folds, notices = _possible_folds(rows, goal, folds, seed) if cross_validate else (None, [])

    table = rows.X, rows.decoded, rows.weights
    with warnings.catch_warnings(action="ignore", category=LeakWarning):  # The cautions have it.
        search.set_params(weights_are=rows.declared_weights).fit(*table, groups=rows.groups)
    front = [model.with_threshold(*table, **goal) if goal else model for model in search.front_]
    front = [with_exposure(model, rows.exposure) for model in front]
    unseen = [*filter(None, [test, spare if held_out.any() else None])]
    model = front[search.front_.index(search.model_)]
    found = Analysis(rows, front, model, interrupted=search.stop_reason_ == "interrupted")
    found.notices += notices
    _validate(found, search, unseen)
    if held_out.any():
        with found.attempt("refit on the untouched rows"):
            design = {"groups": spare.groups, "weights_are": spare.declared_weights}
            found.refit = model.refit(spare.X, spare.decoded, spare.weights, **design)
    if folds is not None and not found.interrupted:
        with found.attempt("cross-validation, because one fold failed"):
            found.folds = cross_validate_search(
                search,
                rows.X,
                rows.decoded,
                cv=folds,
                groups=rows.groups,
                sample_weight=rows.weights,
                threshold=goal,
                random_state=seed,
                n_jobs=search.n_jobs,
                progress=search.progress,
            )
    if found.interrupted:
        found.notices.append(
            "The run was interrupted: this is the front so far, not cross-validated."
        )
    return found


def _validate(found: Analysis, search: SearchEstimator, tables: list[Rows]) -> None:
    """Judge the model on each table of unseen rows, beside a baseline from the searched rows."""
    baseline = None
    if tables and not found.interrupted:
        with found.attempt("baseline for the validation"):
            baseline = Baseline(search, found.rows)
    for unseen in tables:
        with found.attempt(f"validation on {unseen.name}"):
            found.validations.append(validate_rows(found.model, unseen, training=found.rows))
            with found.attempt(f"baseline on {unseen.name}"):
                if baseline:
                    found.validations[-1] = found.validations[-1].beside(baseline, unseen)


def _held_out(rows: Rows, share: float | None, seed: int) -> np.ndarray:
    """Flag a share of the units or else of the rows, the same in each class."""
    flags, counted = np.zeros(len(rows.y), dtype=bool), rows.counted
    if share is None:
        return flags
    if not 0 < share < 1:
        raise ValueError(f"{argument('refit_share')} must be between 0 and 1, not {share}.")
    if rows.units is None or rows.unit == "rows":
        classes = rows.y[counted] if rows.classes else None
        _, taken = train_test_split(counted, test_size=share, stratify=classes, random_state=seed)
    else:
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        taken = counted[next(splitter.split(counted, groups=rows.units[counted]))[1]]
    flags[taken] = True
    rows.target.check_variety(rows.y[taken], f"the rows that {argument('refit_share')} holds out")
    rows.target.check_variety(rows.y[np.setdiff1d(counted, taken)], "the rows left to search")
    return flags


def _possible_folds(
    rows: Rows, goal: Mapping[str, Any], wanted: int | None, seed: int
) -> tuple[int | None, list[str]]:
    """Settle the number of folds before the search, with a notice if the rows allow only fewer."""
    cause = ""
    for count in [wanted] if wanted else range(_USUAL_FOLDS, 1, -1):
        try:
            _check_goal(rows, [train for train, _ in splits_of(rows, count, seed)], goal)
        except ValueError as error:
            cause = cause or str(error)
        else:
            return count, [f"The cross-validation has only {count} folds. {cause}"] if cause else []
    if wanted:
        raise ValueError(f"{cause} Use another {argument('folds')}, or {argument('no_cv')}.")
    return None, [f"There is no cross-validation. {cause}"]


def _check_goal(rows: Rows, samples: list[np.ndarray], goal: Mapping[str, Any]) -> None:
    """Meet now the refusal that setting the threshold on these rows would give after the search."""
    for sample in samples if goal else ():
        events = rows.y[sample]
        ROCCurve.from_scores(events, events, rows.rescaled().weights[sample]).threshold_for(**goal)
