"""What a process must not have imported after each light job."""

import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"
NUMERICS, SEARCHING = (
    {"sklearn", "pandas", "matplotlib", "scipy"},
    {"sklearn", "deap", "matplotlib"},
)
MODEL, ROWS = str(SAMPLES / "model-1.json"), str(SAMPLES / "model-1-rows.csv")


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--version"], NUMERICS),
        (["--help"], NUMERICS),
        (["fit", "--help"], NUMERICS),
        pytest.param(["predict", MODEL, ROWS], SEARCHING, marks=pytest.mark.slow),
        pytest.param(["export", MODEL, "--format=sql"], SEARCHING, marks=pytest.mark.slow),
    ],
)
def test_commands(arguments, absent):
    found = imported("-m", "deap_logpoly", *arguments)
    assert "deap_logpoly" in found
    assert found & absent == set()


@pytest.mark.slow
def test_loading_scoring_and_exporting():
    program = (
        f"import pandas, deap_logpoly as lp; m = lp.LogisticPolynomial.load({MODEL!r});"
        f"m.predict(pandas.read_csv({ROWS!r})); m.summary(); m.to_latex(); m.to_python()"
    )
    found = imported("-c", program)
    assert "pandas" in found
    assert found & SEARCHING == set()
