"""An analyst's whole job on one table: the search, the threshold, the evidence and the files."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from .estimators import LogisticPolynomialClassifier, task_for
from .evidence import Validation, cross_validate_search
from .model import models_json
from .report import front_table, html_report
from .roc import ROCCurve
from .running import make_folds
from .storage import write_together
from .tasks import LogisticPolynomial


@dataclass
class Analysis:
    """The rows that were searched, and what came of them."""

    X: pd.DataFrame
    y: pd.Series
    front: list[LogisticPolynomial]
    model: LogisticPolynomial
    interrupted: bool
    validation: Validation | None = None
    refit: LogisticPolynomial | None = None
    notices: list[str] = field(default_factory=list)

    def write(self, out: Path) -> list[Path]:
        """Write the model, the front and the report. An interrupted run replaces no model."""
        if self.interrupted and (out / "model.json").exists():
            out = out / "interrupted"
        evidence: Any = {
            "validation": self.validation,
            "refit": self.refit,
            "notices": self.notices,
        }
        table = front_table(self.front, self.model)
        files = {
            out / "model.json": models_json([self.model]),
            out / "front.json": models_json(self.front),
            out / "front.csv": table.to_csv(index=False, lineterminator="\n"),
        }
        if isinstance(self.model, LogisticPolynomial):
            files[out / "report.html"] = html_report(
                self.front, self.model, self.X, self.y, **evidence
            )
        out.mkdir(parents=True, exist_ok=True)
        write_together(files)
        return list(files)


def analyse(
    classifier: LogisticPolynomialClassifier,
    X: pd.DataFrame,
    y: pd.Series,
    *,
    goal: Mapping[str, Any],
    folds: int | None,
    refit_share: float | None,
    seed: int,
) -> Analysis:
    """Search, set each member's threshold for `goal`, cross-validate, and refit on spare rows."""
    events = task_for(classifier, y).encode(y)
    if len(task_for(classifier, y).labels) != 2:
        folds, events = None, np.zeros(len(y))
    untouched = _untouched_rows(events, refit_share, seed)
    spare = X[untouched], y[untouched]
    X, y, events = X[~untouched], y[~untouched], events[~untouched]
    _check_enough_rows(events[~np.isnan(events)], goal, folds, seed)

    classifier.fit(X, y)
    front = [model.with_threshold(X, y, **goal) if goal else model for model in classifier.front_]
    model = front[classifier.front_.index(classifier.model_)]
    found = Analysis(X, y, front, model, interrupted=classifier.stop_reason_ == "interrupted")
    if folds is not None and not found.interrupted:
        run: Any = {"n_jobs": classifier.n_jobs, "progress": classifier.progress}
        try:
            found.validation = cross_validate_search(
                classifier, X, y, cv=folds, threshold=goal, random_state=seed, **run
            )
        except KeyboardInterrupt:
            found.interrupted = True
        except ValueError as error:
            found.notices.append(f"There is no cross-validation, because one fold failed: {error}")
    if untouched.any():
        try:
            found.refit = model.refit(*spare)
        except ValueError as error:
            found.notices.append(f"There is no refit on the untouched rows. {error}")
    if found.interrupted:
        found.notices.append(
            "The run was interrupted: this is the front so far, not cross-validated."
        )
    return found


def check_writable(out: Path) -> None:
    """Raise `ValueError` now if the files could not be written after the search."""
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to the folder {out}: {error.strerror}.") from None


def _untouched_rows(events: np.ndarray, share: float | None, seed: int) -> np.ndarray:
    untouched = np.zeros(len(events), dtype=bool)
    if share is not None:
        if not 0 < share < 1:
            raise ValueError(f"--refit-share must be between 0 and 1, not {share}.")
        known = np.flatnonzero(~np.isnan(events))
        _, rows = train_test_split(
            known, test_size=share, stratify=events[known], random_state=seed
        )
        untouched[rows] = True
    return untouched


def _check_enough_rows(
    events: np.ndarray, goal: Mapping[str, Any], folds: int | None, seed: int
) -> None:
    """Meet now the refusals that the folds and the threshold would give after the search."""
    samples = [events]
    if folds is not None:
        try:
            samples += [events[train] for train, _ in make_folds(folds, events, seed)]
        except ValueError as error:
            raise ValueError(f"{error} Use another --folds, or --no-cv.") from None
    for sample in samples if goal else ():
        ROCCurve.from_scores(sample, sample).threshold_for(**goal)
