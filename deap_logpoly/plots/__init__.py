"""Figures. Each function draws on `ax`, or on a new figure, and returns the Axes."""

from ._axes import literal as literal
from ._axes import shorten_numbers as shorten_numbers
from ._effects import plot_effect, plot_interaction
from ._models import plot_calibration, plot_explanation, plot_forest, plot_front, plot_roc
from ._runs import plot_comparison, plot_convergence, plot_history, plot_ranks, plot_tree

__all__ = [
    "plot_calibration",
    "plot_comparison",
    "plot_convergence",
    "plot_effect",
    "plot_explanation",
    "plot_forest",
    "plot_front",
    "plot_history",
    "plot_interaction",
    "plot_ranks",
    "plot_roc",
    "plot_tree",
]
