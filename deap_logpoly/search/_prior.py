"""What a model pays for its terms and coefficients."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from ..glm import Fit
from ..polynomial import Term
from ..variables import Outcomes, SampleValues
from ._grammar import Grammar

_POWER_SHARE = 0.3
"""Raising a factor's power is a much smaller choice than bringing in another variable."""
_DISCOVERY_RATE = 0.25
_EXPECTED_DISCOVERIES = 5
_ROWS_PER_UNIT = 600
_PER_CLASS = 1.5
"""A further class gives each term another coefficient, which gains about this much by chance."""
_UNBOUNDED = 3
"""A product can run wild at an unseen mix of values. A probability is bounded; a number is not."""
_PLAIN = 0.01
"""The p-value under which a column's slope or bend counts as plain to see."""
_BEND_FLOOR, _BEND_DOUBT = 0.3, 2.0
_ALIASED = 100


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
    surcharges
        With bends, what each variable adds to any term that holds it.
    """

    ridge: float
    per_term: float
    per_variable: float
    surcharges: tuple[float, ...] = ()

    @classmethod
    def for_table(
        cls,
        values: SampleValues,
        sample: Outcomes,
        grammar: Grammar,
        rows: float,
        ridge: float,
        bending: dict[str, float],
    ) -> "Prior":
        """Set the charges from a sample of the table's `rows`, and each column's p-value of a bend.

        Where most variables are related to the target, many shrunken terms predict better than a
        few, so a term is cheap. Where few are, it costs twice the log-odds against a variable
        being one of them. On a long table it must also be worth reading, up to BIC's charge.
        """
        variables, freedom = len(grammar.usable), max(1, sample.classes - 1)
        shares = np.array([sample.association(values[index]) for index in grammar.usable])
        p_values = chdtrc(freedom, sample.weights.sum() * shares)
        related = np.count_nonzero(false_discovery_control(p_values) < _DISCOVERY_RATE)
        curved = {column for column, p_value in bending.items() if p_value < _PLAIN}
        curved_share = len(curved) / (len(bending) + 1)

        sparsity = 2 * math.log(max(1, (variables - related) / (related + _EXPECTED_DISCOVERIES)))
        brevity = min(0.5 + rows / _ROWS_PER_UNIT, math.log(rows))
        per_term = max(sparsity, brevity) + (freedom - 1) * (brevity + _PER_CLASS)
        per_variable = 2 * math.log(max(variables, 2)) * (1 if sample.classes else _UNBOUNDED)
        if not grammar.bends:
            return cls(ridge, per_term, per_variable)

        # A bend costs more the more knots there are, and less the more the table speaks for bends.
        doubt = _BEND_DOUBT * (1 - curved_share) * min(1, _ROWS_PER_UNIT / rows)
        per_bend = math.log(1 + len(grammar.bends) / variables) * (_BEND_FLOOR + doubt)
        # Among so many candidates, a column that shows nothing by itself would get in by chance.
        columns = [variable.column for variable in grammar.variables]
        telling = curved.union(columns[i] for i in np.compress(p_values < _PLAIN, grammar.usable))
        surcharges = tuple(
            per_bend * (index in grammar.bends) + brevity * (column not in telling)
            for index, column in enumerate(columns)
        )
        return cls(ridge, per_term, per_variable, surcharges)

    def penalties(self, terms: list[Term]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def cost(self, term: Term, further: int = 0) -> float:
        """Return the charge for having a term at all, or one with `further` unnamed variables."""
        variables = set(term)
        choices = len(variables) + further - 1 + _POWER_SHARE * (len(term) - len(variables))
        surcharge = sum(map(self.surcharges.__getitem__, variables)) if self.surcharges else 0
        return self.per_term + self.per_variable * choices + surcharge

    def criterion(self, terms: list[Term], design: np.ndarray, fit: Fit) -> float:
        """Add the penalties to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        # The ridge rewards spreading one effect over terms that say the same. Bends offer many such
        # sets, as in x = max(x, 0) - max(-x, 0), and a model that holds one cannot be refitted.
        optimism = fit.optimism + (_ALIASED if self.surcharges and _is_aliased(design) else 0)
        shrinkage = self.ridge * float(slopes.dot(slopes))
        return fit.deviance + optimism + shrinkage + sum(map(self.cost, terms))


def _is_aliased(design: np.ndarray) -> bool:
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
