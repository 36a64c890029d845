"""An analyst's whole job on one table: the search, the threshold, the evidence and the files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from .estimators import SearchEstimator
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
from .model import Model, bullets, models_json, readable, record_of, summary, with_exposure
from .report import front_table, front_text, html_report
from .roc import ROCCurve
from .storage import write_together
from .tables import argument
from .training import Rows

_USUAL_FOLDS = 5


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

    def summary(self) -> str:
        """Describe the whole result as text, with what matters most first."""
        model, folds, validations = self.model, self.folds, self.validations
        opening = [*verdicts(model, folds, validations), *model_cautions(model, self.rows)]
        opening += [f"On {v.name}: {caution}" for v in validations for caution in v.cautions]
        parts = [
            bullets(opening),
            front_text(front_table(self.front, model)),
            summary(record_of(model), 0.95, verdicts=False),
        ]
        if self.refit:
            table = readable(self.refit.coefficient_table()).to_string()
            parts.append(f"The same terms, refitted on untouched rows\n{table}")
        if folds:
            is_judged = any(validation.baseline for validation in validations)
            table = folds.summary().round(3).to_string() if is_judged else repr(folds)
            parts.append(f"Cross-validation of the whole search\n{table}")
        return "\n\n".join(filter(None, [*parts, *(v.summary() for v in validations)]))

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
            sample_weight=self.rows.sample_weight,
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
    goal: Mapping[str, Any],
    cross_validate: bool,
    folds: int | None,
    refit_share: float | None,
    test: Rows | None,
    seed: int,
) -> Analysis:
    """Search, set each member's threshold for `goal`, and gather the evidence on unseen rows.

    Without a number of `folds`, the cross-validation has as many as the rows allow, up to five.
    """
    held_out = _held_out(rows, refit_share, seed)
    rows, spare = rows[~held_out], replace(rows[held_out], name="the held-out rows")
    _check_goal(rows, [rows.counted], goal)
    folds, notices = _possible_folds(rows, goal, folds, seed) if cross_validate else (None, [])

    table = rows.X, rows.decoded, rows.sample_weight
    search.fit(*table, groups=rows.groups)
    front = [model.with_threshold(*table, **goal) if goal else model for model in search.front_]
    front = [with_exposure(model, rows.exposure) for model in front]
    unseen = [*filter(None, [test, spare if held_out.any() else None])]
    model = front[search.front_.index(search.model_)]
    found = Analysis(rows, front, model, interrupted=search.stop_reason_ == "interrupted")
    found.notices += notices
    _validate(found, search, unseen)
    if held_out.any():
        with found.attempt("refit on the untouched rows"):
            weights = spare.sample_weight
            found.refit = model.refit(spare.X, spare.decoded, weights, groups=spare.groups)
    if folds is not None and not found.interrupted:
        with found.attempt("cross-validation, because one fold failed"):
            found.folds = cross_validate_search(
                search,
                rows.X,
                rows.decoded,
                cv=folds,
                groups=rows.groups,
                sample_weight=rows.sample_weight,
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
                    found.validations[-1] = found.validations[-1].beside(baseline.scores, unseen)


def _held_out(rows: Rows, share: float | None, seed: int) -> np.ndarray:
    """Flag a share of the groups or else of the rows, the same in each class."""
    flags, counted = np.zeros(len(rows.y), dtype=bool), rows.counted
    if share is None:
        return flags
    if not 0 < share < 1:
        raise ValueError(f"{argument('refit_share')} must be between 0 and 1, not {share}.")
    if rows.groups is None:
        classes = rows.y[counted] if rows.classes else None
        _, taken = train_test_split(counted, test_size=share, stratify=classes, random_state=seed)
    else:
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        taken = counted[next(splitter.split(counted, groups=rows.groups[counted]))[1]]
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
