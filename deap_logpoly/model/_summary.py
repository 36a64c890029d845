"""A model's summary: its rule, its tables and its messages."""

import html
import textwrap
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..export import Layout, quoted, term_names, to_text
from ..formula import Formula
from ._effects import critical_value, effects
from ._layout import rounded_layout, term_order
from ._messages import fit_notes, messages
from ._record import Record
from ._wording import WIDTH, aligned_texts, bullets, pair_text, value_text


def summary(record: Record, confidence: float, verdicts: bool = True) -> str:
    """Join the scoring rule, the fit, the effects, the coefficients and the messages."""
    table = _in_reading_order(record, coefficient_table(record, confidence))
    sections = [
        rule_text(record, rounded_layout(record), "{:.6g}".format),
        _paragraphs([*(messages(record, "verdict") if verdicts else ()), fit_notes(record)[0]]),
        _bullets("History", messages(record, "history")),
        _effects_text(record, confidence),
        "Coefficients\n" + readable(table, confidence).to_string(),
        _bullets("Notes", messages(record, "resampling", "note", "lack", "reference")),
        _bullets("Data notices", messages(record, "notice", "caution")),
    ]
    return "\n\n".join(section for section in sections if section)


def rule_text(record: Record, layout: Layout, number: Callable[[float], str]) -> str:
    """Write all that is needed to score a row by hand."""
    decision = record.task.decision_text(record.cutoff, record.cutoff_reason, number)
    return f"{to_text(record.rule, layout)}\n{decision}".rstrip("\n")


def notebook_html(formula: str, table: pd.DataFrame, notes: Sequence[str]) -> str:
    """Show a formula, its `table` of coefficients and its notes in a notebook."""
    rows = table.to_html(float_format="{:.5g}".format, na_rep="")
    items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
    # The classes keep MathJax from reading dollar signs in users' names.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<pre>{html.escape(formula)}</pre>{rows}<ul>{items}</ul></div>"
    )


def coefficient_table(record: Record, confidence: float) -> pd.DataFrame:
    """Tabulate the coefficients with their intervals."""
    coefficients = np.ravel(record.formula.coefficients)
    errors = np.array(record.statistics.standard_errors, dtype=float).ravel()
    margins = critical_value(record, confidence) * errors
    columns = {
        "coefficient": coefficients,
        "standard_error": errors,
        "lower": coefficients - margins,
        "upper": coefficients + margins,
    }
    if record.task.ratio:
        meaningful = np.array([False, *_stands_alone(record.formula)]) & ~np.isnan(errors)
        with np.errstate(over="ignore"):
            ratios = np.exp([coefficients, columns["lower"], columns["upper"]])
        columns.update(
            zip(record.task.effect_names, np.where(meaningful, ratios, np.nan), strict=True)
        )
    rows = np.array([round(record.statistics.rows), *record.profile.term_rows], dtype=float)
    columns["rows"] = np.tile(rows, len(record.formula.coefficients))
    labels, names = record.task.scored_labels, ["intercept", *term_names(record.formula)]
    index = pd.Index(names * len(labels), name="term")
    if len(labels) > 1:
        index = pd.MultiIndex.from_arrays(
            [pd.Index(labels, name="class").repeat(len(names)), index]
        )
    return pd.DataFrame(columns, index)


def _stands_alone(formula: Formula) -> list[bool]:
    """Tell for each term whether it alone gives the effect of one unit of its column."""
    others = {factor.column for term in formula.terms if len(term) > 1 for factor in term}
    others |= {factor.column for factor in formula.factors if not factor.in_units}
    return [term[0].column not in others for term in formula.terms]


def readable(table: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Give a table of coefficients the digits and headings that it has wherever people read it."""
    cells = table.map("{:,.5g}".format)
    for estimate in (table.filter(["coefficient", "lower", "upper"]), table.filter(like="ratio")):
        cells[estimate.columns] = [aligned_texts(row, 5) for row in estimate.to_numpy()]
    if "rows" in table:
        cells["rows"] = table["rows"].map("{:,.0f}".format)
    headings = {
        "standard_error": "std. error",
        "lower": f"{100 * confidence:g}% interval: from",
        "upper": "to",
    }
    headings |= {name: "ratio: from" for name in table.columns if name.endswith("ratio_lower")}
    headings |= {name: "ratio: to" for name in table.columns if name.endswith("ratio_upper")}
    headings = {name: headings.get(name, name.replace("_", " ")) for name in table.columns}
    cells = cells.mask(table.isna(), "-").rename(columns=headings)
    return cells.rename_axis([None] * table.index.nlevels)


def _in_reading_order(record: Record, table: pd.DataFrame) -> pd.DataFrame:
    """Order a table of coefficients like the printed formula. Its ratios give way to effects."""
    order = np.array([-1, *term_order(record)]) + 1
    table = table.iloc[[start + i for start in range(0, len(table), len(order)) for i in order]]
    if record.task.ratio and (record.changes or not record.formula.terms):
        table = table.drop(columns=[name for name in table if name.startswith(record.task.ratio)])
    return table


def _effects_text(record: Record, confidence: float) -> str:
    """Print the effects in the training rows, beside the stability of each column."""
    task = record.task
    if not record.changes:
        return ""
    names, parts = task.effect_names, []
    for label in task.scored_labels:
        table = effects(record, None, label, confidence)
        shown = pd.DataFrame(map(pair_text, table["start"], table["end"]), columns=["from", "to"])
        if label is not None:
            shown.insert(0, "class", value_text(str(label)))
        texts = [aligned_texts(row, 3) for row in table[names].to_numpy()]
        shown[names[0].replace("_", " ")] = [effect for effect, _, _ in texts]
        shown[f"{100 * confidence:g}% interval"] = [
            "-" if lower == "-" else f"{lower} to {upper}" for _, lower, upper in texts
        ]
        if record.resampling:
            shares = record.resampling.stability_of(list(table["column"]))
            shown["stability"] = [f"{share:.0%}" for share in shares]
        parts.append(shown.set_axis([quoted(column) for column in table["column"]]))
    legend = (
        "A number moves from its lower to its upper quartile, or further if those are equal, and a "
        "level is set against the commonest. The other columns stay as they are."
    )
    numbers = [change.column for change in record.changes if isinstance(change.end, float)]
    if any(numbers.count(name) > 1 and record.formula.number_of(name) for name in numbers):
        legend += " A number that acts mostly in a tail has a further row for that range."
    acting = {change.column for change in record.changes if any(change.terms)}
    if idle := [column for column in record.formula.columns if column not in acting]:
        legend += (
            f" Only other values of {', '.join(map(quoted, idle))} change the score; the formula "
            "shows which."
        )
    if record.resampling:
        legend += " Stability is the share of the resampled searches that use the column."
    return f"Effects\n{pd.concat(parts).to_string(col_space=8)}\n{_paragraphs([legend])}"


def _paragraphs(texts: Sequence[str]) -> str:
    """Wrap each text to the page's width."""
    return "\n".join(textwrap.fill(text, WIDTH) for text in texts)


def _bullets(heading: str, notes: Sequence[str]) -> str:
    """List some notes under a heading, or give nothing if there are none."""
    return f"{heading}\n{bullets(notes)}" if notes else ""
