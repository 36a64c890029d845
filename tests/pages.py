"""Fixtures for the folders whose tests write HTML pages."""

import pytest


@pytest.fixture(autouse=True)
def without_figures(request, monkeypatch):
    """Drawing takes most of a small run's time, so only the tests that ask for `figures` draw."""
    if "figures" not in request.fixturenames:
        monkeypatch.setattr("deap_logpoly.report._pages._image", lambda *_: "data:,")


@pytest.fixture
def figures():
    """Have the pages drawn in full."""
