"""The time of ``predict`` beside that of pandas' reading and writing, and its peak memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow.csv

import deap_logpoly as lp

_COLUMNS = 20
_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def predict(rows: int = 1_000_000, repeats: int = 3) -> dict[str, float]:
    """Score a file with a model that uses all 20 of its columns.

    The command's time includes starting Python, and that of pandas does not.
    """
    X, y = lp.datasets.make_two_class(rows, noise=_COLUMNS - 15, correlated=0, random_state=0)
    X = pd.DataFrame(X).round(6).set_axis([f"x{i + 1}" for i in range(_COLUMNS)], axis="columns")
    settings = lp.Settings(required_terms=list(X), max_terms=_COLUMNS, generations=0)
    (model,) = lp.evolve(lp.make_toolbox(X[:5000], y[:5000], settings), random_state=0).front
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "model.json")
        tables = {count: folder / f"{count}.csv" for count in (rows // 10, rows)}
        for count, table in tables.items():
            pyarrow.csv.write_csv(pyarrow.table(X[:count]), table)
        command = [sys.executable, "-m", "deap_logpoly", "predict", str(folder / "model.json")]
        times = [_race(command, tables[rows], folder / "scored.csv") for _ in range(repeats)]
        peaks = {count: _peak_megabytes([*command, str(table)]) for count, table in tables.items()}
    ours, theirs = map(median, zip(*times, strict=True))
    return {
        "predict, seconds": ours,
        "read_csv plus to_csv, seconds": theirs,
        "ratio": median(a / b for a, b in times),
    } | {f"peak MB at {count:,} rows": peak for count, peak in peaks.items()}


def _race(command: list[str], table: Path, out: Path) -> tuple[float, float]:
    started = time.perf_counter()
    with out.open("w") as file:
        subprocess.run([*command, table], stdout=file, stderr=subprocess.DEVNULL, check=True)
    ours = time.perf_counter() - started
    scored = pd.read_csv(out)
    started = time.perf_counter()
    pd.read_csv(table)
    scored.to_csv(out, index=False)
    return ours, time.perf_counter() - started


def _peak_megabytes(command: list[str]) -> float:
    """Measure from a small process, since a child's peak starts at the size of its parent."""
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK_OF_CHILD, *command]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
