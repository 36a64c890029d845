"""From terms and rows to a formula with its statistics, and from those to a search's models."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..factors import required_sign
from ..formula import Formula
from ..glm import Design, Family, Fit, TermColumns, fit_with_signs, single_threaded
from ..polynomial import Monomial
from ..tables import Cells
from ..terminals import TerminalValues, TrainingSet
from ..training import Rows
from ._effects import Changes
from ._intervals import Errors, widened
from ._messages import near_copies
from ._profile import Profiler
from ._record import FittedFormula, Record
from ._resampling import Resampling
from ._task import Statistics, Task
from ._uncentring import uncentred

_PRINTING_ERROR = 1e-4
_FIRST_LOOK = 3000
"""The rows of a long table in which separation is looked for first."""
_RESIDUALS = 5000
"""So many residuals give the coverage of an interval to within half a percentage point."""
_SEARCH_COST = 3
"""The degrees of freedom that a searched term uses up, as in MARS (Friedman, 1991)."""

StandardErrors = tuple[tuple[float | None, ...], ...]
_CLASS_WEIGHTS = (
    "class_weight has moved the intercept, so the probabilities are those of the weighted "
    "classes. The counts and the measures of fit are those of the rows as they are."
)


class Shrinkage(NamedTuple):
    """Shrunk `scores` for some `rows`, which are fitted in place of their target."""

    rows: np.ndarray
    scores: np.ndarray
    ridge: float


class Estimation:
    """Fits formulas to one set of rows, which have these `cells`.

    `searched` says whether these rows chose the terms. With the `group_shares` of some `groups`,
    the standard errors are cluster-robust.
    """

    def __init__(
        self,
        task: Task,
        rows: Rows,
        cells: Mapping[str, Cells],
        ridge: float = 0.0,
        solver: str = "newton",
        searched: bool = False,
        groups: Any = None,
    ) -> None:
        self.task, self.rows, self.ridge, self.searched = task, rows, ridge, searched
        self.family, self._groups = task.family(rows, solver), groups
        self._counts = tuple(float(rows.weights[rows.y == k].sum()) for k in range(rows.classes))
        self._profiler = Profiler(cells, rows, task)
        self._changes = Changes(cells, rows.observations, stored=rows)

    def fit(
        self,
        formula: Formula,
        design: Design,
        monotone: Mapping[str, int],
        start: np.ndarray | None = None,
        shrinkage: Shrinkage | None = None,
        criterion: Callable[[np.ndarray, Fit], float] | None = None,
        errors: Errors | None = None,
    ) -> FittedFormula:
        """Fit the `design` of a formula, perhaps from standardised coefficients to `start` at.

        With a `shrinkage`, the statistics are still those of the true target. The `criterion` is a
        function of the design matrix and the fit, and by default BIC. A search with folds
        gives the `errors` of its held-out rows.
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
            standardised, penalty = np.atleast_2d(fit.coefficients), np.diag(penalties)
            free = (signs == 0) | standardised.any(axis=0)
            # A refit leaves the terms as the user knows them.
            if self.searched:
                formula, design, mixing = uncentred(formula, design)
                standardised = standardised @ np.linalg.inv(mixing)
                penalty = mixing @ penalty @ mixing.T
            coefficients = standardised @ design.to_original_units().T
            formula = formula.with_coefficients(family.basis @ coefficients)
            formula = replace(formula, digits=_digits(coefficients, design))
            matrix = design.matrix if free.all() else design.matrix[free]
            root = self._covariance_root(design, matrix, fit.scores, penalty, free)
            bounded = free.copy()
            bounded[free] = ~self._diverging(matrix, fit.scores)
            standard_errors, correlations = _errors_and_correlations(root, bounded)
            statistics = self.statistics(
                matrix,
                fit,
                errors=errors,
                standard_errors=standard_errors,
                correlations=correlations,
                ridge=self.ridge if formula.terms and not shrinkage else 0.0,
                shrunk=shrinkage is not None,
                groups=None if self._groups is None else self._groups.shape[0],
                **term_statistics(formula, design, family.basis @ standardised, self.rows.weights),
            )
            cautions = self.task.advice(self.rows, design.matrix)
            cautions += near_copies(formula, design, standardised, self.rows.weights)
        return self.estimate(formula, statistics, value, cautions)

    def estimate(
        self, formula: Formula, statistics: Statistics, criterion: float, cautions: Sequence[str]
    ) -> FittedFormula:
        """Add these rows' profile and effects to a fitted formula."""
        profile, changes = self._profiler.profile(formula), self._changes.of(formula)
        return FittedFormula(
            formula, statistics, profile, changes, criterion, tuple(cautions), lacks=()
        )

    def bic(self, fit: Fit, parameters: int) -> float:
        """Give Schwarz's criterion."""
        return fit.deviance + math.log(self.rows.observations.sum()) * parameters

    def statistics(
        self, matrix: np.ndarray, fit: Fit, errors: Errors | None = None, **others: Any
    ) -> Statistics:
        """Measure a fit, whose free parameters have the design `matrix`."""
        rows, scores = self.rows, self.family.model_scores(fit.scores)
        events = self.task.events(rows)
        return Statistics(
            rows=float(rows.observations.sum()),
            counts=self._counts,
            deviance=float(fit.deviance),
            measures=self.task.measures(rows.y, scores, rows.weights),
            searched=self.searched,
            dispersion=self.task.dispersion(rows, self.family, fit, len(matrix)),
            events=None if events is None else float(events.sum()),
            errors=errors or self._errors(matrix, fit.scores),
            **others,
        )

    def _errors(self, matrix: np.ndarray, scores: np.ndarray) -> Errors | None:
        """Learn a regression's errors from leave-one-out scores, which one Newton step gives.

        They are widened if the same rows chose the terms.
        """
        step, terms = math.ceil(len(self.rows.y) / _RESIDUALS), len(matrix) - 1
        rows, matrix, scores = self.rows[::step], matrix[:, ::step], scores[..., ::step]

        def left_out_and_fitted() -> np.ndarray:
            residuals, variances = self.family[::step].working_values(scores)
            inverse = np.linalg.pinv(step * (matrix * variances) @ matrix.T, hermitian=True)
            reach = (inverse @ matrix * matrix).sum(axis=0) / np.maximum(rows.observations, 1)
            left_out = scores - reach * residuals / np.maximum(1 - reach * variances, 0.01)
            return self.family.basis @ np.array([[left_out], [scores]])

        errors = self.task.errors(rows, left_out_and_fitted, len(rows.y))
        if errors is None or not self.searched:
            return errors
        freedom = max(self.rows.count - terms, 1)
        return widened(errors, 1 / max(1 - (_SEARCH_COST - 1) * terms / freedom, 0.5))

    def _covariance_root(
        self,
        design: Design,
        matrix: np.ndarray,
        scores: np.ndarray,
        penalty: np.ndarray,
        free: np.ndarray,
    ) -> np.ndarray:
        """Return R, with R R' the covariance of all coefficients in original units, score by score.

        It comes from the penalised information, or with groups from the sandwich of Liang and Zeger
        (1986). The `matrix` has the `free` rows of the design. Other coefficients are held at 0.
        """
        basis = self.family.basis
        penalty = np.kron(np.eye(basis.shape[1]), penalty[np.ix_(free, free)])
        to_original_units = np.kron(basis, design.to_original_units()[:, free])
        if self._groups is None:
            values, vectors = np.linalg.eigh(self.family.information(matrix, scores) + penalty)
            return to_original_units @ vectors / np.sqrt(np.maximum(values, 1e-12))
        residuals, variances = self.family.working_values(scores)
        dispersion = np.nan_to_num(self.family.dispersion(scores, len(matrix)), posinf=1.0)
        bread = self.family.hessian_of(matrix)(variances) + dispersion * penalty
        sums = np.hstack([self._groups @ (matrix * row).T for row in np.atleast_2d(residuals)])
        (groups, parameters), rows = sums.shape, self.rows.count
        correction = groups / (groups - 1) * (rows - 1) / max(rows - parameters, 1)
        filling = np.transpose(np.linalg.qr(sums, mode="r")) * math.sqrt(correction)
        return to_original_units @ np.linalg.pinv(bread, hermitian=True) @ filling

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


def _errors_and_correlations(
    root: np.ndarray, bounded: np.ndarray
) -> tuple[StandardErrors, tuple[tuple[float, ...], ...]]:
    """Split the root of a covariance. Only the `bounded` coefficients get a standard error."""
    # Squares of the entries could overflow.
    lengths = np.hypot.reduce(root, axis=1, initial=0)
    directions = root / np.where(lengths > 0, lengths, 1)[:, None]
    below = np.tril_indices(len(bounded), -1)
    correlations = tuple(
        tuple(np.nan_to_num(block @ block.T)[below].tolist())
        for block in directions.reshape(-1, len(bounded), root.shape[1])
    )
    errors = lengths.reshape(-1, len(bounded)).astype(object)
    errors[:, ~bounded] = None
    return tuple(map(tuple, errors.tolist())), correlations


def group_shares(given: Rows, places: np.ndarray) -> Any:
    """Give each group's share of each fitted row's weight. The `given` rows have these `places`.

    The result is a sparse matrix of shape (groups, fitted rows), or None without several groups.
    """
    if given.groups is None:
        return None
    from scipy.sparse import csr_array  # Slow to import, and scoring never needs it.

    numbers, labels = pd.factorize(given.groups)
    shares = given.weights / np.bincount(places, given.weights)[places]
    return csr_array((shares, (numbers, places))) if len(labels) > 1 else None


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


class SampleFit(NamedTuple):
    """A fit of the same terms to a sample of the rows, with its standardised coefficients."""

    family: Family
    design: Design
    coefficients: np.ndarray


class ModelMaker:
    """Fits terms to all training rows, and builds the task's kind of model from each result.

    `class_weights` move the intercepts, which is all that they change in a logistic law. Weighing
    the rows would look like more evidence.
    """

    def __init__(
        self,
        task: Task,
        data: TrainingSet,
        monotone: Mapping[str, int],
        ridge: float,
        solver: str,
        class_weights: np.ndarray | None,
    ) -> None:
        self._task, self._data, self._monotone = task, data, dict(monotone)
        self._class_weights = class_weights
        groups = group_shares(data.given, data.copy_of)
        self._estimation = Estimation(
            task, data.rows, data.cells, ridge, solver, searched=True, groups=groups
        )
        self._required = [self._shapes(term) for term in data.required]
        texts = [name for name, cells in data.cells.items() if not isinstance(cells, np.ndarray)]
        codes = {name: data.declarations.codes_of(name) for name in data.cells.keys() - set(texts)}
        self._text_columns = tuple(texts)
        self._codes = {name: codes[name] for name in sorted(codes) if codes[name]}

    @cached_property
    def _columns(self) -> TermColumns:
        """The members of a front share most of their terms, so each is standardised only once."""
        return TermColumns(TerminalValues(self._data), self._data.rows.weights)

    def estimate(
        self, terms: Sequence[Monomial], sample: SampleFit | None, **options: Any
    ) -> FittedFormula:
        """Fit some terms. The `options` are those of `Estimation.fit`."""
        design = self._columns.design(terms)
        formula = Formula.unfitted(self._data.schema, list(map(self._data.term, terms)))
        start = None if sample is None else self._start(sample, design)
        return self._estimation.fit(formula, design, self._monotone, start, **options)

    def model(
        self,
        terms: Sequence[Monomial],
        estimate: FittedFormula,
        size: int,
        resampling: Resampling | None,
        notices: Sequence[str],
    ) -> Any:
        """Build the model of an `estimate` of some terms, with all that the search has to say."""
        data, formula, notices = self._data, estimate.formula, [*notices, *self._data.notices]
        if self._class_weights is not None:
            coefficients = np.array(formula.coefficients)
            coefficients[:, 0] += self._task.intercept_shifts(self._class_weights)
            formula = formula.with_coefficients(coefficients)
            notices.append(_CLASS_WEIGHTS)
        required = [i for i, term in enumerate(terms) if self._shapes(term) in self._required]
        fitted: dict[str, Any] = {"formula": formula, "cautions": data.leaks + estimate.cautions}
        record = Record(
            **vars(estimate) | fitted,
            task=self._task,
            size=size,
            notices=tuple(notices),
            levels={name: data.levels[name] for name in formula.columns if name in data.levels},
            monotone=self._monotone,
            resampling=resampling,
            required_terms=tuple(required),
            text_columns=self._text_columns,
            orders=dict(data.declarations.orders),
            special_values=self._codes,
        )
        return self._task.model(record)

    def _shapes(self, term: Monomial) -> Counter[Hashable]:
        """A search may give a required term's factors another centre or bound."""
        return Counter(self._data.terminals[index].shape for index in term)

    def _start(self, sample: SampleFit, design: Design) -> np.ndarray:
        """Write a sample's coefficients for the `design` of all rows.

        A sample balances the classes. That moves a logit's intercept by as much as it moves that
        of the constant model, and leaves the slopes alone (Prentice and Pyke, 1979).
        """
        start = sample.coefficients * np.divide(design.scales, sample.design.scales)
        shifts = np.subtract(design.means, sample.design.means) / sample.design.scales
        start[..., 0] += sample.coefficients @ shifts
        start[..., 0] += self._estimation.family.intercept - sample.family.intercept
        return start
