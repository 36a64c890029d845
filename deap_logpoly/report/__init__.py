"""Self-contained HTML pages about a fitted model."""

from ._front_table import front_table
from ._pages import html_report, validation_page

__all__ = ["front_table", "html_report", "validation_page"]
