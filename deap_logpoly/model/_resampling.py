"""What a search decided about its front, and what resampled searches say on unseen rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..expression import IsCode
from ..formula import Formula

UNSTABLE = 0.6
"""A column that a smaller share of the resampled searches use is pointed out."""
_CONVINCING = 0.05


@dataclass(frozen=True)
class Decision:
    """An estimator's choice from its front. Every member carries the same.

    Attributes
    ----------
    chosen_terms
        The number of terms of the chosen member.
    has_signal
        Whether a formula was preferred to the constant, or to the required terms alone.
    p_value
        The evidence of a signal, if it was tested.
    best_guess
        Without a signal, the terms of the member that would have been chosen.
    """

    chosen_terms: int
    has_signal: bool
    p_value: float | None = None
    best_guess: tuple[str, ...] = ()

    @property
    def is_weak(self) -> bool:
        """Whether the signal may well be chance."""
        return (self.p_value or 0) > _CONVINCING

    def verdict(self, formula: Formula) -> list[str]:
        """Say if the chosen member is doubtful."""
        if len(formula.terms) != self.chosen_terms:
            return []
        if not self.has_signal:
            return [self._no_signal(formula)]
        weak = f"The evidence of a signal is weak ({self.p_text()}): it may be chance."
        return [weak] if self.is_weak else []

    def _no_signal(self, formula: Formula) -> str:
        if formula.terms and len(self.best_guess) <= len(formula.terms):
            return (
                "The formula holds only the required terms, and was compared with no longer one: "
                "max_terms, or another limit, leaves no room beside them."
            )
        simpler = "the required terms alone" if formula.terms else "the constant model"
        text = f"No formula beats {simpler}"
        if self.is_weak:
            text += f" by enough: the evidence of a signal is weak ({self.p_text()})"
        text += (
            ". Either the other columns tell nothing about the target, or there are too few rows "
            "to show it."
        )
        if len(self.best_guess) > len(formula.terms):
            text += f" The front's best guess is its member with {', '.join(self.best_guess)}."
        return text

    def p_text(self) -> str:
        """State the p-value of the signal."""
        return f"p = {self.p_value:.3g}" if (self.p_value or 0) > 0.001 else "p < 0.001"

    def notes(self) -> list[str]:
        """Give the p-value in a sentence, if there is one."""
        sentence = f"The evidence of a signal, against pure noise: {self.p_text()}."
        return [] if self.p_value is None else [sentence]


@dataclass(frozen=True)
class Resampling:
    """What the folds' held-out rows say about a front. Every member carries the same.

    Attributes
    ----------
    folds
        The number of resampled searches.
    losses, scores
        For each number of terms from 0: the held-out loss, and the task's measure.
    linear_score, beats_linear
        The measure of a ridge regression, and whether the chosen size is clearly better. That is
        None if the ridge did not have all inputs.
    stability
        The share of the searches whose formula of the chosen size uses a column, if any does.
    stand_ins
        For a column of the chosen member, the correlated columns that could take its place.
    tried_curves
        Whether the settings allowed hinges or products.
    optimism
        Of two classes, for each number of terms: how much higher the rows of each class score
        when a search has seen them.
    """

    folds: int
    losses: tuple[float, ...]
    scores: tuple[float, ...]
    linear_score: float
    beats_linear: bool | None
    stability: dict[str, float]
    stand_ins: dict[str, tuple[str, ...]]
    tried_curves: bool = True
    optimism: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        if not 0 < len(self.losses) == len(self.scores):
            raise ValueError("There must be a held-out loss and score for each size.")

    def held_out(self) -> pd.DataFrame:
        """Tabulate the held-out loss and score by number of terms."""
        return pd.DataFrame({"loss": self.losses, "score": self.scores}).rename_axis("terms")

    def score(self, terms: int) -> float:
        """Return the held-out score of one size."""
        return self.scores[min(terms, len(self.scores) - 1)]

    def stability_of(self, columns: Sequence[str]) -> pd.Series:
        """Give the share of the searches that use each of these columns."""
        shares = [self.stability.get(column, 0.0) for column in columns]
        return pd.Series(shares, pd.Index(columns, name="column"), dtype=float, name="stability")

    def comparison(self, formula: Formula, measure: str, decision: Decision) -> list[str]:
        """Say if a chosen member with a clear signal is no better than a linear model."""
        terms = len(formula.terms)
        if terms != decision.chosen_terms or decision.is_weak or not decision.has_signal:
            return []
        if _is_linear(formula):
            plain = "A linear model does as well as any: the formula has no hinge or product."
            return [plain] if self.tried_curves else []
        if self.beats_linear is False:
            return [
                f"A ridge regression on all inputs does as well on held-out rows: its {measure} "
                f"is {self.linear_score:.3f}, against {self.score(terms):.3f}."
            ]
        return []

    def notes(self, formula: Formula, measure: str, decision: Decision) -> list[str]:
        """Give a member's held-out score, the stability of its columns, and their stand-ins."""
        notes = [
            f"Held-out {measure} of {self.folds} resampled searches, at this size: "
            f"{self.score(len(formula.terms)):.3f}."
        ]
        if formula.terms and decision.is_weak:
            notes = ["No held-out score is given: with evidence this weak, it would be chance."]
        if formula.columns and decision.has_signal:
            shares = self.stability_of(formula.columns).sort_values(ascending=False, kind="stable")
            listed = ", ".join(f"{name!r} {share:.0%}" for name, share in shares.items())
            notes.append(f"Stability, the share of those searches that use a column: {listed}.")
        notes += [
            f"{' or '.join(map(repr, others[:3]))} can stand in for {column!r}: they are "
            "correlated, and the rows cannot tell which one matters."
            for column, others in self.stand_ins.items()
            if column in formula.columns
        ]
        return notes


def _is_linear(formula: Formula) -> bool:
    """An indicator of one value of a number, such as ``[smoking = 2]``, is no linear term."""
    return all(len(term) == 1 for term in formula.terms) and all(
        factor.in_units and not factor.has_knot and not isinstance(factor.cell, IsCode)
        for factor in formula.factors
    )
