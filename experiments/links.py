"""How often the regressor finds a law that needs a link or a wave, and NIST's measured curves.

A law has 500 rows, two idle columns, and noise of 0.1% of its root mean square. It is found if the
formula has the true columns, at most one term too many, and a median squared error under a tenth
of the noise's variance.
"""

import re
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

import deap_logpoly as lp
from deap_logpoly.expression import TIMES, is_call, nodes_of

from ._results import parser_for, save_table, show

ROWS, NOISE, LINES = 500, 0.001, 60
CURVES = {"Misra1a": [], "Misra1d": [], "Eckerle4": [], "MGH17": ["exp"], "ENSO": ["sin", "cos"]}


def parsed(formula: str):
    """Read a law of one of our own tables of laws, in which every name is a positive column."""
    names = set(re.findall(r"\b[A-Za-z_]\w*\b(?!\()", formula)) - {"pi"}
    return sympy.parse_expr(formula, {name: sympy.Symbol(name, positive=True) for name in names})


def drawn(law, ranges: dict, rows: int, rng) -> tuple[pd.DataFrame, np.ndarray]:
    symbols = sorted(law.free_symbols, key=str)
    names = [*map(str, symbols), "idle1", "idle2"]
    X = pd.DataFrame({name: rng.uniform(*ranges.get(name, (1, 5)), rows) for name in names})
    return X, sympy.lambdify(symbols, law)(*(X[str(one)].to_numpy() for one in symbols))


def ranges_of(text) -> dict:
    parts = re.findall(r"(\w+) (\S+) to ([^;\s]+)", text if isinstance(text, str) else "")
    return {name: (float(low), float(high)) for name, low, high in parts}


def fitted(X, y, seed: int, functions=()):
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        model = lp.PolynomialRegressor(functions=functions, random_state=seed).fit(X, y).model_
    row = {"seconds": time.process_time() - started, "link": model.link}
    return model, row | {"terms": " + ".join(model.terms)}


def law_row(entry, seed: int) -> dict:
    law, rng = parsed(entry.formula), np.random.default_rng(seed)
    (X, y), (new, exact) = (drawn(law, ranges_of(entry.ranges), ROWS, rng) for _ in range(2))
    noise = NOISE * np.sqrt(np.mean(y**2))
    functions = ["sin", "cos"] if entry.group == "wave" else []
    model, row = fitted(X, y + noise * rng.normal(size=ROWS), seed, functions)
    with warnings.catch_warnings(action="ignore"):
        is_near = np.median((model.predict(new) - exact) ** 2) < noise**2 / 10
    is_short = set(model.columns) == set(X.columns[:-2]) and model.n_terms <= entry.terms + 1
    return {"group": entry.group, "name": entry["name"], "found": is_near and is_short} | row


def curve_row(folder: Path, name: str) -> dict:
    table, certified = pd.read_csv(folder / f"{name}.csv"), pd.read_csv(folder / "certified.csv")
    parameters, squares = certified.set_index("table").loc[name].iloc[-2:]
    model, row = fitted(table[["x"]], table["y"], 0, CURVES[name])
    nodes = (node for factor in model.variables for node in nodes_of(factor.expression))
    scales = {node for node in nodes if is_call(node, TIMES)}
    knots = {factor for factor in model.variables if factor.has_knot and not factor.is_curve}
    ratio = np.sum((model.predict(table) - table["y"]) ** 2) / squares
    is_found = ratio <= 1.5 and 1 + model.n_terms + len(scales) + len(knots) <= parameters
    return {"group": "NIST", "name": name, "found": is_found, "residuals": ratio} | row


def line_row(seed: int) -> dict:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 5, ((60, 200, 500)[seed % 3], 3))).add_prefix("x")
    y = rng.uniform(0, 10) + 2 * X["x0"] + rng.normal(0, (0.1, 0.5, 1, 2)[seed % 4], len(X))
    model, row = fitted(X, y, seed)
    return {"group": "a noisy line", "name": seed, "found": model.link == "identity"} | row


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help="with laws.csv and nist/; see README.md")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--lines", type=int, default=LINES)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "links.csv"
    if not arguments.redraw:
        laws = [entry for _, entry in pd.read_csv(arguments.folder / "laws.csv").iterrows()]
        jobs = [delayed(law_row)(entry, s) for entry in laws for s in arguments.seeds]
        jobs += [delayed(curve_row)(arguments.folder / "nist", name) for name in CURVES]
        jobs += [delayed(line_row)(seed) for seed in range(arguments.lines)]
        save_table(pd.DataFrame(Parallel(arguments.jobs)(jobs)), path)
    results = pd.read_csv(path)
    show("Found", results.groupby("group", sort=False)[["found", "seconds"]].mean())
    shown = results.query("not found or group == 'NIST'")
    show("The curves, and what was missed", shown.assign(terms=shown["terms"].str[:110]))


if __name__ == "__main__":
    main()
