"""What an export prints, and the spelling of a polynomial that all of them share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..expression import Function, Label
from ..formula import Formula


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
        return self.link.template(language).format(score) if self.link else score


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
