"""Score a table, and print CSV with the columns probability and prediction."""

import argparse
import csv
import shutil
import sys
import tempfile

from ..inputs import is_text, read_numbers
from ._model_argument import add_model_arguments, load_model
from ._output import as_text, tell
from ._tables import Table, add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_table_arguments(parser)
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column, such as an ID"
    )


def run(arguments: argparse.Namespace) -> int:
    model = load_model(arguments)
    table = Table(arguments, [*model.columns, *arguments.keep])
    numeric = {variable.column for variable in model.variables if not is_text(variable)}
    labels, rows = {label: as_text(label) for label in model.classes}, 0
    # A fault in the last row must not leave the first million on standard output.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        writer = csv.writer(spool, lineterminator="\n")
        writer.writerow([*map(as_text, arguments.keep), "probability", "prediction"])
        for chunk in table.chunks(only_wanted=True):
            kept = [map(as_text, chunk[name].astype(object).fillna("")) for name in arguments.keep]
            inputs = table.with_plain_numbers(chunk, numeric)
            for name in numeric:
                inputs[name] = read_numbers(inputs[name])  # Once, for both predictions.
            predictions = map(labels.get, model.predict(inputs).tolist())
            probabilities = model.predict_proba(inputs)[:, 1].tolist()
            writer.writerows(zip(*kept, probabilities, predictions, strict=True))
            rows += len(chunk)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    for notice in table.notices:
        tell(notice)
    tell(f"Scored {rows:,} rows. The probability is that of {model.event}.")
    return 0
