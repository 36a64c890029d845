"""Self-contained HTML pages about a fitted model."""

from ._pages import html_report, validation_page
from ._tables import front_table

__all__ = ["front_table", "html_report", "validation_page"]
