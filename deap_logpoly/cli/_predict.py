"""Score a table, and print CSV with the probabilities, if any, and the prediction."""

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..expression import IsMissing
from ..factors import factor_values, read_cells
from ..model import Model, messages, out_of_range, range_notice, record_of, row_intervals
from ..tables import normalised
from ..tables.files import TableFile
from ..tasks import LogisticPolynomial
from ._output import tell
from ._reading import file_options, load_model, number_columns

_FORMULA_START = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def csv_rows(columns: Iterable[Any]) -> str:
    """Join columns into lines. Arrow's own writer would put quotes around every text."""
    lines = pc.binary_join_element_wise(*map(_fields, map(pd.Series, columns)), ",")
    # Most readers would skip an empty line, and the later rows would move up.
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)
    return "\n".join([*lines.to_pylist(), ""])


def _fields(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        # Arrow is six times as quick as `repr`.
        return pa.array(column.to_numpy(), from_pandas=True).cast(pa.string()).fill_null("")
    codes, values = pd.factorize(column)
    fields = [*map(_field, values.tolist()), ""]
    return pa.array(fields, pa.string()).take(codes % len(fields))


def _field(cell: object) -> str:
    """Quote a cell, with an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell)
    text = f"'{cell}" if risky else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments)
    record = record_of(model)
    table, exposure = _open_table(model, arguments)
    numbers = list(dict.fromkeys([*number_columns(model.variables), *filter(None, [exposure])]))
    tally = _CellCounts(model)
    # A fault in the last row must not leave the first million on standard output.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        headings = _scored(model, _blank_row(model, exposure), arguments, exposure)
        spool.write(csv_rows([name] for name in [*arguments.keep, *headings]))
        for raw, inputs in table.chunks(numbers):
            kept = [raw[name].astype(object) for name in arguments.keep]
            scored = _scored(model, inputs, arguments, exposure)
            spool.write(csv_rows([*kept, *(_spread(v, inputs, raw) for v in scored.values())]))
            tally.unscored += len(raw) - len(inputs)
            tally.uncounted += int((~(inputs[exposure] >= 0)).sum()) if exposure else 0
            reasons = [scored[f"reason_{n + 1}"] for n in range(arguments.reasons or 0)]
            tally.add(inputs, [] if arguments.details else reasons)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    about_reasons = messages(record, "reference") if arguments.reasons else ()
    tell(*table.notices, *tally.notices(), *about_reasons)
    is_binary = isinstance(model, LogisticPolynomial)
    event = f" The probability is that of {model.event}." if is_binary else ""
    tell(f"Scored {tally.rows:,} rows.{event}")
    return 0


def _open_table(model: Model, arguments: argparse.Namespace) -> tuple[TableFile, str | None]:
    """Open the table, with the exposure that was named, or that of the fit if the table has it."""
    if arguments.exposure:
        record_of(model).task.check_option("exposure", "--exposure")
    wanted, options = [*model.columns, *arguments.keep], file_options(arguments, model)
    table = TableFile(arguments.table, wanted, options, streamed=True)
    if not (exposure := arguments.exposure or record_of(model).exposure):
        return table, None
    if arguments.exposure or normalised(exposure) in map(normalised, table.header):
        return TableFile(arguments.table, [*wanted, exposure], options, streamed=True), exposure
    table.notices.append(f"There is no column {exposure!r}, so all figures are for one unit of it.")
    return table, None


def _scored(
    model: Model, rows: pd.DataFrame, arguments: argparse.Namespace, exposure: str | None
) -> dict[str, Any]:
    """Compute the columns of the result. A row without a usable exposure gets no count."""
    record = record_of(model)
    columns, exposures = record.outputs(rows), 1.0
    if exposure:
        exposures = rows[exposure].where(rows[exposure] >= 0).to_numpy(float, na_value=np.nan)
        columns["expected_count"] = columns["prediction"] * exposures
    if arguments.interval is not None:
        record.task.check_option("interval", "--interval")
        _, columns["lower"], columns["upper"] = row_intervals(
            record, rows, arguments.interval, exposures
        )
    if arguments.reasons is not None:
        table = model.explain(rows, reasons=arguments.reasons, details=arguments.details)
        columns |= {name: column.to_numpy(dtype=object) for name, column in table.items()}
    if arguments.details and ("training ranges" not in record.lacks or arguments.reasons is None):
        flags = model.out_of_range(rows)
        columns["out_of_range"] = np.full(len(rows), "", dtype=object)
        for place in np.flatnonzero(flags.any(axis="columns")):
            columns["out_of_range"][place] = "; ".join(flags.columns[flags.iloc[place]])
    return columns


def _blank_row(model: Model, exposure: str | None) -> pd.DataFrame:
    """Scoring one row of missing cells gives the headings, and checks the arguments."""
    row = pd.DataFrame(None, [0], model.columns)
    return row.assign(**{exposure: 1.0}) if exposure else row


def _spread(values: Any, scored_rows: Any, all_rows: Any) -> Any:
    """Put each value beside its row, with an empty cell for a row that holds no data."""
    if len(scored_rows) == len(all_rows):
        return values
    # As objects, whole numbers and booleans keep their spelling beside an empty cell.
    dtype = float if values.dtype.kind == "f" else object
    return pd.Series(values, scored_rows.index, dtype).reindex(all_rows.index)


class _CellCounts:
    """Counts the cells that the model had to do without, or that are unlike those of training."""

    def __init__(self, model: Model) -> None:
        self.rows = self.unscored = self.uncounted = 0
        self._model, self._record = model, record_of(model)
        self._missing: Counter[str] = Counter()
        self._blamed: Counter[str] = Counter()
        self._unseen: Counter[str] = Counter()
        self._far: Counter[str] = Counter()
        self._examples: dict[str, Any] = {}

    def add(self, rows: Any, reasons: list[Any]) -> None:
        """Count some rows. Each of the `reasons` names a column, or none, for every row."""
        self.rows += len(rows)
        cells = read_cells(self._model.variables, rows)
        for name, column in cells.items():
            missing = pd.isna(column)
            self._missing[name] += int(missing.sum())
            self._blamed[name] += sum(int((names[missing] == name).sum()) for names in reasons)
        for name, counts in self._model.unseen_levels(rows).items():
            self._unseen[name] += sum(counts.values())
            self._examples.setdefault(name, next(iter(counts))[:80])
        for name, flags in out_of_range(self._record, cells).items():
            if flags.any():
                self._far[name] += int(flags.sum())
                self._examples.setdefault(name, rows.index[flags.argmax()])

    def notices(self) -> Iterator[str]:
        for name, count in self._far.items():
            yield range_notice(self._record.profile, name, count, self._examples[name])
        if self.uncounted:
            yield f"Rows without a count, for a missing or negative exposure: {self.uncounted:,}."
        if self.unscored:
            yield f"Skipped rows that got a line without a score: {self.unscored:,}."
        for name, count in self._missing.items():
            if count:
                yield f"Column {name!r}: missing cells {self._treatment(name)}: {count:,}."
            if self._blamed[name]:
                yield (
                    f"Column {name!r}: rows where it is a reason only because its cell is missing: "
                    f"{self._blamed[name]:,}. --details marks them."
                )
        for name, count in self._unseen.items():
            example = self._examples[name]
            yield f"Column {name!r}: cells with an unseen level, such as {example!r}: {count:,}."

    def _treatment(self, column: str) -> str:
        """Say how the missing cells of a column were scored."""
        factors = self._record.formula.factors_of(column)
        has_term = any(isinstance(factor.cell, IsMissing) for factor in factors)
        if not factors[0].is_text and not (has_term and len(factors) == 1):
            return "were filled"
        if has_term:
            return "were scored by their own term"
        commonest = self._record.profile.columns[column].typical
        blank, level = factor_values(factors, pd.DataFrame({column: [None, commonest]})).T
        if self._record.reference == "typical" and commonest is not None and (blank == level).all():
            return f"were scored as the commonest level, {commonest!r}"
        if (blank > 0).any():
            return "were scored as the commonest level of the search's rows"
        return "were scored as a level without a term"
