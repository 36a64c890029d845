"""The examples in docstrings start from ``import deap_logpoly as lp``."""

import pytest

import deap_logpoly


@pytest.fixture(autouse=True, scope="session")
def lp(doctest_namespace):
    doctest_namespace["lp"] = deap_logpoly
