"""A workbook's formulas that were never calculated stop a command only where it needs them."""

import re
import zipfile

import numpy as np
import openpyxl
import pytest

from deap_logpoly.expression import Number

from ..export.models import model_of

FIT = ("fit", "t.xlsx", "--target=y", "--generations=1", "--folds=0", "--no-cv")
PREDICT = ("predict", "model.json", "t.xlsx")


def save(formulas, stored="<f>1+1</f><v/>", asks=False, kind=""):
    """Write the columns x, z and y to B3:D43 of a second sheet, and a model of x."""
    model_of([Number("x", 0.0)], [(0,)], [[0, 1]], ()).save("model.json")
    book = openpyxl.Workbook()
    book.active["B5"] = "=1+1"
    book.calculation.fullCalcOnLoad = asks
    sheet = book.create_sheet("Rows")
    for row in [[], [], ["x", "z", "y"], *np.random.default_rng(0).random((40, 3)).tolist()]:
        sheet.append([None, *row])
    for cell, value in formulas.items():
        sheet[cell] = value
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("t.xlsx", "w") as changed:
        for name in plain.namelist():
            xml = re.sub(
                r"><f>1\+1</f><v ?(/|></v)>", f"{kind}>{stored}", plain.read(name).decode()
            )
            changed.writestr(name, xml)


@pytest.mark.parametrize("row", [4, 43, 44])
@pytest.mark.parametrize(
    ("stored", "asks"),
    [
        ("<f>1+1</f><v/>", False),
        ("<f>1+1</f>", False),
        ('<f t="shared" si="0"/>', False),
        ("<f>1+1</f><v>0</v>", True),
    ],
)
def test_a_needed_formula_without_a_value_is_an_error(command, row, stored, asks):
    save({f"B{row}": "=1+1"}, stored, asks)
    for arguments in (PREDICT, FIT):
        code, output, message = command(*arguments)
        assert (bool(code), output) == (True, "")
        assert re.search(f"Column 'x' .* never calculated, as in row {row}", message)


def test_an_array_formula_covers_all_of_its_columns(command):
    save({"C4": "=1+1"}, '<f t="array" ref="C4:D43">1+1</f>')
    assert "Column 'y'" in command(*FIT, "--ignore=z")[2]


@pytest.mark.parametrize("asks", [False, True])
def test_formulas_that_are_not_needed_do_no_harm(command, asks):
    save({"B1": "=1+1", "C9": "=1+1", "B44": "Total", "D44": "=1+1"}, asks=asks)
    for arguments in (PREDICT, (*FIT, "--ignore=z")):
        code, _, message = command(*arguments)
        assert (code, "calculated" in message) == (0, False)
    assert "Column 'z'" in command(*FIT)[2]
    assert "Column 'z'" in command(*PREDICT, "--keep=z")[2]


@pytest.mark.parametrize(("value", "kind"), [("0", ""), ("", ' t="str"')])
def test_a_calculated_formula_may_give_zero_or_nothing(command, value, kind):
    save({"B9": "=1+1"}, f"<f>1+1</f><v>{value}</v>", kind=kind)
    assert command(*PREDICT)[0] == 0
