import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.expression import without_centre

from ..tables import loans, model_with


def bureau(code=-7, rows=900):
    """Months since a late payment, where the code means "never" and is the safest of all."""
    rng = np.random.default_rng(0)
    months, kind = rng.integers(0, 60, rows).astype(float), rng.random(rows)
    y = rng.random(rows) < expit(np.where(kind < 0.55, -3, 2 - 0.06 * months))
    months[kind < 0.55], months[kind > 0.95] = code, np.nan
    return pd.DataFrame({"Months": months, "Noise": rng.normal(size=rows)}), y


def search(X, y, **parameters):
    search = lp.LogisticPolynomialClassifier(
        folds=0, generations=2, max_terms=5, random_state=0, **parameters
    )
    return search.fit(X, y).model_


@pytest.mark.parametrize("declared", [{"months": [-7, -8]}, [-7, -8], {None: [-8], 0: -7}])
def test_a_code_gets_an_indicator_and_enters_no_percentile_or_fill(declared):
    X, y = bureau()
    amounts = X["Months"].where(X["Months"] != -7)
    (learnt,) = model_with(X, y, ["Months"], special_values=declared).variables
    (expected,) = model_with(X.assign(Months=amounts), y, ["Months"]).variables
    for step in ("fill", "low", "high"):
        assert getattr(learnt.cell, step) == getattr(expected.cell, step)
    assert without_centre(learnt.expression)[1] == without_centre(expected.expression)[1]
    assert "[Months = -7]" in search(X, y, special_values=declared).terms


def test_the_size_of_a_code_changes_no_probability():
    low, high = (search(*bureau(code), special_values=[code]) for code in (-7, 9999))
    assert low.predict_proba(bureau(-7)[0]) == pytest.approx(high.predict_proba(bureau(9999)[0]))


def test_codes_reach_the_python_export_and_the_file(tmp_path):
    model, module = search(*bureau(), special_values=[-7, -8]), {}
    rows = pd.DataFrame({"Months": [-7, -8, -6, np.nan, 30], "Noise": 0.0})
    model.save(tmp_path / "model.json")
    exec(lp.load(tmp_path / "model.json").to_python(), module)
    found = [module["predict_proba"](row) for row in rows.to_dict("records")]
    assert found == pytest.approx(model.predict_proba(rows)[:, 1], abs=1e-12)


@pytest.mark.parametrize("code", [-7, -1, 99, 999])
def test_an_undeclared_code_gets_a_notice_and_stays_an_amount(code):
    X, y = bureau(code)
    model = model_with(X, y, ["Months"])
    assert f"special_values={{'Months': [{code}]}}" in " ".join(model.notices)
    assert model.variables[0].cell.fill == code
    assert "special_values" not in " ".join(
        model_with(X, y, ["Months"], special_values=[code]).notices
    )


@pytest.mark.parametrize("values", [range(-3, 4), range(-9, 40), range(60, 100), range(101)])
def test_an_ordinary_scale_gets_no_such_notice(values):
    X, y = bureau()
    X["Months"] = np.resize(values, len(X))
    assert "special_values" not in " ".join(lp.make_toolbox(X, y).notices)


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"Wage": [-7]}, "no column 'Wage'"),
        ({"Home": [-7]}, "'Home' holds text"),
        ({"Age": range(100)}, "'Age' leave it no other value"),
        (["none"], "special_values.*valid number"),
    ],
)
def test_bad_codes_name_the_cause(declared, cause):
    with pytest.raises(ValueError, match=cause):
        lp.make_toolbox(*loans(), lp.Settings(special_values=declared))
