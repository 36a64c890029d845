"""What a model pays for its terms and coefficients."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from ..glm import Fit
from ..polynomial import Term
from ..variables import Outcomes
from ._grammar import Grammar

_POWER_SHARE = 0.3
"""Raising a factor's power is a much smaller choice than bringing in another variable."""
_DISCOVERY_RATE = 0.25
_EXPECTED_DISCOVERIES = 5
_ROWS_PER_UNIT = 600
_BEND_FLOOR, _BEND_DOUBT = 0.3, 2.0
_RELIEF = 0.5
_CHANCE = 1.5
_UNBOUNDED = 3
"""A product can run wild at an unseen mix of values. A probability is bounded; a number is not."""


@dataclass(frozen=True)
class Prior:
    """The penalties behind the criterion, in units of deviance.

    Attributes
    ----------
    ridge
        For each squared standardised coefficient.
    per_term
        For any term.
    per_variable
        For each variable that a term joins to its first.
    per_bend
        For each of its variables that is one of the `bends`.
    """

    ridge: float
    per_term: float
    per_variable: float
    per_bend: float
    bends: frozenset[int]

    @classmethod
    def for_table(
        cls,
        values: Any,
        grammar: Grammar,
        sample: Outcomes,
        rows: float,
        ridge: float,
        curved: float,
    ) -> "Prior":
        """Set the charges from the variables' `values` in a sample of the table's `rows`.

        Where most variables are related to the class, many shrunken terms predict better than a
        few, so a term is cheap. Where few are, it costs twice the log-odds against a variable
        being one of them. On a long table it must also be worth reading, up to BIC's charge.

        A bend costs more the more knots there are to choose from, and less the greater the share
        of columns that are plainly `curved`. Curves take more terms to draw, so there a term is
        worth reading sooner.
        """
        variables = len(grammar.usable)
        related = _discoveries((values[index] for index in grammar.usable), sample)
        sparsity = 2 * math.log(max(1, (variables - related) / (related + _EXPECTED_DISCOVERIES)))
        brevity = min(0.5 + rows / _ROWS_PER_UNIT, math.log(rows)) * (1 - _RELIEF * curved)
        per_variable = 2 * math.log(max(variables, 2))
        per_bend = math.log(1 + len(grammar.bends) / variables) * (
            _BEND_FLOOR + _BEND_DOUBT * (1 - curved)
        )
        # Each further class gives a term another coefficient, which gains about 1 by chance.
        further = max(0, sample.classes - 2)
        per_term = max(sparsity, brevity) + further * (brevity + _CHANCE)
        if not sample.classes:
            per_variable *= _UNBOUNDED
        return cls(ridge, per_term, per_variable, per_bend, grammar.bends)

    def penalties(self, terms: list[Term]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def cost(self, term: Term) -> float:
        """Return the charge for having a term at all."""
        variables = len(set(term))
        choices = variables - 1 + _POWER_SHARE * (len(term) - variables)
        return (
            self.per_term
            + self.per_variable * choices
            + self.per_bend * len(self.bends.intersection(term))
        )

    def criterion(self, terms: list[Term], fit: Fit) -> float:
        """Add the penalties to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        return (
            fit.deviance
            + fit.optimism
            + self.ridge * float(slopes.dot(slopes))
            + sum(map(self.cost, terms))
        )


def _discoveries(values: Iterable[np.ndarray], sample: Outcomes) -> int:
    """Count the variables whose score test, alone, survives Benjamini and Hochberg's rule."""
    statistics = sample.weights.sum() * np.array([sample.association(x) for x in values])
    p_values = chdtrc(max(1, sample.classes - 1), statistics)
    return int(np.count_nonzero(false_discovery_control(p_values) < _DISCOVERY_RATE))
