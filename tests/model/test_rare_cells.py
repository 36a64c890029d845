"""A model is passed around, so it must not hold a cell that could point to a person."""

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..tables import loans, model_with

ADDRESSES = [f"{number} Quince Lane" for number in range(101, 116)]


def with_addresses():
    X, y = loans()
    X["Address"] = np.resize(["campus", "barracks", "hostel"], len(X)).astype(object)
    X.loc[:14, "Address"] = ADDRESSES
    return X, y


def all_text(model, folder):
    model.save(folder / "model.json")
    return " ".join([(folder / "model.json").read_text(), *model.notices, model.summary()]).lower()


@pytest.mark.parametrize("terms", [["Age"], ["Age", "Address=campus"]], ids=["unused", "used"])
@pytest.mark.parametrize("weight", [None, 1500.5, 30_000.5])
def test_rare_levels_are_counted_and_never_quoted(terms, weight, tmp_path):
    X, y = with_addresses()
    weights = weight and np.where(X.index < 15, weight, 1400.5)
    model = model_with(X, y, terms, sample_weight=weights)
    edited = model.refit(X, y, weights, add=["Address=hostel"])
    for one in (model, edited, model.recalibrate(X, y, slope=False, sample_weight=weights)):
        assert "quince" not in all_text(one, tmp_path)
    assert "which get no term: 15 of 18." in " ".join(model.notices)


def test_a_stored_model_still_knows_its_rare_levels(tmp_path):
    X, y = with_addresses()
    model_with(X, y, ["Address=campus"]).save(tmp_path / "model.json")
    rows = pd.DataFrame({"Address": [*ADDRESSES, " 101 QUINCE LANE", "9 Elm Row", "9 Elm Row"]})
    assert lp.load(tmp_path / "model.json").unseen_levels(rows) == {"Address": {"9 Elm Row": 2}}


def test_a_refit_on_rows_whose_levels_are_all_rare_quotes_none(tmp_path):
    X, y = with_addresses()
    model = model_with(X, y, ["Age", "Address=campus"])
    X["Address"] = ["campus", *(f"{i // 2} Quince Lane" for i in X.index[1:])]
    for one in (model.refit(X, y), model.recalibrate(X, y)):
        assert "quince" not in all_text(one, tmp_path)


@pytest.mark.parametrize(
    ("cells", "secret"),
    [
        ([f"{i} Quince Lane" for i in range(600)], "quince"),
        (["1", "2", "3"] * 199 + ["ask Quince"] * 3, "quince"),
        (["5 kg", "10 kg"] * 299 + ["7319 kg"] * 2, "7319 kg"),
        (["0073190", *map(str, np.arange(599) % 50)], "0073190"),
        ([19470319, *(20200101 + np.arange(599) % 28)], "19470319"),
        (["1947-03-19", *["2020-01-01"] * 599], "1947-03"),
    ],
    ids=["free text", "words", "units", "zeros", "compact dates", "dates"],
)
def test_a_notice_about_how_a_column_was_read_quotes_no_cell(cells, secret, tmp_path):
    X, y = loans()
    model = model_with(X.assign(Extra=cells), y, ["Age"])
    assert "Column 'Extra'" in " ".join(model.notices)
    assert secret not in all_text(model, tmp_path)
