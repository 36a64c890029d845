"""The share of the 100 Feynman laws that SymPy confirms, by the test of SRBench.

Each law has 1,000 rows, and the search may use sin and cos. The formula's numbers are rounded to
three decimals. It is confirmed if its difference from the law, or its ratio to it, is a constant.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from joblib import Parallel, delayed

from ._results import parser_for, save_table, show
from .links import drawn, fitted, parsed

ROWS, MOST_TERMS = 1000, 8


def rounded(expression):
    numbers = expression.atoms(sympy.Float)
    return expression.xreplace({n: sympy.Rational(str(round(float(n), 3))) for n in numbers})


def is_confirmed(model, law, X: pd.DataFrame) -> bool:
    """SymPy would take minutes on a long or wrong formula, so a few rows rule those out first."""
    if not 0 < model.n_terms <= MOST_TERMS or any(f.has_knot for f in model.variables):
        return False
    names = {sympy.Symbol(symbol.name): symbol for symbol in law.free_symbols}
    formula = rounded(model.to_sympy(guards=False).xreplace(names))
    law = rounded(law.subs(sympy.pi, float(sympy.pi)))
    points = [{s: row[s.name] for s in law.free_symbols} for _, row in X[:3].iterrows()]
    for gap in (formula - law, formula / law):
        values = [complex(gap.subs(point).evalf()) for point in points]
        if np.allclose(values, values[0], 1e-9, 1e-9) and not sympy.simplify(gap).free_symbols:
            return formula != 0
    return False


def ranges_of(entry: pd.Series) -> dict:
    names = entry.filter(like="_name").dropna()
    return {
        name: (entry[key.replace("name", "low")], entry[key.replace("name", "high")])
        for key, name in names.items()
    }


def law_row(entry: pd.Series, noise: float) -> dict:
    law, rng = parsed(entry["Formula"].replace("arcsin", "asin")), np.random.default_rng(0)
    X, y = drawn(law, ranges_of(entry), ROWS, rng)
    y = y + noise * np.sqrt(np.mean(y**2)) * rng.normal(size=ROWS)
    model, row = fitted(X.drop(columns=["idle1", "idle2"]), y, 0, ["sin", "cos"])
    confirmed = is_confirmed(model, law, X)
    return {"name": entry["Filename"], "noise": noise, "confirmed": confirmed} | row


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("laws", nargs="?", type=Path, help="AI Feynman's FeynmanEquations.csv")
    parser.add_argument("--noise", nargs="+", type=float, default=[0, 0.001])
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "feynman.csv"
    if not arguments.redraw:
        laws = [entry for _, entry in pd.read_csv(arguments.laws).dropna(how="all").iterrows()]
        jobs = [delayed(law_row)(entry, noise) for noise in arguments.noise for entry in laws]
        save_table(pd.DataFrame(Parallel(arguments.jobs)(jobs)), path)
    show("Confirmed", pd.read_csv(path).groupby("noise")[["confirmed", "seconds"]].mean())


if __name__ == "__main__":
    main()
