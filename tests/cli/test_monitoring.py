"""The commands that need no outcomes."""

import io
from pathlib import Path

import pandas as pd
import pytest

from ..tables import loans, model_with


@pytest.fixture
def model(command):
    model = model_with(*loans(rows=600), ["Age", "[Home = rent]"])
    model.save("model.json")
    X, _ = loans(rows=600, seed=1)
    X[X["Age"] > X["Age"].median()].to_csv("new.csv", index=False)
    return model


def test_validate_without_a_target_compares_the_rows(command, model):
    code, out, _ = command("validate", "model.json", "new.csv", "--out=watch")
    page = Path("watch/validation.html").read_text()
    assert code == 0
    assert all(
        "stability index" in text and "'Age'" in text.replace("&#39;", "'") for text in (out, page)
    )
    assert "needs --target" in command("validate", "model.json", "new.csv", "--by=Home")[2]


def test_predict_gives_the_interval_of_a_risk(command, model):
    found = pd.read_csv(
        io.StringIO(command("predict", "model.json", "new.csv", "--interval=0.8")[1])
    )
    expected = model.predict_interval(pd.read_csv("new.csv"), confidence=0.8)
    assert found[["probability", "lower", "upper"]].to_numpy() == pytest.approx(expected.to_numpy())


def test_an_interval_without_a_level_is_at_nine_tenths(command, model):
    bare, stated = (
        command("predict", "model.json", "new.csv", option)
        for option in ("--interval", "--interval=0.9")
    )
    assert "lower" in bare[1]
    assert bare == stated
