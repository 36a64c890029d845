"""What examples share. Those in docstrings start from ``import deap_logpoly as lp``."""

import pytest

import deap_logpoly


@pytest.fixture(autouse=True, scope="session")
def lp(doctest_namespace):
    doctest_namespace["lp"] = deap_logpoly


@pytest.fixture
def two_folds(monkeypatch):
    """Give a fit two resampled searches by default, where a short table would get five."""
    monkeypatch.setattr("deap_logpoly.estimators._folds.usual_count", lambda rows: 2)


@pytest.fixture(autouse=True)
def quick_docstrings(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("two_folds")
