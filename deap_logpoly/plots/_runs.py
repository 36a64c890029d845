"""Plots of trees, runs and comparisons of runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ._axes import axes, draw_intervals, literal

if TYPE_CHECKING:
    from deap import gp, tools

_PROGRESS = "progress_at_"
_SYMBOLS = {"PLUS": "+", "MULT": "\N{MULTIPLICATION SIGN}"}


def plot_tree(
    tree: gp.PrimitiveTree, names: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw any tree. Its inputs have the terminals' names, or `names` such as ``toolbox.names``."""
    from deap import gp  # Only here, so that the plots of a finished model load no DEAP.

    ax = axes(ax)
    nodes, edges, _ = gp.graph(tree)
    depths = np.zeros(len(tree))
    for parent, child in edges:
        depths[child] = depths[parent] + 1
    # Leaves stand side by side, and each operator above the middle of its operands.
    places = np.cumsum([node.arity == 0 for node in tree], dtype=float)
    for parent in reversed(nodes):
        if children := [child for above, child in edges if above == parent]:
            places[parent] = places[children].mean()
    for edge in edges:
        ax.plot(places[list(edge)], -depths[list(edge)], color="0.6", zorder=1)
    for node, place, depth in zip(tree, places, depths, strict=True):
        if node.arity:
            label, color = _SYMBOLS.get(node.name, node.name), "#dbe9f6"
        else:
            label, color = _terminal_label(node, names), "#fdebd0"
        box = {"boxstyle": "round,pad=0.4", "facecolor": color, "edgecolor": "0.4"}
        ax.text(place, -depth, literal(label), ha="center", va="center", bbox=box)
    ax.set(xlim=(0.5, places.max() + 0.5), ylim=(-depths.max() - 0.5, 0.5))
    ax.set_axis_off()
    return ax


def _terminal_label(node: gp.Terminal, names: Sequence[str] | None) -> str:
    if node.name.startswith("ARG") and names is not None:
        return names[int(node.name.removeprefix("ARG"))]
    return f"{node.value:.3g}" if isinstance(node.value, float) else str(node.value)


def plot_history(logbook: tools.Logbook, field: str = "best", *, ax: Axes | None = None) -> Axes:
    """Plot one field of a run's logbook by generation."""
    if field not in logbook[0]:
        raise ValueError(f"The logbook has the fields {list(logbook[0])}, and not {field!r}.")
    ax = axes(ax, xlabel="Generation", ylabel=literal(field))
    ax.plot(*logbook.select("gen", field), drawstyle="steps-post")
    ax.locator_params(axis="x", integer=True)
    return ax


def plot_comparison(intervals: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the differences from the baseline, as `paired_intervals` gives them."""
    if not {"baseline", "metric"} <= set(intervals):
        raise ValueError("plot_comparison needs the result of paired_intervals(results, baseline).")
    baseline, metric = intervals["baseline"].iloc[0], intervals["metric"].iloc[0]
    ax = axes(ax)
    ax.set_xlabel(f"Difference in {literal(metric)}\nfrom {literal(baseline)}", loc="right")
    ax.axvline(0, color="0.6", linewidth=1)
    labels = intervals.index.to_frame().astype(str).agg(": ".join, axis="columns")
    draw_intervals(ax, labels, intervals["difference"], intervals["lower"], intervals["upper"])
    ax.locator_params(axis="x", nbins=3)  # Differences have long labels.
    return ax


def plot_ranks(summary: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the critical-difference plot of ``summarise(..., over="tables")``.

    Each variant's mean rank has a bar as long as Nemenyi's critical difference. Two variants
    differ at the 5% level if their bars do not overlap.
    """
    if "critical_difference" not in summary.attrs:
        raise ValueError("plot_ranks needs the result of summarise(..., over='tables').")
    ranks, difference = summary["rank"].dropna().sort_values(), summary.attrs["critical_difference"]
    ax = axes(ax, xlabel=f"Mean rank (1 is best)\nCritical difference {difference:.2f}")
    draw_intervals(ax, ranks.index, ranks, ranks - difference / 2, ranks + difference / 2)
    ax.set_xticks(range(1, len(ranks) + 1, 1 + len(ranks) // 8))
    return ax


def plot_convergence(results: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot each variant's training hypervolume against fits, from what `compare` returned.

    A line is the mean of all runs. Its band is one standard error over the seeds, each averaged
    over the tables. Filter the rows of `results` to show one table or fewer variants.
    """
    if not {"variant", "seed"} <= set(results):
        raise ValueError("plot_convergence needs the result of compare(variants, tables).")
    progress = results.set_index(["variant", "seed"]).filter(like=_PROGRESS).dropna()
    if progress.empty:
        raise ValueError("These runs have no record of their progress. Run the study again.")
    ax = axes(ax, xlabel="Different evaluations", ylabel="Training hypervolume")
    fits, lines = progress.columns.str.removeprefix(_PROGRESS).astype(int), {}
    for variant, runs in progress.groupby("variant", sort=False):
        seeds = runs.groupby("seed").mean()
        mean, error = seeds.mean(), seeds.sem()
        (line,) = ax.plot(fits, mean, marker=".", label=literal(variant))
        ax.fill_between(fits, mean - error, mean + error, color=line.get_color(), alpha=0.15, lw=0)
        lines[literal(variant)] = line
    ax.locator_params(nbins=5)
    # At one column's width, a legend inside the axes would cover the lines.
    style = {"frameon": False, "fontsize": "small", "handlelength": 1, "borderaxespad": 0}
    ax.legend(lines.values(), lines, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, **style)
    return ax
