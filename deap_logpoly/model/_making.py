"""Making the models of a search, from all of its training rows."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..formula import Formula
from ..glm import Design, Family, Fit, TermColumns
from ..polynomial import Term
from ..variables import SampleValues, TrainingSet
from ._estimation import Estimation, Shrinkage, group_shares
from ._record import Record
from ._task import Task


class SampleFit(NamedTuple):
    """A fit of the same terms to a sample of the rows, with its standardised coefficients."""

    family: Family
    design: Design
    coefficients: np.ndarray


class ModelMaker:
    """Fits terms to all training rows, and wraps each result in the task's kind of model."""

    def __init__(
        self,
        task: Task,
        data: TrainingSet,
        monotone: Mapping[str, int],
        ridge: float,
        solver: str,
        required: Collection[Term] = (),
    ) -> None:
        self._task, self._data, self._monotone = task, data, dict(monotone)
        groups = group_shares(data.grouped, data.copy_of) if data.grouped else None
        self._estimation = Estimation(
            task, data.outcomes, data.cells, ridge, solver, searched=True, groups=groups
        )
        self._required = [self._shapes(term) for term in required]
        texts = [name for name, cells in data.cells.items() if not isinstance(cells, np.ndarray)]
        codes = {name: data.declarations.codes_of(name) for name in data.cells.keys() - set(texts)}
        self._text_columns = tuple(texts)
        self._codes = {name: codes[name] for name in sorted(codes) if codes[name]}

    @cached_property
    def _columns(self) -> TermColumns:
        """The members of a front share most of their terms, so each is standardised only once."""
        every_row: Any = slice(None)
        return TermColumns(SampleValues(self._data, every_row), self._data.outcomes.weights)

    def model(
        self,
        terms: Sequence[Term],
        size: int,
        criterion: Callable[[np.ndarray, Fit], float],
        sample: SampleFit | None = None,
        shrinkage: Shrinkage | None = None,
    ) -> Any:
        """Make one model. `criterion` is a function of its design matrix and its fit."""
        data, design = self._data, self._columns.design(terms)
        formula = Formula.unfitted(data.schema, data.variables, terms)
        start = None if sample is None else self._start(sample, design)
        fields, fit = self._estimation.fit(formula, design, self._monotone, start, shrinkage)
        record = Record(
            task=self._task,
            size=size,
            criterion=criterion(design.matrix, fit),
            notices=data.notices,
            levels={name: data.levels[name] for name in formula.columns if name in data.levels},
            cautions=(*data.leaks, *fields.pop("cautions")),
            monotone=self._monotone,
            required_terms=tuple(
                i for i, term in enumerate(terms) if self._shapes(term) in self._required
            ),
            text_columns=self._text_columns,
            orders=dict(data.declarations.orders),
            special_values=self._codes,
            **fields,
        )
        return self._task.model(record)

    def _shapes(self, term: Term) -> Counter[Hashable]:
        """A search may give a required term's factors another centre or bound."""
        return Counter(self._data.variables[index].shape for index in term)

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
