"""What the exports share: the scoring rule, the spelling of a sum, and the choice of reasons."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from ..expression import Function, Label
from ..formula import Formula
from ..tables import argument

_MOST_REASONS = 100
_RESOLUTION = 1e-11


@dataclass(frozen=True)
class Rule:
    """How a model scores a row. Its defaults are those of a least-squares regression.

    Attributes
    ----------
    target, scores
        The name of what is predicted, and a short name for each of the formula's polynomials.
    link
        Turns a single score into a probability or a mean. Several scores go through the softmax.
    labels, cutoff
        The classes. Of two, the second is predicted from a score of `cutoff` upwards. Of more, the
        first of those with the highest score is.
    """

    formula: Formula
    target: str
    scores: tuple[str, ...]
    link: Function | None = None
    labels: tuple[Label, ...] = ()
    cutoff: float = 0.0

    @property
    def per_class(self) -> bool:
        """Whether each class has a score and a probability of its own."""
        return len(self.scores) > 1

    @property
    def scored_labels(self) -> tuple[Label, ...]:
        """The classes that have a score, and whose probability is given."""
        return self.labels[-len(self.scores) :]

    @property
    def outputs(self) -> list[str]:
        """The columns of a scored table: any probabilities, and then the prediction."""
        suffixes = (f"_{label}" if self.per_class else "" for label in self.scored_labels)
        return [*(f"probability{suffix}" for suffix in suffixes), "prediction"]

    def linked(self, score: str, language: str) -> str:
        """Print the probability or the mean of a single score."""
        return self.link.printed([score], language) if self.link else score


def signed_parts(
    coefficients: Sequence[float], terms: Sequence[str], number: Callable[[float], str], times: str
) -> list[str]:
    """List a polynomial's parts as a person writes them: no intercept of 0, and no ``1*``."""
    intercept, *slopes = coefficients
    parts = [number(intercept)] if intercept or not terms else []
    for slope, term in zip(slopes, terms, strict=True):
        # It is 3/x, and not 3*1/x.
        rest = term.removeprefix("1") if term.startswith("1/") else times + term
        product = term if abs(slope) == 1 else number(abs(slope)) + rest
        if parts:
            parts.append(f"- {product}" if slope < 0 else f"+ {product}")
        else:
            parts.append(f"-{product}" if slope < 0 else product)
    return parts


def exact(number: float) -> str:
    """Write a constant in full, without a needless ``.0``."""
    return repr(float(number)).removesuffix(".0")


@dataclass(frozen=True)
class Reasons:
    """A request for the `count` columns that raise a score the most.

    Engines differ in the last bits of a logarithm or a sum. Those bits must not break a tie, nor
    make a reason of a typical cell. So contributions are rounded before they are ranked, to a unit
    that is a tiny share of the size of the row's terms.

    Attributes
    ----------
    reference
        The value of each of the formula's factors in the row that others are compared with.
    direction
        -1 where the prediction falls with the score, so that a reason is what lowers that.
    """

    count: int
    reference: tuple[float, ...]
    direction: int = 1

    smallest_unit = 1e-200
    """Keeps the unit above zero in a row whose terms are all zero."""

    def __post_init__(self) -> None:
        if not (isinstance(self.count, Integral) and 1 <= self.count <= _MOST_REASONS):
            raise ValueError(
                f"{argument('reasons')} must be from 1 to {_MOST_REASONS}, not {self.count}."
            )

    @property
    def names(self) -> list[str]:
        """The names of the columns that hold the reasons."""
        return [f"reason_{place}" for place in range(1, self.count + 1)]

    @staticmethod
    def unit_coefficients(formula: Formula) -> list[float]:
        """Give the coefficients of the unit, a polynomial in ``|factor| + |reference|``."""
        return (_RESOLUTION * np.abs(formula.coefficients).max(axis=0)[1:]).tolist()

    @staticmethod
    def factors(formula: Formula) -> Iterator[dict[int, list[int]]]:
        """For each term, sort the positions of its factors by the position of their column."""
        for term in formula.positions:
            by_column = defaultdict(list)
            for place in term:
                by_column[formula.columns.index(formula.factors[place].column)].append(place)
            yield by_column

    @staticmethod
    def quadrature(columns: int) -> list[tuple[float, float]]:
        """List the steps and weights that average a product of the other columns along a path."""
        nodes, weights = np.polynomial.legendre.leggauss((columns + 1) // 2)
        return list(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
