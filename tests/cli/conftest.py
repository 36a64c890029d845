import pytest

from deap_logpoly.cli import main

from ..pages import figures, without_figures  # noqa: F401
from ..tables import loans


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder. Give its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def table():
    X, y = loans(rows=200)
    return X.assign(Status=y)
