import pytest

from deap_logpoly.cli import main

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


@pytest.fixture(autouse=True)
def without_figures(request, monkeypatch):
    """Drawing takes most of a small run's time, so only the tests that ask for `figures` draw."""
    if "figures" not in request.fixturenames:
        monkeypatch.setattr("deap_logpoly.report._rendering._image", lambda *_: "data:,")


@pytest.fixture
def figures():
    """Have the pages drawn in full."""
