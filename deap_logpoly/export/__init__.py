"""Printers of a model's `Rule`. Each knows the nodes of an expression, and no task or function."""

from ._latex import to_latex
from ._names import event_text, has_logarithm, quoted, symbol_count, term_name, term_names
from ._python import to_python
from ._rule import Reasons, Rule, exact
from ._sympy import to_sympy
from ._text import Layout, formula_text, one_line, to_text


def to_sql(
    rule: Rule, dialect: str | None, table: str | None, reasons: Reasons | None, typed: bool
) -> str:
    """Write SQL. SQLGlot is slow to import, so it is loaded only here."""
    from ._sql import write_sql

    return write_sql(rule, dialect, table, reasons, typed)
