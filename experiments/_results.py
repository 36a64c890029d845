"""Where results and figures are kept, and how they are printed."""

import argparse
import os
import platform
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

ROOT = Path(__file__).parent.parent


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """Start the arguments that every experiment takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--redraw", action="store_true", help="use the saved results; run nothing")
    parser.add_argument("--results", type=Path, default=ROOT / "experiments" / "results")
    parser.add_argument("--figures", type=Path, default=ROOT / "figures")
    return parser


def save_table(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format="%.6g")


def save_figure(figure: plt.Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
    plt.close(figure)


def panels(columns: int = 1, rows: int = 1, size: tuple[float, float] = (5.6, 4.2), **keywords):
    """Make a figure whose panels each have the given size."""
    figure, axes = plt.subplots(
        rows, columns, figsize=(size[0] * columns, size[1] * rows), layout="constrained", **keywords
    )
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def show(title: str, table: pd.DataFrame | pd.Series, digits: int = 3) -> None:
    print(f"\n{title}\n{table.round(digits).to_string()}")


def machine() -> str:
    """Describe where timings were taken."""
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "deap"))
    hardware = f"{platform.machine()}, {os.cpu_count()} cores"
    return f"{hardware}, Python {platform.python_version()}, {packages}"
