"""A command that is stopped from outside keeps its work, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import deap_logpoly as lp

from ..tables import loans, model_with

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(lp.__file__).parent.parent)}


class ClosedPipe:
    """Standard output once a reader such as `head` has had enough."""

    def __init__(self, file):
        self.fileno = file.fileno

    def write(self, _):
        raise BrokenPipeError


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        (["refit", "model.json", "t.csv", "--out=new.json"], "new.json"),
        (["validate", "model.json", "t.csv", "--out=new"], "new/validation.html"),
        (
            ["fit", "t.csv", "--no-cv", "--folds=0", "--generations=0", "--out=new"],
            "new/model.json",
        ),
    ],
)
def test_a_command_saves_before_it_prints(command, table, monkeypatch, arguments, written):
    table.to_csv("t.csv", index=False)
    model_with(table.drop(columns="Status"), table["Status"], ["Age"]).save("model.json")
    with Path("pipe").open("w") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", ClosedPipe(file))
        assert command(*arguments, "--target=Status")[0] == 1
    assert Path(written).exists()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM and SIGKILL")
@pytest.mark.parametrize(("victim", "code"), [("worker", 1), ("command", 130)])
def test_a_stopped_fit_says_how_to_resume(tmp_path, victim, code):
    X, y = loans(rows=400)
    X.assign(Status=y).to_csv(tmp_path / "t.csv", index=False)
    options = "--target=Status --jobs=2 --folds=100 --checkpoint=run.json --max-terms=3 --quiet"
    command = [sys.executable, "-m", "deap_logpoly", "fit", "t.csv", *options.split()]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, cwd=tmp_path, env=ENVIRONMENT, **streams) as fit:
        while not (tmp_path / "run.json").exists():
            assert fit.poll() is None
            time.sleep(0.05)
        children = fit.children(recursive=True)
        workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        assert len(workers) == 2
        if victim == "worker":
            workers[0].kill()
        else:
            fit.send_signal(signal.SIGTERM)
        # The pipe ends only when every process that inherited it has ended.
        messages = fit.communicate(timeout=120)[1]
    assert fit.returncode == code
    assert "Traceback" not in messages
    assert messages.endswith("to resume from the checkpoint run.json.\n")
    assert not any(worker.is_running() for worker in workers)
