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


def shorten_numbers(ax: Axes) -> None:
    """Keep long numbers, such as prices, from overprinting one another on linear axes."""
    from matplotlib.ticker import EngFormatter, ScalarFormatter

    ax.locator_params(axis="x", nbins=4)
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        if isinstance(axis.get_major_formatter(), ScalarFormatter) and high - low >= 10_000:
            axis.set_major_formatter(EngFormatter(sep=""))
