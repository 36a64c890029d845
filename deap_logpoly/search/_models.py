"""From a tree to the model that a user keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..glm import Family, Gaussian
from ..model import (
    DEFAULT_CUTOFF,
    LogisticPolynomial,
    Record,
    RegressionPolynomial,
    estimate_formula,
    estimate_statistics,
)
from ..running import single_threaded
from ..variables import Classes, TrainingSet
from ._fitting import Fitter
from ._grammar import Grammar
from ._prior import Prior


@dataclass(frozen=True, eq=False)
class ModelMaker:
    """Holds all of the training rows, of which the search may have seen only a sample."""

    data: TrainingSet
    family: Family
    classes: Classes | None
    grammar: Grammar
    prior: Prior

    def model(self, tree: Sequence[Any]) -> LogisticPolynomial | RegressionPolynomial:
        """Fit a tree's polynomial to all training rows, and write it in original units."""
        polynomial = self.grammar.read(tree)
        if polynomial is None:
            raise ValueError("This tree is over the caps on terms, degree or nodes.")
        terms, size = polynomial.ordered(), self.grammar.size(tree, polynomial)
        used = sorted({index for term in terms for index in term})
        values = dict(zip(used, self.data.values(used), strict=True))
        with single_threaded():
            design, fit = Fitter(values, self.family, self.prior).solve(terms)
            formula = estimate_formula(self.data.schema, self.data.variables, terms, design, fit)
            criterion = self.prior.criterion(terms, fit)
            if isinstance(self.family, Gaussian):
                error = self.family.squared_error(fit.scores)
                return RegressionPolynomial(formula, size, criterion, error)
            penalties = self.prior.penalties(terms)
            statistics = estimate_statistics(self.family, design, fit, penalties, searched=True)
        assert self.classes is not None
        record = Record(
            self.classes,
            formula,
            *DEFAULT_CUTOFF,
            statistics,
            size,
            criterion,
            self.data.notices,
            {name: self.data.levels[name] for name in formula.columns if name in self.data.levels},
        )
        return LogisticPolynomial(record)
