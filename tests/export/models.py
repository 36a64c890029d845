"""Models with any coefficients, and drawn ones with awkward tables for them to score."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st

from deap_logpoly.expression import Number, scaled
from deap_logpoly.factors import Factor, multiplied
from deap_logpoly.formula import Formula
from deap_logpoly.functions.logarithm import ASINH
from deap_logpoly.model._record import ColumnProfile, Profile, Record
from deap_logpoly.model._task import Statistics
from deap_logpoly.tables import Schema, normalised
from deap_logpoly.tasks import TASKS, Regression
from deap_logpoly.terminals import learn_terminals
from deap_logpoly.training import Declarations, Transforms, read_table

from ..tables import kind_of

_TRAINING_ROWS, _ROWS = 120, 24
_CODES, _MARKS = (-7.0, 99999998.0), ("-999", "99999999", "Kein Wert", ".")
_GRADES = ("low", "mid", "high")

# A case comes mostly from one seed, so shrinking it would take minutes and gain nothing.
some_cases = settings(max_examples=20, phases=[Phase.generate])

AWKWARD = [
    *("o'wn", "a\\", 'q"u`o]t[e', "*/ x /*", "--;", "%s ?", "{0} :a", "x.y", "a\\\nb", "\\'"),
    *("École", "Straße", "İzmir", "Kiwi", "ΟΔΟΣ", "名前", "a\t\x1a\b\f\v\rb", "select", "t", "z1"),
    "a name that runs on to forty characters.",
]
_characters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.sampled_from([*AWKWARD, "${x}"]) | st.text(_characters, min_size=1, max_size=6)
# MySQL takes no name that ends in a space or has a character past U+FFFF, and Spark none with ${.
names = texts.filter(lambda t: t == t.strip() and max(t) <= "\uffff" and "${" not in t)


def model_of(factors, terms, coefficients, labels=(0, 1), target="y", missing=(), cutoff=0.0):
    """Make the model of a task that these labels imply. A bare expression is a factor too."""
    factors = [one if isinstance(one, Factor) else Factor(one) for one in factors]
    kind = {0: "regression", 2: "binary"}.get(len(labels), "multiclass")
    task = next(task for task in TASKS if task.kind == kind)(target, tuple(labels))
    schema = Schema(tuple(dict.fromkeys(f.column for f in factors)), True, missing)
    rows = tuple(tuple(map(float, row)) for row in coefficients)
    products = tuple(multiplied(factors[index] for index in term) for term in terms)
    formula, count = Formula(schema, products, rows, 17), len(terms)
    statistics = Statistics(
        rows=100,
        counts=(50,) * len(labels),
        deviance=1,
        measures={task.measure: 0, "mse": 1},
        ridge=0,
        standard_errors=rows,
        freedom=(None,) * (1 + count),
        searched=False,
        correlations=((None,) * (count * (count + 1) // 2),) * len(rows),
        term_sizes=(None,) * (1 + count),
        strengths={},
    )
    columns = dict.fromkeys(formula.columns, ColumnProfile(None, None))
    fitted = formula, statistics, Profile(columns, (None,) * count, 100), (), 0.0, (), ()
    return task.model(Record(*fitted, task, count, (), {}, {}, cutoff))


def learnt_from(X, y):
    """Learn every kind of variable. A column called grade is ordered."""
    schema, task = Schema.of(X), Regression("y", ())
    declarations = Declarations((), list(X), {None: _CODES}, {"grade": _GRADES})
    table = read_table(schema.select(X, schema.columns), schema, task.rows(X, y), declarations)
    steps = Transforms(True, True, True, bends=True, alternatives=True, powers=True)
    return with_every_form(table, steps)


def with_every_form(table, steps):
    """Add the clipped terminals of a bare toolbox, and the asinh that older files may hold."""
    data = learn_terminals(table, steps)
    bare = learn_terminals(table, Transforms(steps.center, steps.clip, steps.log)).terminals
    cells = [one.cell for one in bare if isinstance(one.cell, Number) and not one.is_binary]
    older = [Factor(ASINH(scaled(cell, abs(cell.fill) or 1.0))) for cell in cells]
    return replace(data, terminals=[*dict.fromkeys([*data.terminals, *bare, *older])])


def frame_of(table):
    """Give a table's cells to Python as a database's driver would."""
    dtypes = {"single": np.float32, "double": float}
    return pd.DataFrame(
        {n: pd.Series(c, dtype=dtypes.get(k, object)) for n, (k, c) in table.items()}
    )


def close_to(values):
    """Compare numbers to 1e-9, and labels exactly."""
    numbers = values.dtype.kind == "f"
    return pytest.approx(values.tolist(), rel=1e-9, abs=1e-9) if numbers else values.tolist()


@st.composite
def cases(draw):
    """Draw a model over learnt variables, and a table for it with a first column `row`."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    marks = _MARKS if draw(st.booleans()) else ()
    # Each name ends in its own digit, as databases differ in which names they take for equal.
    columns = [f"{name}{i}" for i, name in enumerate(draw(st.lists(names, min_size=2, max_size=4)))]
    training, table = {}, {"row": ("integer", list(range(_ROWS)))}
    ordered = []
    for name in columns:
        make = _one(rng, _COLUMNS)
        learnt, kind, cells = make(draw, rng)
        if make is _grades:
            ordered.append(name)
        gaps = {"text": ["", " NA", "n/a ", "?", "NaN", *marks, *map(str.upper, marks)]}
        gaps["lax"] = gaps["text"]
        for number, cast in {"integer": int, "double": float, "decimal": Decimal}.items():
            gaps[number] = list(map(cast, marks[:2]))
        training[name] = pd.Series(learnt).mask(rng.random(_TRAINING_ROWS) < 0.1)
        cells = _pick(rng, cells, _ROWS - 5) + _pick(rng, [None, *gaps.get(kind, [])], 4)
        table[name] = kind, [*cells, None]

    X, y = pd.DataFrame(training), rng.normal(size=_TRAINING_ROWS)
    X["anchor"] = rng.normal(size=_TRAINING_ROWS)
    table["anchor"] = "double", rng.normal(size=_ROWS).tolist()
    y += np.arcsinh(X.select_dtypes(float).fillna(0)).sum(axis=1)
    steps = Transforms(*(rng.random(3) < 0.7).tolist(), bends=True, alternatives=True, powers=True)
    task, schema = Regression("y", ()), Schema.of(X, marks)
    orders = {name: tuple(X[name].dropna().unique()) for name in ordered}
    declarations = Declarations(required=list(X), codes={None: _CODES}, orders=orders)
    rows = read_table(X, schema, task.rows(X, y), declarations)
    data = with_every_form(rows, steps)
    # There are far more bends and steps than others, so the kind is drawn first.
    kinds = sorted({(kind_of(variable), variable.is_linear) for variable in data.terminals})
    variables = [
        _one(rng, [v for v in data.terminals if (kind_of(v), v.is_linear) == kind])
        for kind in _pick(rng, kinds, 12)
    ]
    terms = [(i, *_pick(rng, range(12), rng.choice([0, 0, 1, 2]))) for i in range(12)]
    terms = [tuple(sorted(term)) for term in terms]
    values = np.array([variable.values(data.cells[variable.column]) for variable in variables])
    sizes = [1, *(abs(math.prod(values[i] for i in term)).max() or 1 for term in terms)]
    labels = draw(_labels)
    scores = len(labels) if len(labels) > 2 else 1
    steep = 1000 if labels and rng.random() < 0.2 else 1
    coefficients = steep * rng.normal(size=(scores, len(sizes))) / sizes
    model = model_of(variables, terms, coefficients, labels, draw(texts), marks, rng.normal())
    return model, table


_labels = (
    st.sampled_from([(), (False, True), (1, 0), (0.5, -1.5), (-1, 0, 7)])
    | st.just(())
    | st.lists(texts, min_size=2, max_size=2, unique=True)
    | st.lists(names, min_size=3, max_size=5, unique_by=normalised)
)


def _one(rng, options):
    """Choose evenly. In so few cases, Hypothesis would seldom reach the later options."""
    return options[rng.integers(len(options))]


def _pick(rng, options, count):
    return [_one(rng, options) for _ in range(count)]


# Each of these gives a column's training cells, and a kind of storage with cells to choose from.


def _amounts(draw, rng):
    x = rng.lognormal(0, 2, 200) * rng.choice([1, _one(rng, [1, -1])], 200)
    x = np.where(rng.random(200) < 0.15, rng.choice(_CODES, 200), 10 * x).tolist()
    stored = {
        "double": x,
        "integer": list(map(round, x)),
        "decimal": [Decimal(f"{value:.2f}") for value in x],
        "text": [form.format(value) for value in x for form in ("{!r}", " {:+.3E} ", "{:.0f}")],
    }
    return x[:_TRAINING_ROWS], *_one(rng, list(stored.items()))


def _positive_amounts(draw, rng):
    """Training sees only positive numbers, but the table has zeros and negative ones too."""
    x = rng.uniform(1, 50, 200).round(2).tolist()
    cells = [*x[-6:], 0.0, 0.0, -3.0, 0.001]
    stored = {"double": cells, "integer": list(map(round, cells)), "text": list(map(str, cells))}
    return x[:_TRAINING_ROWS], *_one(rng, list(stored.items()))


def _extreme_amounts(draw, rng):
    x = (rng.normal(3, 1, 200) * _one(rng, [1e-60, 1e-7, 1e9, 1e40])).tolist()
    return x[:_TRAINING_ROWS], "double", x


def _flags(draw, rng):
    learnt = _one(rng, [(0, 1), (False, True), ("f", "t"), ("FALSE", "TRUE")])
    stored = [
        ("boolean", [False, True]),
        ("integer", [0, 1]),
        ("double", [0.0, 1.0]),
        ("decimal", [Decimal("0.00"), Decimal("1.00")]),
        ("text", ["t", "f", "TRUE", " false", "1", "0"]),
    ]
    return _pick(rng, learnt, _TRAINING_ROWS), *_one(rng, stored)


def _words(draw, rng):
    levels = ["rent", *(f"{text}k" for text in draw(st.lists(texts, min_size=1, max_size=3)))]
    changes = [str, str, str.upper, str.lower, str.swapcase, " {}  ".format, "{}\xa0".format]
    changes += ["{}\t".format, lambda t: t[:30], lambda t: t.replace("k", "\N{KELVIN SIGN}")]
    cells = [change(level) for level in levels for change in changes] + ["rént", "castle"]
    return _pick(rng, levels, _TRAINING_ROWS), _one(rng, ["text", "lax"]), cells


def _numbered_levels(draw, rng):
    stored = {
        "integer": [2, -3, 20000000, 5],
        "double": [2.0, -3.0, 0.1, 2e7, 1e-5, 5.0],
        "single": [2.0, -3.0, 0.1, 5.0],
        "decimal": list(map(Decimal, ["2.00", "-3.00", "0.10", "20000000.00"])),
        "text": ["2", "2.0", "02", "0.10", "1e-05", "-3 "],
    }
    learnt = pd.Categorical(_pick(rng, [2, -3, 0.1, 2e7, 1e-5], _TRAINING_ROWS))
    return learnt, *_one(rng, list(stored.items()))


def _grades(draw, rng):
    levels = ["I", "II", "III", "IV"]
    return _pick(rng, levels, _TRAINING_ROWS), "text", [*levels, "iii ", "V"]


_COLUMNS = [_grades, _amounts, _words, _flags, _numbered_levels, _amounts, _extreme_amounts]
_COLUMNS += [_positive_amounts] * 2
