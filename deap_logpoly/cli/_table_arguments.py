"""The arguments that name a table file and say how to read it."""

import argparse
from pathlib import Path

MARKS = {"point": ".", "comma": ","}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        metavar="TABLE",
        type=Path,
        help="a CSV, .csv.gz, TSV, Excel or Parquet file, or a Parquet folder",
    )
    group = parser.add_argument_group("reading the table")
    group.add_argument("--encoding", default="utf-8-sig", help="of a text file (UTF-8)")
    group.add_argument("--separator", choices=list(SEPARATORS), help="of a text file (detected)")
    group.add_argument("--decimal", choices=list(MARKS), help="the mark, where 1,234 is ambiguous")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (the one with the columns)")
    group.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="MARK",
        help="a mark for a missing cell, as in --missing=. or --missing=-999; may be repeated",
    )
