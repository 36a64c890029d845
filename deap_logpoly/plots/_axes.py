"""What all plots share."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes(ax: Axes | None, **labels: str) -> Axes:
    """Label the given Axes, or those of a new figure. Matplotlib is imported only then."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(layout="constrained")
    ax.set(**labels)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """Keep Matplotlib from reading a user's text as mathematics, or choking on control codes."""
    return "".join(c if c.isprintable() else " " for c in str(text)).replace("$", r"\$")
