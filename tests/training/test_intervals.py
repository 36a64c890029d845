"""Monotone constraints and the guards of divisors rest on what `Factor.interval` promises."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from deap_logpoly.expression import IsCode, IsMissing

from ..export.models import learnt_from
from ..tables import kind_of

GRADES, CODE, ROWS = ["low", "mid", "high"], -7.0, 300
EXPONENTS = [1, 2, 3, 4, -1, -2, 0.5, 1.5, -0.5, -1.5]


def learnt(rng):
    size = 10 ** rng.uniform(-2, 4)
    X = pd.DataFrame(
        {
            "normal": rng.normal(rng.normal(), 1, ROWS) * size,
            "skewed": rng.lognormal(0, 1.5, ROWS) * size,
            "tails": rng.standard_t(1, ROWS),
            "negative": -rng.uniform(1, 9, ROWS),
            "zeros": rng.exponential(size, ROWS) * (rng.random(ROWS) < 0.6),
            "tiny": rng.uniform(1, 5, ROWS) * 1e-30,
            "coded": rng.choice([CODE, *range(1, 20)], ROWS),
            "three": rng.integers(0, 3, ROWS),
            "two": rng.choice([-2, 5], ROWS),
            "home": rng.choice(["own", "rent", "other"], ROWS),
            "grade": rng.choice(GRADES, ROWS),
        }
    )
    y = np.log(X["skewed"]) + np.arcsinh(X["tails"]) + rng.normal(size=ROWS)
    return learnt_from(X.mask(rng.random(X.shape) < 0.05), y)


def probes(factor, cells):
    """Give ascending cells from far below the training range to far above it, and other cells."""
    if factor.is_text:
        levels = GRADES if factor.column == "grade" else sorted(cells.categories)
        return pd.Categorical(levels), pd.Categorical([None, "castle"])
    far = np.logspace(-40, 40, 161)
    amounts = np.unique([*-far, 0, *far, *cells[~np.isnan(cells)]])
    return amounts[amounts != CODE], np.array([np.nan, CODE])


@pytest.mark.parametrize("seed", range(4))
def test_every_learnt_factor_and_its_powers_keep_their_bounds_and_direction(seed):
    data = learnt(np.random.default_rng(seed))
    assert len(set(map(kind_of, data.terminals))) == 10
    for terminal in data.terminals:
        assert terminal.is_defined()
        ascending, others = probes(terminal, data.cells[terminal.column])
        powers = [replace(terminal, exponent=float(exponent)) for exponent in EXPONENTS]
        for factor in (power for power in powers if power.is_defined()):
            (low, high, direction), values = factor.interval, factor.values(ascending)
            every = np.concatenate([values, factor.values(others)])
            assert low - 1e-12 * abs(low) <= every.min(), factor
            assert every.max() <= high + 1e-12 * abs(high), factor
            if direction:
                assert (direction * np.diff(values) >= -1e-12 * abs(values[1:])).all(), factor
            elif direction == 0:
                assert isinstance(factor.cell, IsMissing | IsCode), factor
                assert not np.ptp(values), factor
