"""Printers of a model's `Rule`. Each knows the nodes of an expression, and no task or variable."""

from ._latex import to_latex
from ._python import to_python
from ._reasons import Reasons
from ._rule import Rule
from ._sympy import to_sympy
from ._text import event_text, formula_text, one_line, quoted, term_names, to_text, variable_name


def to_sql(
    rule: Rule, dialect: str | None = None, table: str | None = None, reasons: Reasons | None = None
) -> str:
    """Write SQL. SQLGlot is slow to import, so it is loaded only here."""
    from ._sql import write_sql

    return write_sql(rule, dialect, table, reasons)


__all__ = [
    "Reasons",
    "Rule",
    "event_text",
    "formula_text",
    "one_line",
    "quoted",
    "term_names",
    "to_latex",
    "to_python",
    "to_sympy",
    "to_text",
    "variable_name",
]
