"""Figures. Each function draws on `ax`, or on a new figure, and returns the Axes."""

from ._models import plot_calibration, plot_effect, plot_front, plot_roc
from ._runs import plot_comparison, plot_convergence, plot_history, plot_tree

__all__ = [
    "plot_calibration",
    "plot_comparison",
    "plot_convergence",
    "plot_effect",
    "plot_front",
    "plot_history",
    "plot_roc",
    "plot_tree",
]
