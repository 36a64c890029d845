"""A model's summary: its rule, its tables and its messages."""

import html
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..export import Layout, quoted, term_names, to_text
from ..expression import Label, Number
from ._confidence import ends
from ._effects import effects
from ._layout import rounded_layout, term_order
from ._messages import fit_notes, messages
from ._record import Record
from ._wording import aligned_texts, bullets, pair_text, paragraphs, sections, value_text

EFFECTS_LEGEND = (
    "A number moves from its lower to its upper quartile, or further if those are equal, and has a "
    "further row if it acts mostly in a tail. A level is set against the commonest one without a "
    "term, and a missing number against its fill. The other columns stay as they are."
)


def summary(record: Record, confidence: float) -> str:
    """Join the scoring rule, the fit, the effects, the coefficients and the messages."""
    return sections(
        rule_text(record, rounded_layout(record), "{:.6g}".format),
        paragraphs(messages(record, "verdict", "comparison")),
        statistics_text(record, confidence),
        bullets(messages(record, "notice", "caution"), "Data notices"),
    )


def statistics_text(record: Record, confidence: float = 0.95) -> str:
    """Print the fit, all effects and the coefficients, with the notes on how to read them."""
    table = _in_reading_order(record, coefficient_table(record, confidence))
    return sections(
        paragraphs(fit_notes(record)[:1]),
        bullets(messages(record, "history"), "History"),
        _effects_text(record, confidence),
        "Coefficients\n" + readable(table, confidence).to_string(),
        bullets(messages(record, "resampling", "note", "lack", "reference"), "Notes"),
    )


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
    each = np.eye(1 + len(record.formula.terms))
    by_score = enumerate(np.array(record.formula.coefficients))
    lower, upper = np.hstack(
        [ends(record, k, each, confidence, row, each > 0) for k, row in by_score]
    )
    columns = {
        "coefficient": coefficients,
        "standard_error": errors,
        "lower": lower,
        "upper": upper,
    }
    if record.task.ratio:
        meaningful = np.array([False, *_has_ratio(record)]) & ~np.isnan(errors)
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


def _has_ratio(record: Record) -> list[bool]:
    """Tell for each term whether it alone gives an effect: of an indicator, or of one unit.

    A level has a ratio only if that is the one in the effects, so that no two references meet.
    """
    formula = record.formula
    others = {factor.column for term in formula.terms if len(term) > 1 for factor in term}
    others |= {factor.column for factor in formula.factors if not factor.in_units}
    found = []
    for term, alone in zip(formula.terms, np.eye(len(formula.terms)), strict=True):
        if record.changes and not isinstance(term[0].cell, Number):
            found.append(any(np.allclose(change.terms, alone) for change in record.changes))
        else:
            found.append(term[0].column not in others)
    return found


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


def _effects_table(record: Record, label: Label | None, confidence: float) -> pd.DataFrame:
    """Write one score's effects in the training rows, indexed by their columns."""
    names, table = record.task.effect_names, effects(record, None, label, confidence)
    shown = pd.DataFrame(map(pair_text, table["start"], table["end"]), columns=["from", "to"])
    texts = [aligned_texts(row, 3) for row in table[names].to_numpy()]
    shown[names[0].replace("_", " ")] = [effect for effect, _, _ in texts]
    shown[f"{100 * confidence:g}% interval"] = [
        "-" if lower == "-" else f"{lower} to {upper}" for _, lower, upper in texts
    ]
    if record.resampling:
        shares = record.resampling.stability_of(list(table["column"]))
        shown["stability"] = [f"{share:.0%}" for share in shares]
    return shown.set_axis([quoted(column) for column in table["column"]])


def leading_effects(record: Record, most: int) -> str:
    """Print at `most` so many effects, from the strongest column. Classes stand side by side."""
    if not record.changes:
        return ""
    tables = {label: _effects_table(record, label, 0.95) for label in record.task.scored_labels}
    table = next(iter(tables.values())).drop(columns="stability", errors="ignore")
    title = "Effects of changing one column"
    if len(tables) > 1:
        scores = [own["effect"].rename(value_text(str(label))) for label, own in tables.items()]
        table = pd.concat([table[["from", "to"]], *scores], axis="columns")
        title = "Effects of changing one column, on each class's score"
    lines = [title, table[:most].to_string(col_space=8)]
    if len(table) > most:
        lines.append(f"Further effects, in the report or from fit --verbose: {len(table) - most}.")
    return "\n".join(lines)


def _effects_text(record: Record, confidence: float) -> str:
    """Print all effects in the training rows, and say how to read them."""
    if not record.changes:
        return ""
    parts = []
    for label in record.task.scored_labels:
        parts.append(_effects_table(record, label, confidence))
        if label is not None:
            parts[-1].insert(0, "class", value_text(str(label)))
    legend = EFFECTS_LEGEND
    acting = {change.column for change in record.changes if any(change.terms)}
    if idle := [column for column in record.formula.columns if column not in acting]:
        legend += (
            f" Only other values of {', '.join(map(quoted, idle))} change the score; the formula "
            "shows which."
        )
    if record.resampling:
        legend += " Stability is the share of the resampled searches that use the column."
    return f"Effects\n{pd.concat(parts).to_string(col_space=8)}\n{paragraphs([legend])}"
