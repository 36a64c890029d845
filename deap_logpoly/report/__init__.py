"""Self-contained HTML pages about a fitted model."""

from ._pages import html_report, validation_page
from ._tables import choice_table, front_table
