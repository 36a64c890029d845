"""An estimate and the ends of its interval are written with the same decimals."""

import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deap_logpoly.model import estimate_text

from ..tables import loans, model_with


def decimals(texts):
    return {len(text.partition("e")[0].partition(".")[2]) for text in texts}


@pytest.mark.parametrize(
    ("estimate", "digits", "text"),
    [
        ((0.8123, 0.75, 0.87), None, "0.812 (0.750 to 0.870)"),
        ((101.26, 88.123, 1204.5), None, "101.3 (88.1 to 1,204.5)"),
        ((0.01, 0.0003, 0.0197), None, "0.0100 (0.0003 to 0.0197)"),
        ((0.1, 1e-17, 0.3), None, "0.100 (0.000 to 0.300)"),
        ((0.5, math.nan, math.nan), None, "0.500"),
        ((0.303, -0.0412, 0.648), 3, "0.303 (-0.041 to 0.648)"),
        ((11.8, 5.61, 24.9), 3, "11.8 (5.6 to 24.9)"),
        ((150, 0.3, 75_000), 3, "150.0 (0.3 to 75,000.0)"),
        ((2e-7, -1e-7, 5e-7), 3, "2.00e-07 (-1.00e-07 to 5.00e-07)"),
    ],
)
def test_an_estimate_reads_as_one(estimate, digits, text):
    assert estimate_text(estimate, digits=digits) == text


@given(st.floats(-1e15, 1e15), st.floats(0, 1e15), st.sampled_from([None, 3, 5]))
def test_any_estimate_has_one_number_of_decimals_and_keeps_its_size(value, margin, digits):
    estimate = value, value - margin, value + margin
    texts = re.findall(r"-?\d[\d,.e+-]*", estimate_text(estimate, digits=digits))
    assert len(decimals(texts)) == 1
    read = [float(text.replace(",", "")) for text in texts]
    assert read == pytest.approx(estimate, abs=0.51 * max(map(abs, estimate)))


def test_the_intervals_of_a_summary_do():
    summary = model_with(*loans(), ["Income", "Age", "Records"]).summary()
    effects = re.findall(r"(\S+) +(\S+) to (\S+)$", summary.split("\nEffects\n")[1], re.M)[:3]
    table = summary.split("\nCoefficients\n")[1].split("\n\n")[0].splitlines()[1:]
    coefficients = [(cells[-5], cells[-3], cells[-2]) for cells in map(str.split, table)]
    assert (len(effects), len(coefficients)) == (3, 4)
    assert all(len(decimals(texts)) == 1 for texts in [*effects, *coefficients])
