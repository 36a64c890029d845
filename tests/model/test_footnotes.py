"""A bound is printed once, and in the short forms only where it acts."""

import numpy as np
import pandas as pd
import pytest

from ..tables import changed
from .cases import regression

RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": RNG.uniform(1, 100, 200), "debt": RNG.integers(0, 50, 200)})
y = np.log(X["x"]) + RNG.normal(size=200)


def model_of(*terms):
    return changed(regression(X, y), required_terms=()).refit(X, y, drop=list(X), add=terms)


@pytest.mark.parametrize("others", [[], ["x"], ["x", "1/x", "sqrt(x)"]])
def test_a_floor_that_no_row_reaches_is_only_in_the_exact_forms(others):
    model = model_of("ln(x)", *others)
    assert model.terms == ["ln(x)", *others]
    assert "max(" not in str(model) + model.summary() + model.to_text()
    for text in (str(model), model.summary()):
        assert text.count("raised to") == text.count("as a divisor") == ("1/x" in others)
    assert "x is raised to at least 0.01" in model.to_text()
    assert r"\max(\text{x}, 0.01)" in model.to_latex()


def test_a_floor_that_changes_a_row_is_printed_once_and_survives_an_edit():
    model = model_of("ln(max(debt, 1))", "debt")
    assert str(model).endswith("\nwhere\n  in a logarithm, debt is raised to at least 1")
    again = model.refit(X, y, drop=["ln(debt)"], add=["ln(debt)"])
    assert again.predict(X) == pytest.approx(model.predict(X))


@pytest.mark.parametrize(
    ("term", "footnote"),
    [
        ("clip(debt, 0, 49)", ""),
        ("clip(debt, 0, 40)", "debt is lowered to at most 40"),
        ("clip(debt, 5, 49)", "debt is raised to at least 5"),
        ("clip(debt, 5, 40)", "debt is clipped to between 5 and 40"),
    ],
)
def test_only_the_side_that_acts_is_printed(term, footnote):
    model = model_of(term)
    assert str(model).partition("\nwhere\n  ")[2] == footnote
    assert "debt is clipped to between" in model.to_text()
