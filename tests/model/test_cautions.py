import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ..tables import cautions_of, loans, model_with


def test_an_ordinary_model_has_none():
    assert cautions_of(model_with(*loans(), ["Income", "Records"])) == ()


@pytest.mark.parametrize(("events", "warned"), [(1, True), (19, True), (20, False)])
def test_too_few_events_for_the_terms(events, warned):
    X = np.random.default_rng(0).normal(size=(500, 2))
    model = model_with(X, np.arange(500) < events, [0, 1])
    assert (f"Too few events: {events} for 2 terms" in model.summary()) == warned


@pytest.mark.parametrize(
    "leak",
    [
        lambda X, bad: bad * 1,
        lambda X, bad: np.where(bad, "closed", "open"),
        lambda X, bad: X["Age"] + 100 * bad,
        lambda X, bad: X["Noise"].mask(bad),
    ],
)
def test_a_column_that_gives_the_target_away_is_named(leak):
    X, y = loans()
    model = model_with(X.assign(Later=leak(X, y == "bad")), y, ["Age"])
    (caution,) = cautions_of(model)
    assert caution.startswith("Column 'Later'")
    assert "known before the outcome?" in caution
    assert caution in model.notices


@pytest.mark.parametrize(("second", "warned"), [(-3, True), (3, False)])
def test_near_copies_with_opposite_signs_are_named(second, warned):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    X = pd.DataFrame({"gross": x, "net": x + 0.2 * rng.normal(size=3000)})
    y = rng.random(3000) < expit(3 * X["gross"] + second * X["net"])
    notices = " ".join(model_with(X, y, ["gross", "net"]).notices)
    assert ("gross and net are near-copies" in notices) == warned
