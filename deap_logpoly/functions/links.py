"""The inverse links, which turn a score into a probability or a mean."""

import numpy as np
from scipy.special import expit

from ..expression import Function

EXP_LIMIT = 700
"""The bound on the argument of exp. A little beyond it, the result leaves the range of doubles."""


def _bounded_exp(x: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(x, -EXP_LIMIT, EXP_LIMIT))


EXP = Function(
    "exp",
    _bounded_exp,
    sql="EXP({})",
    python=f"math.exp(min(max({{}}, -{EXP_LIMIT}), {EXP_LIMIT}))",
    sympy="exp({}, evaluate=False)",
    latex="e^{{{}}}",
    slopes=(1,),
)
LOGISTIC = Function(
    "logistic",
    expit,
    sql="(1e0 / (1e0 + EXP(-{})))",
    python="math.exp(min({0}, 0)) / (1 + math.exp(-abs({0})))",
    sympy="1 / (1 + exp(-{}, evaluate=False))",
    latex=r"\frac{{1}}{{1 + e^{{-{}}}}}",
    text="1 / (1 + exp(-{}))",
    slopes=(1,),
)
