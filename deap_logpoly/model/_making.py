"""From a search's terms to its models."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..formula import Formula
from ..glm import Design, Family, TermColumns
from ..polynomial import Monomial
from ..terminals import TerminalValues, TrainingSet
from ._candidates import Candidates
from ._estimation import Estimation
from ._record import FittedFormula, Record
from ._refitting import with_class_weights
from ._task import Task


class SampleFit(NamedTuple):
    """A fit of the same terms to a sample of the rows, with its standardised coefficients."""

    family: Family
    design: Design
    coefficients: np.ndarray


class ModelMaker:
    """Fits terms to all training rows, and builds the task's kind of model from each result."""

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
        self._class_weights = () if class_weights is None else tuple(class_weights.tolist())
        self._ridge, self._solver = ridge, solver
        self._required = [self._shapes(term) for term in data.required]
        texts = [name for name, cells in data.cells.items() if not isinstance(cells, np.ndarray)]
        codes = {name: data.declarations.codes_of(name) for name in data.cells.keys() - set(texts)}
        self._text_columns = tuple(texts)
        self._codes = {name: codes[name] for name in sorted(codes) if codes[name]}

    @cached_property
    def _estimation(self) -> Estimation:
        """The search of a fold makes no model, and so never needs this."""
        data = self._data
        candidates = Candidates(data, slice(None), data.rows.weights)
        search = self._ridge, self._solver, candidates
        return Estimation(self._task, data.rows, data.cells, *search, data.given, data.copy_of)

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
        options |= {"start": start, "restate": True}
        return self._estimation.fit(formula, design, self._monotone, self._places(terms), **options)

    def model(
        self,
        terms: Sequence[Monomial],
        estimate: FittedFormula,
        size: int,
        notices: Sequence[str],
        findings: Mapping[str, Any],
    ) -> Any:
        """Build the model of an `estimate` of some terms, with all that the search has to say."""
        data, formula = self._data, estimate.formula
        record = Record(
            **vars(replace(estimate, cautions=data.leaks + estimate.cautions)),
            **findings,
            task=self._task,
            size=size,
            notices=(*notices, *data.notices),
            levels={name: data.levels[name] for name in formula.columns if name in data.levels},
            monotone=self._monotone,
            candidates=tuple(name for name in data.cells if name not in data.redundant),
            class_weights=self._class_weights,
            functions=data.transforms.functions,
            required_terms=self._places(terms),
            text_columns=self._text_columns,
            orders=dict(data.declarations.orders),
            special_values=self._codes,
        )
        return self._task.model(with_class_weights(record))

    def _places(self, terms: Sequence[Monomial]) -> tuple[int, ...]:
        """Give the positions of the required terms."""
        return tuple(i for i, term in enumerate(terms) if self._shapes(term) in self._required)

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
