"""The saved results redraw every committed figure."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("script", "prefix"),
    [
        ("paper", "paper"),
        ("benchmark", "benchmark"),
        ("feature_selection", "selection"),
        ("operators", "operators"),
    ],
)
def test_redrawing(script, prefix, tmp_path):
    command = [sys.executable, "-m", f"experiments.{script}", "--redraw", "--figures", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    committed = {path.name for path in ROOT.glob(f"figures/{prefix}*")}
    assert {path.name for path in tmp_path.iterdir()} == committed != set()
