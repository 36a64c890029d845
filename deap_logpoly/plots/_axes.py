"""What all plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, ScalarFormatter


def axes(ax: Axes | None, **labels: str) -> Axes:
    """Label the given Axes, or those of a new figure. Only that needs pyplot and a backend."""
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
    ax.locator_params(axis="x", nbins=4)
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        if isinstance(axis.get_major_formatter(), ScalarFormatter) and high - low >= 10_000:
            axis.set_major_formatter(EngFormatter(sep=""))


def draw_intervals(ax: Axes, labels: Sequence[object], values: Any, lower: Any, upper: Any) -> None:
    """Draw one row for each label, from the top: a dot, and a line for its interval."""
    places = range(len(labels))
    ax.hlines(places, lower, upper)
    ax.plot(values, places, "o")
    ax.set_yticks(places, list(map(literal, labels)))
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)
