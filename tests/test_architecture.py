"""The recipes of "Where a new part goes" in docs/architecture.md work, in a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import deap_logpoly

NEW_FILES = {
    "functions/arctangent.py": """
import numpy as np

from ..expression import Function
from ..factors import Factor

ATAN = Function(
    "atan",
    np.arctan,
    sql="ATAN({})",
    python="math.atan({})",
    sympy="atan({})",
    latex="\\\\arctan({})",
    slopes=(1,),
)


def propose(column):
    if column.is_continuous and column.transforms.alternatives:
        yield Factor(ATAN(column.number))
""",
    "tasks/_tweedie.py": """
from ._log_link import LogLink


class Tweedie(LogLink):
    kind = family_name = "tweedie"
    variance_power, takes_zero = 1.5, True
""",
    "export/_columns.py": """
def to_columns(rule):
    return " ".join(rule.formula.columns)
""",
    "pareto/_shortest.py": """
def selShortest(individuals, k):
    return sorted(individuals, key=len)[:k]
""",
}

ADDED_LINES = {
    "tasks/_tasks.py": ["from ._tweedie import Tweedie", "TASKS = (*TASKS, Tweedie)"],
    "export/__init__.py": ["from ._columns import to_columns"],
    "model/_model.py": ["Model.to_columns = lambda self: export.to_columns(self._record.rule)"],
    "cli/_parser.py": ["_FORMATS = (*_FORMATS, 'columns')"],
    "pareto/__init__.py": ["from ._shortest import selShortest"],
    "evolution/_operators.py": [
        "def mutBestTerm(individual, guide):",
        "    for move in guide.moves(guide.polynomial(individual)).additions[:1]:",
        "        guide.rewrite(individual, move.polynomial)",
        "    return (individual,)",
    ],
    "evolution/__init__.py": ["from ._operators import mutBestTerm"],
    "__init__.pyi": ["from .evolution import mutBestTerm", "from .pareto import selShortest"],
}

PROGRAM = """
import contextlib, io, json, sqlite3
import numpy as np, pandas as pd
from sklearn.linear_model import TweedieRegressor
import deap_logpoly as lp
from deap_logpoly.cli import main

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(0, 3, (300, 3)), columns=["a", "b", "c"])
y = 1 + 2 * np.arctan(X.a) + rng.normal(0, 0.1, 300)
search = lp.PolynomialRegressor(folds=2, generations=1, max_terms=2, random_state=0)
search.set_params(monotone={"a": 1}, checkpoint="run.json")
search.fit(X, y).fit(X, y).model_.save("model.json")
model, module, database = lp.load("model.json"), {}, sqlite3.connect(":memory:")
exec(model.to_python(), module)
X.to_sql("t", database)
found = {
    "terms": model.terms,
    "edited": model.refit(X, y, add=["b*atan(c/2)"]).terms,
    "latex": model.to_latex(),
    "sympy": [float(model.to_sympy().subs("a", a)) for a in X.a[:5]],
    "score": search.score(X, y),
    "summary": model.summary(),
    "searched": search.predict(X).tolist(),
    "file": model.predict(X).tolist(),
    "python": [module["predict"](row) for row in X.to_dict("records")],
    "sql": pd.read_sql(model.to_sql("sqlite", table="t"), database)["prediction"].tolist(),
}

with contextlib.redirect_stdout(io.StringIO()) as printed:
    main(["export", "model.json", "--format=columns"])
found["export"] = printed.getvalue()

cost = rng.gamma(5, np.exp(0.3 * X.b) / 5)
plain = lp.Settings(center=False, clip=False, log=False, ridge=0)
search.set_params(family="tweedie", settings=plain, max_degree=1, checkpoint=None)
search.set_params(monotone=None).fit(X, cost)
search.model_.refit(X, cost).save("tweedie.json")
tweedie, columns = lp.load("tweedie.json"), list(search.model_.columns)
assert search.model_.terms == columns
found["tweedie"] = tweedie.predict(X).tolist()
expected = TweedieRegressor(power=1.5, alpha=0, tol=1e-9).fit(X[columns], cost)
found["scikit-learn's tweedie"] = expected.predict(X[columns]).tolist()
found["validated"] = lp.validate(tweedie, X, cost).metrics.iloc[0, 0]
found["scikit-learn's score"] = expected.score(X[columns], cost)

toolbox = lp.make_regression_toolbox(X, X.b + X.c)
toolbox.register("select", lp.selShortest)
toolbox.register("mutate", lp.mutBestTerm, guide=toolbox.guide)
start = toolbox.individual()
toolbox.guide.rewrite(start, [(1,)])
front = lp.evolve(toolbox, population=[start], generations=2, random_state=0).front
found["operators"] = [member.terms for member in front]
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Give a folder with a copy of the package, which has one new part of each kind."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(deap_logpoly.__file__).parent, folder / "deap_logpoly")
    for name, text in NEW_FILES.items():
        (package / name).write_text(text)
    for name, lines in ADDED_LINES.items():
        with (package / name).open("a") as file:
            file.write("\n".join(lines) + "\n")
    record, last_field = package / "model" / "_record.py", "    edited: bool = False\n"
    record.write_text(record.read_text().replace(last_field, f"{last_field}    lab: int = 7\n"))
    return folder


@pytest.fixture(scope="module")
def found(folder):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    command = [sys.executable, "-c", PROGRAM]
    return json.loads(subprocess.check_output(command, cwd=folder, env=environment))


@pytest.mark.slow
def test_new_parts_work(found, folder):
    assert found["terms"] == ["atan(a)"]
    assert found["edited"] == ["atan(a)", "b*atan(c/2)"]
    assert r"\arctan(\text{a})" in found["latex"]
    assert found["sympy"] == pytest.approx(found["searched"][:5])
    assert found["score"] > 0.98
    assert "atan(a)" in found["summary"]
    for way in ("file", "python", "sql"):
        assert found[way] == pytest.approx(found["searched"])

    assert found["tweedie"] == pytest.approx(found["scikit-learn's tweedie"], rel=1e-4)
    assert found["validated"] == pytest.approx(found["scikit-learn's score"])

    stored = json.loads((folder / "model.json").read_text())
    assert (stored["version"], stored["content"][0]["lab"]) == (5, 7)
    with pytest.raises(ValueError, match="needs the function 'atan'"):
        deap_logpoly.load(folder / "model.json")
    assert found["export"] == "a\n"
    assert found["operators"][:2] == [["b"], ["b", "c"]]
