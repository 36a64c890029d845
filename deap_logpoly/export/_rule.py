"""What an export prints, and the spelling of a polynomial that all of them share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..expression import Expression, Label, Operation, Score
from ..formula import Formula


@dataclass(frozen=True)
class Rule:
    """How a model scores a row. Its defaults are those of a regression.

    Attributes
    ----------
    target
        The name of what is predicted.
    scores
        A short name for each of the formula's polynomials.
    probabilities
        For each class whose probability is given, how it follows from the scores.
    prediction
        How the predicted label or number does.
    """

    formula: Formula
    target: str
    scores: tuple[str, ...]
    probabilities: Mapping[Label, Expression] = field(default_factory=dict)
    prediction: Expression = field(default_factory=Score)

    @property
    def per_class(self) -> bool:
        """Whether each class has a score and a probability of its own."""
        return len(self.scores) > 1

    @property
    def mean(self) -> Operation | None:
        """How a predicted number follows from the score, if it is not the score itself."""
        return self.prediction if isinstance(self.prediction, Operation) else None

    @property
    def outputs(self) -> dict[str, Expression]:
        """The columns of a scored table."""
        probabilities = {
            f"probability_{label}" if self.per_class else "probability": value
            for label, value in self.probabilities.items()
        }
        return probabilities | {"prediction": self.prediction}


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
