"""The two forms of the SQL: one expression, or a SELECT that scores a table."""

import re
from collections.abc import Mapping

from scipy.special import expit

from ...tables import argument
from .._names import event_text, quoted
from .._reasons import Reasons
from .._rule import Rule
from ._dialects import Dialect, constant, find_dialect
from ._printer import Printer
from ._reasons import write_reasons

Steps = Mapping[str, Mapping[str, str]]


def write_sql(
    rule: Rule, dialect_name: str | None, table: str | None, reasons: Reasons | None, typed: bool
) -> str:
    """Write a SELECT of a table's columns and a rule's outputs or, without a table, the first."""
    dialect = find_dialect(dialect_name)
    if table is None:
        if reasons or len(rule.scores) > 1:
            raise ValueError(
                f"{'Reasons' if reasons else 'Three or more classes'} do not fit in one SQL "
                "expression. For a SELECT, name the table to score with "
                f"{argument('table', 'NAME')}."
            )
        return f"{_comment(rule)}\n{Printer(rule, dialect, '', typed).outputs[0]}"

    if not all(parts := table.split(".")):
        raise ValueError(f"The table must be given as name or schema.name, not as {table!r}.")
    source = ".".join(map(dialect.quoted, parts)) + " AS t"
    printer = Printer(rule, dialect, "t.", typed, stepwise=reasons is not None)
    values = dict(zip(rule.outputs, printer.outputs, strict=True))
    if typed and len(rule.labels) == 2 and not reasons:
        # The label follows from the probability, so that the sum is written once.
        probability, label = dialect.output_names(values)
        choice = printer.label([f"p.{probability}", constant(expit(rule.cutoff))])
        inner = f"SELECT t.*,{_listed({probability: values['probability']})}\nFROM {source}"
        return f"SELECT {_comment(rule)}\n  p.*,{_listed({label: choice})}\nFROM ({inner}) AS p"
    if reasons:
        values |= write_reasons(reasons, rule.formula, printer, dialect)
    outputs = dict(zip(dialect.output_names(values), values.values(), strict=True))
    lines = [f"SELECT {_comment(rule)}", f"  t.*,{_listed(outputs)}", f"FROM {source}"]
    return "\n".join(lines + _joins(printer.steps, dialect, source))


def _joins(steps: Steps, dialect: Dialect, source: str) -> list[str]:
    """Make the steps' values known in each row, without adding them to the table's columns."""
    if not steps:
        return []
    if form := dialect.lateral:
        return [form.format(_listed(values), f"{step}_") for step, values in steps.items()]
    # Without LATERAL, each distinct outcome of the first step is scored, and its rows look it up.
    (last, first), *others = steps.items()
    tables = [f"logpoly_{last} AS MATERIALIZED (SELECT DISTINCT{_listed(first)}\nFROM {source})"]
    for step, values in others:
        select = f"SELECT s.*,{_listed(values)}\nFROM logpoly_{last} AS s"
        tables.append(f"logpoly_{step} AS MATERIALIZED ({select})")
        last = step
    return [
        "LEFT JOIN (WITH " + ",\n".join(tables) + f"\nSELECT * FROM logpoly_{last}) AS s",
        "  ON " + "\n  AND ".join(f"s.{name} = {value}" for name, value in first.items()),
    ]


def _listed(values: Mapping[str, str]) -> str:
    return ",".join(f"\n  {value} AS {name}" for name, value in values.items())


def _comment(rule: Rule) -> str:
    """Say what is scored. Spaces keep users' text from ending the comment or naming a variable."""
    match rule.scored_labels:
        case []:
            text = f"The prediction of {quoted(rule.target)}"
        case [event]:
            text = f"The probability that {event_text(rule.target, event)}"
        case _:
            text = f"The probability of each class of {quoted(rule.target)}"
    return f"/* {re.sub(r'(?<=[*/$])(?=[*/{(])', ' ', text)} */"
