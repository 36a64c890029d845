"""One self-contained HTML page about a fitted model."""

from ._front_table import front_table
from ._page import html_report

__all__ = ["front_table", "html_report"]
