"""From terms and rows to a formula with its statistics."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..factors import required_sign
from ..formula import Formula
from ..glm import Design, Fit, fit_with_signs, single_threaded
from ..tables import Cells
from ..training import Rows
from ._candidates import Candidates
from ._confidence import with_linear_terms
from ._diagnostics import near_copies, residual_cautions
from ._effects import Changes
from ._influence import Influence, Units
from ._intervals import Errors, widened
from ._profile import Profiler
from ._record import FittedFormula
from ._task import Statistics, Task
from ._uncentring import uncentred
from ._uncertainty import Estimate, Searched, uncertainty

_PRINTING_ERROR = 1e-4
_FIRST_LOOK = 3000
"""The rows of a long table in which separation is looked for first."""
_RESIDUALS = 5000
"""So many residuals give the coverage of an interval to within half a percentage point."""
_SEARCH_COST = 3
"""The degrees of freedom that a searched term uses up, as in MARS (Friedman, 1991)."""


class Shrinkage(NamedTuple):
    """Shrunk `scores` for some `rows`, which are fitted in place of their target."""

    rows: np.ndarray
    scores: np.ndarray
    ridge: float


class Estimation:
    """Fits formulas to one set of rows, which have these `cells`.

    Parameters
    ----------
    given, places
        The user's rows, if equal ones were merged, and the place of each among the `rows`.
    candidates
        What the search could choose from, if these rows chose the terms.
    """

    def __init__(
        self,
        task: Task,
        rows: Rows,
        cells: Mapping[str, Cells],
        ridge: float = 0.0,
        solver: str = "newton",
        candidates: Candidates | None = None,
        given: Rows | None = None,
        places: np.ndarray | None = None,
    ) -> None:
        self.task, self.rows, self.ridge, self._candidates = task, rows, ridge, candidates
        self.family, self._given = task.family(rows, solver), given or rows
        self._places = np.arange(len(rows.y)) if places is None else places
        self._units = Units.of(self._given, self._places, rows)
        self._counts = tuple(float(rows.weights[rows.y == k].sum()) for k in range(rows.classes))
        self._profiler = Profiler(cells, rows, task)
        self._changes = Changes(cells, rows.observations, stored=rows)

    def fit(
        self,
        formula: Formula,
        design: Design,
        monotone: Mapping[str, int],
        required: Sequence[int],
        *,
        start: np.ndarray | None = None,
        shrinkage: Shrinkage | None = None,
        criterion: Callable[[np.ndarray, Fit], float] | None = None,
        errors: Errors | None = None,
        restate: bool = False,
    ) -> FittedFormula:
        """Fit the `design` of a formula.

        Parameters
        ----------
        required
            The positions of the terms that no search chose.
        start
            Standardised coefficients to start from.
        shrinkage
            What to fit in place of the target. The statistics are still those of the true one.
        criterion
            A function of the design matrix and the fit, by default BIC.
        errors
            Those of a search's held-out rows.
        restate
            Whether needless centres may leave the terms.
        """
        signs = np.array([required_sign(term, monotone) for term in [(), *formula.terms]])
        family, ridge = self.family, self.ridge
        if shrinkage:
            family = family.expecting(family.own_scores(shrinkage.scores), shrinkage.rows)
            ridge = shrinkage.ridge
        penalties = np.array([0.0] + [ridge] * len(formula.terms))
        with single_threaded():
            fit = fit_with_signs(family, design.matrix, penalties, signs, start)
            fit = fit._replace(deviance=self.family.deviance(fit.scores))
            value = (
                criterion(design.matrix, fit) if criterion else self.bic(fit, fit.coefficients.size)
            )
            standardised = np.atleast_2d(fit.coefficients)
            free = (signs == 0) | standardised.any(axis=0)
            if restate:
                formula, design, mixing = uncentred(formula, design)
                standardised = standardised @ np.linalg.inv(mixing)
            coefficients = standardised @ design.to_original_units().T
            formula = formula.with_coefficients(family.basis @ coefficients)
            floor = self.task.floor(self.rows, self.family.model_scores(fit.scores))
            formula = replace(formula, digits=_digits(coefficients, design), floor=floor)
            matrix = design.matrix if free.all() else design.matrix[free]
            bounded = free.copy()
            bounded[free] = ~self._diverging(matrix, fit.scores)
            statistics = self.statistics(
                matrix,
                fit,
                floor,
                errors=errors,
                ridge=self.ridge if formula.terms and not shrinkage else 0.0,
                shrunk=shrinkage is not None,
                **self._uncertainty(
                    formula, Estimate(design, standardised, free, bounded), required
                ),
                **term_statistics(formula, design, family.basis @ standardised, self.rows.weights),
            )
            cautions = near_copies(formula, design, standardised, self.rows.weights)
            cautions += residual_cautions(self.family, fit.scores, self._given, self._places)
        if self._candidates and len(formula.terms) > len(required):
            cautions += self.task.crowding(statistics, self._candidates.count)
        return self.estimate(formula, statistics, value, cautions)

    def estimate(
        self, formula: Formula, statistics: Statistics, criterion: float, cautions: Sequence[str]
    ) -> FittedFormula:
        """Add these rows' profile and effects to a fitted formula."""
        profile, changes = self._profiler.profile(formula), self._changes.of(formula)
        # The errors hold the part of the training rows that were blank already.
        blanks = {
            name: statistics.strengths[name] * math.sqrt(1 - (column.missing or 0))
            for name, column in profile.columns.items()
        }
        statistics = replace(statistics, blanks=blanks)
        if self.task.link and not self.task.ratio:
            wider = with_linear_terms(formula, statistics)
            changes = tuple(self._changes.with_mean(self.task, wider, one) for one in changes)
        return FittedFormula(
            formula, statistics, profile, changes, criterion, tuple(cautions), lacks=()
        )

    def bic(self, fit: Fit, parameters: int) -> float:
        """Give Schwarz's criterion."""
        return fit.deviance + math.log(self.rows.observations.sum()) * parameters

    def statistics(
        self,
        matrix: np.ndarray,
        fit: Fit,
        floor: float,
        errors: Errors | None = None,
        **others: Any,
    ) -> Statistics:
        """Measure a fit, whose free parameters have the design `matrix`."""
        rows, scores = self.rows, np.maximum(self.family.model_scores(fit.scores), floor)
        events = self.task.events(rows)
        return Statistics(
            rows=float(rows.observations.sum()),
            counts=self._counts,
            deviance=float(fit.deviance),
            measures=self.task.measures(rows.y, scores, rows.weights),
            searched=self._candidates is not None,
            dispersion=self.task.dispersion(rows, self.family, fit, len(matrix)),
            events=None if events is None else float(events.sum()),
            errors=errors or self._errors(matrix, fit.scores),
            **others,
        )

    def _uncertainty(
        self, formula: Formula, estimate: Estimate, required: Sequence[int]
    ) -> dict[str, Any]:
        """Independent cases of classes have their family's variance. Others need a sandwich."""
        family, units, searched = replace(self.family, solver="newton"), self._units, None
        if candidates := self._candidates:
            tries = np.array([0.0, *map(candidates.tries, formula.terms)])
            tries[[1 + place for place in required]] = 0
            others = candidates.others(formula, estimate.design.matrix, len(estimate.coefficients))
            searched = Searched(others, tries)
        is_robust = not (self.rows.classes and units.are_cases)
        fields = uncertainty(family, estimate, units, is_robust, searched)
        if self._given.unit != "rows" and len(units.counts) > 1:
            fields |= {"groups": len(units.counts), "unit": self._given.unit}
        return fields

    def _errors(self, matrix: np.ndarray, scores: np.ndarray) -> Errors | None:
        """Learn a regression's errors from the scores that rows get without their own unit.

        They are widened if the same rows chose the terms.
        """
        some, terms = slice(None, None, math.ceil(len(self.rows.y) / _RESIDUALS)), len(matrix) - 1

        def left_out_and_fitted() -> np.ndarray:
            influence = Influence(self.family, matrix, scores, np.zeros(len(matrix)), self._units)
            left_out = influence.left_out_scores()
            return self.family.basis @ np.array([[left_out[some]], [scores[some]]])

        errors = self.task.errors(self.rows[some], left_out_and_fitted, len(self.rows.y[some]))
        if errors is None or not self._candidates:
            return errors
        freedom = max(self.rows.count - terms, 1)
        return widened(errors, 1 / max(1 - (_SEARCH_COST - 1) * terms / freedom, 0.5))

    def _diverging(self, matrix: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """If some of the rows tell the terms apart and are not separated, nor are all of them."""
        if matrix.shape[1] > 2 * _FIRST_LOOK:
            some = slice(None, None, matrix.shape[1] // _FIRST_LOOK)
            part = np.ascontiguousarray(matrix[:, some])
            if np.linalg.matrix_rank(part) == len(part):
                flags = self.family[some].diverging(part, scores[..., some])
                if not flags.any():
                    return flags
        return self.family.diverging(matrix, scores)


def term_statistics(
    formula: Formula, design: Design, standardised: np.ndarray, weights: np.ndarray
) -> dict[str, Any]:
    """Give the fields of `Statistics` that order and round a printed formula.

    `standardised` holds the coefficients of the design's rows, for each of the model's scores.
    """
    matrix, shares = design.matrix, weights / weights.sum()
    ends = np.array([matrix.min(axis=1), matrix.max(axis=1)]) * design.scales + design.means
    step = max(len(shares) // _FIRST_LOOK, 1)
    sample, shares = matrix[1:, ::step], shares[::step] / shares[::step].sum()
    deviations = (sample - (sample @ shares)[:, None]) * np.sqrt(shares)

    def spread(chosen: Any) -> float:
        parts = standardised[:, 1:][:, chosen] @ deviations[chosen]
        return float(f"{np.hypot.reduce(parts, axis=None, initial=0):.6g}")

    columns = [{factor.column for factor in term} for term in formula.terms]
    return {
        # Rounded up, so that no cell of a training row can be read back.
        "term_sizes": tuple(float(f"{1.06 * size:.2g}") for size in abs(ends).max(axis=0)),
        "strengths": {name: spread([name in own for own in columns]) for name in formula.columns},
        "spread": spread(slice(None)),
    }


def _digits(coefficients: np.ndarray, design: Design) -> int:
    """Count the digits to print. Terms that nearly cancel need more than their sum does."""
    magnitude = (abs(coefficients) @ (np.abs(design.means) + design.scales)).max()
    return min(17, max(6, math.ceil(math.log10(1 + magnitude / _PRINTING_ERROR))))
