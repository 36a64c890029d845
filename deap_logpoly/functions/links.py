"""The inverse links, which turn a score into a probability or a mean."""

import numpy as np
from scipy.special import expit

from ..expression import Function

EXP_LIMIT = 700
"""The bound on the argument of exp. A little beyond it, the result leaves the range of doubles."""


def _bounded_exp(x: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(x, -EXP_LIMIT, EXP_LIMIT))


EXP = Function(
    "exp of the score",
    _bounded_exp,
    sql="EXP({})",
    python=f"math.exp(min(max({{}}, -{EXP_LIMIT}), {EXP_LIMIT}))",
    sympy="exp({}, evaluate=False)",
    latex="e^{{{}}}",
    text="exp({})",
    slopes=(1,),
)
LOGISTIC = Function(
    "logistic of the score",
    expit,
    sql="(1e0 / (1e0 + EXP(-{})))",
    python="math.exp(min({0}, 0)) / (1 + math.exp(-abs({0})))",
    sympy="1 / (1 + exp(-{}, evaluate=False))",
    latex=r"\frac{{1}}{{1 + e^{{-{}}}}}",
    text="1 / (1 + exp(-{}))",
    slopes=(1,),
)


def _reciprocal_root(x: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(x)


INVERSE_LINKS = {
    "log": EXP,
    "inverse": Function(
        "reciprocal of the score",
        np.reciprocal,
        sql="(1e0 / {})",
        python="1 / {}",
        sympy="1 / {}",
        latex=r"\frac{{1}}{{{}}}",
        text="1/({})",
    ),
    "square": Function(
        "root of the score",
        np.sqrt,
        sql="SQRT({})",
        python="math.sqrt({})",
        sympy="sqrt({})",
        latex=r"\sqrt{{{}}}",
        text="sqrt({})",
    ),
    "inverse_square": Function(
        "reciprocal root of the score",
        _reciprocal_root,
        sql="(1e0 / SQRT({}))",
        python="1 / math.sqrt({})",
        sympy="1 / sqrt({})",
        latex=r"\frac{{1}}{{\sqrt{{{}}}}}",
        text="1/sqrt({})",
    ),
}
"""By the name of a regression's link. A formula's floor keeps its score where these are defined."""
