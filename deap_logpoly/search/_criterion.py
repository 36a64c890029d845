"""The criterion of a search: a deviance, plus a price for all that a reader has to take in."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from ..expression import POWER_COST, Number
from ..glm import Fit
from ..memo import Memo
from ..polynomial import Monomial, powers
from ..terminals import TrainingSet

ALIASED = 100
"""What a formula pays if one of its terms follows from the others, and so cannot be refitted."""
_SECOND_FORM = 0.5
"""The cost of reading a column in one more form, such as a hinge beside its linear term."""
_SHORT_TABLE = 200
"""Up to so many rows, a regression pays a cost of 1 to follow a column's outliers, as one wild
cell can ruin a prediction. A weak term then takes a logarithm or a hinge. More rows pay less."""
_CACHED_TERMS = 20_000

Part = tuple[int | str, float]
"""A terminal or a column that a formula pays for only once, with its price."""


class Prices(NamedTuple):
    """The deviance that each part of a formula must save.

    Attributes
    ----------
    cost
        For each coefficient, and for each unit of the cost of its functions, knots and powers.
    factor, knot
        In a product: for each factor after the first, and for each hinge or step.
    column
        For each different column.
    """

    cost: float
    factor: float
    knot: float
    column: float


def chance_gain(data: TrainingSet) -> float:
    """Give what the best of a table's m columns gains by chance: about 2 ln m, as in EBIC."""
    return 2 * math.log(max(len(data.cells), 2))


class Criterion:
    """A fit's deviance and ridge, plus the `prices` of its formula.

    Against a real target a coefficient costs ln(rows), as in BIC, and a further factor half
    of that plus what chance would gain. A search against a reference, which has little noise, has
    its own prices.

    Parameters
    ----------
    scores
        The number of coefficients that a term has.
    design_effects
        Where rows come in units, the factor on the prices of each column's terms.
    least_deviance
        That of the reference, from which the deviance then counts.
    is_bic
        Price only the coefficients. That is enough where no search minimises the criterion, and
        it merely chooses from a finished front, as under the paper's settings.

    Attributes
    ----------
    column_penalty
        What a term must gain beyond its penalty to be no chance find.
    """

    def __init__(
        self,
        data: TrainingSet,
        rows: float,
        ridge: float,
        scores: int,
        design_effects: Mapping[str, float],
        prices: Prices | None = None,
        least_deviance: float = 0.0,
        *,
        is_bic: bool = False,
    ) -> None:
        self.ridge, self._rows, self._scores = ridge, rows, scores
        self._design_effects, self.is_bic = design_effects, is_bic
        self.column_penalty, bic = 0.0 if prices else chance_gain(data), math.log(max(rows, 2))
        self.prices = prices or Prices(bic, bic / 2 + self.column_penalty, knot=0, column=0)
        self._fits_target = not prices
        self._estimates_dispersion = not prices and not data.rows.classes
        self._terminals, self._least_deviance = data.terminals, least_deviance
        self._outlying = frozenset() if data.rows.classes else data.outlying
        self._known = Memo(self._penalty, _CACHED_TERMS)
        self._shared = Memo(self._shared_parts, _CACHED_TERMS)

    def ridges(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Return the ridge of the intercept and of each term."""
        return np.array([0.0] + [self.ridge] * len(terms))

    def of_fit(self, terms: Sequence[Monomial], design: np.ndarray, fit: Fit) -> float:
        """Add the penalties and the ridge to a fit's deviance."""
        slopes = fit.coefficients[..., 1:].ravel()
        total = fit.deviance - self._least_deviance + self.ridge * float(slopes.dot(slopes))
        total += self.penalty(terms)
        # The ridge would reward spreading one effect over terms that say the same.
        return total + ALIASED if is_aliased(design) else total

    def penalty(self, terms: Sequence[Monomial]) -> float:
        """Give all that a formula pays for its terms."""
        parts = {part for term in terms for index in term for part in self._shared.get(index)}
        shared = math.fsum(price for _, price in parts)
        return float(self.term_penalties(terms).sum()) + shared + self.aicc_correction(len(terms))

    def chance_penalty(self, terms: Sequence[Monomial]) -> float:
        """Give what a formula must gain for none of its terms to be a chance find."""
        return self.penalty(terms) + self.column_penalty * sum(map(self.design_effect, terms))

    def term_penalties(self, terms: Sequence[Monomial]) -> np.ndarray:
        """Give what each term pays by itself. The constant, which is the empty term, is free."""
        return np.array([self._known.get(term) for term in terms])

    def shared_penalties(self, terms: Sequence[Monomial]) -> tuple[np.ndarray, np.ndarray]:
        """List what is paid once, however many terms have it: the columns and their forms.

        Give flags of shape (terms, those parts), and the price of each part.
        """
        indices = [index for term in terms for index in term]
        terminals, columns = np.unique(np.array(indices, dtype=int), return_inverse=True)
        has_terminal = np.zeros((len(terms), len(terminals)))
        has_terminal[np.arange(len(terms)).repeat(list(map(len, terms))), columns] = 1
        own, places = list(map(self._shared.get, terminals.tolist())), dict[Part, int]()
        numbers = [places.setdefault(part, len(places)) for parts in own for part in parts]
        has_part = np.zeros((len(terminals), len(places)))
        has_part[np.arange(len(own)).repeat(list(map(len, own))), numbers] = 1
        return (has_terminal @ has_part).clip(max=1), np.array([price for _, price in places])

    def factor_penalties(self, parents: Sequence[Monomial]) -> np.ndarray:
        """Give what it adds to the penalty of a factor to multiply it by each of some terms."""
        change = self.prices.factor - self._scores * self.prices.cost
        return np.where(list(map(bool, parents)), self.term_penalties(parents) + change, 0)

    def design_effect(self, term: Monomial) -> float:
        """Give the greatest design effect among a term's columns."""
        if not self._design_effects:
            return 1.0
        return max(self._design_effects.get(self._terminals[i].column, 1.0) for i in term)

    def aicc_correction(self, terms: int) -> float:
        """Give Hurvich and Tsai's penalty, which keeps a short table from being fitted exactly."""
        if not self._estimates_dispersion:
            return 0.0
        coefficients = terms + 1
        spare_rows = max(self._rows - coefficients - 1, 0.1)
        return 2 * coefficients * (coefficients + 1) / spare_rows

    def _shared_parts(self, index: int) -> list[Part]:
        """Each form of a number has a price, and its column gives that of the first one back."""
        factor, second_form = self._terminals[index], _SECOND_FORM * self.prices.cost
        parts: list[Part] = [(factor.column, self.prices.column * self.design_effect((index,)))]
        if isinstance(factor.cell, Number) and not (self.is_bic or self._is_a_bit(index)):
            parts += [(index, second_form), (factor.column, -second_form)]
        return [part for part in parts if part[1]]

    def _is_a_bit(self, index: int) -> bool:
        """Tell a number with two values. Its forms fit a target alike, and so are no choice."""
        cell = self._terminals[index].cell
        return self._fits_target and isinstance(cell, Number) and cell.is_binary

    def _penalty(self, term: Monomial) -> float:
        if not term:
            return 0.0
        prices, forms = self.prices, 0.0
        if self.is_bic:
            return self._scores * prices.cost * self.design_effect(term)
        for index, power in powers(term):
            factor = self._terminals[index]
            if len(term) > 1 and self._is_a_bit(index):
                continue
            rises = math.ceil(power * abs(factor.exponent)) - 1
            forms += factor.cost + factor.surcharge + rises * POWER_COST
            if factor.column in self._outlying and not (factor.cost or factor.is_bounded):
                forms += min(1, _SHORT_TABLE / self._rows)
        if len(term) == 1 and self._terminals[term[0]].is_complement:
            forms += _SECOND_FORM
        # A further bit only narrows a condition, and so pays for nothing but chance.
        bits = min(sum(map(self._is_a_bit, set(term))), len(set(term)) - 1)
        product = (len(set(term)) - 1 - bits) * prices.factor + bits * self.column_penalty
        if len(set(term)) > 1:
            product += prices.knot * sum(self._terminals[i].has_knot for i in set(term))
        return ((self._scores + forms) * prices.cost + product) * self.design_effect(term)


def is_aliased(design: np.ndarray) -> bool:
    """Tell whether one of a design's terms follows from the others."""
    gram = design @ design.T
    factor, failed = dpotrf(gram)
    return bool(failed or (factor.diagonal() ** 2 < 1e-9 * gram.diagonal()).any())
