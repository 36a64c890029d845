"""Checks the printed intervals and p-values in simulated studies, whose truth is known."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from joblib import Parallel, delayed
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import deap_logpoly as lp
from deap_logpoly.model import record_of

from ._results import parser_for, save_table, show

_NEW_ROWS, _GROUP_SIZE, _CORRELATION = 2000, 10, 0.5
_STRONGEST, _FAINT = "x0", ("x3", "x6", "x9")


class Kind(NamedTuple):
    """A kind of study. Its `rows` alternate with the seed."""

    target: str
    shape: str = "lines"
    design: str = ""
    rows: tuple[int, int] = (120, 300)


KINDS = {
    "two classes": Kind("binary"),
    "two classes, a bend": Kind("binary", "bend", rows=(300, 600)),
    "two classes, a product": Kind("binary", "product", rows=(300, 600)),
    "rare events": Kind("rare", rows=(400, 900)),
    "two classes, groups": Kind("binary", design="groups", rows=(200, 400)),
    "two classes, weights": Kind("binary", design="weights", rows=(200, 400)),
    "three classes": Kind("classes", rows=(200, 400)),
    "a number": Kind("normal"),
    "a number, a bend": Kind("normal", "bend"),
    "a number, a product": Kind("normal", "product"),
    "skewed noise": Kind("skewed"),
    "a number, groups": Kind("normal", design="groups", rows=(200, 400)),
    "a number, weights": Kind("normal", design="weights"),
    "overdispersed counts": Kind("poisson"),
    "gamma": Kind("gamma"),
}


class Study(NamedTuple):
    """The rows, the further arguments of ``fit``, and the true score of any rows."""

    X: pd.DataFrame
    y: np.ndarray
    design: dict
    truth: Callable[[pd.DataFrame], np.ndarray]


def inputs(rng, rows: int, columns: int, has_groups: bool) -> pd.DataFrame:
    """Draw correlated normal columns. With groups, every third is the same within a group."""
    lags = abs(np.subtract.outer(range(columns), range(columns)))
    x = rng.multivariate_normal(np.zeros(columns), _CORRELATION**lags, rows)
    if has_groups:
        x[:, 1::3] = x[::_GROUP_SIZE, 1::3].repeat(_GROUP_SIZE, axis=0)
    return pd.DataFrame(x).add_prefix("x")


def simulate(kind: Kind, seed: int, signal: float = 1.0) -> Study:
    """Draw a study with one strong column and three faint ones. Without a `signal` it is noise."""
    rng, rows = np.random.default_rng([seed, int(signal)]), kind.rows[seed % 2]
    X = inputs(rng, rows, (12, 20)[seed // 2 % 2], kind.design == "groups")
    scale = signal * {"binary": 1, "rare": 1, "classes": 0.6, "poisson": 0.4}.get(kind.target, 0.5)

    def truth(X: pd.DataFrame) -> np.ndarray:
        strong = {
            "lines": 0.9 * X.x0,
            "bend": 1.8 * X.x0.clip(lower=0) - 0.7,
            "product": 0.9 * X.x0 + 0.6 * X.x0 * X.x3,
        }[kind.shape]
        score = scale * (strong + 0.35 * X.x3 - 0.3 * X.x6 + 0.25 * X.x9).to_numpy()
        return score - 3 * (kind.target == "rare")

    # The errors of one group are alike, and each by itself is as it would be without groups.
    design, errors = {}, rng.normal(size=rows)
    if kind.design == "groups":
        design["groups"] = np.arange(rows) // _GROUP_SIZE
        errors = 0.8 * errors + 0.6 * rng.normal(size=rows)[design["groups"]]
    if kind.design == "weights":
        design["sample_weight"] = 1500 * rng.lognormal(0, 0.6, rows)
    return Study(X, _target(kind.target, truth(X), errors, rng), design, truth)


def _target(target: str, scores: np.ndarray, errors: np.ndarray, rng) -> np.ndarray:
    if target in ("binary", "rare"):
        return (norm.cdf(errors) < expit(scores)).astype(int)
    if target == "classes":
        shares = softmax([-scores, 0 * scores, scores], axis=0)
        return (norm.cdf(errors) > shares.cumsum(axis=0)[:2]).sum(axis=0)
    if target in ("normal", "skewed"):
        return scores + (errors if target == "normal" else np.exp(errors) / 2.16)
    amounts = np.exp(scores) * rng.gamma(2, 1 / 2, len(scores))
    return rng.poisson(2 * amounts) if target == "poisson" else amounts


def fitted(kind: Kind, study: Study, seed: int, **parameters):
    if kind.target in ("binary", "rare", "classes"):
        estimator = lp.LogisticPolynomialClassifier(random_state=seed, **parameters)
    else:
        family = kind.target if kind.target in ("poisson", "gamma") else "gaussian"
        estimator = lp.PolynomialRegressor(family=family, random_state=seed, **parameters)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return estimator.fit(study.X, study.y, **study.design)


def plain_errors(kind: Kind, study: Study) -> pd.Series:
    """Give the standard errors of a fit of all columns, by statsmodels."""
    X, families = sm.add_constant(study.X), sm.families
    with warnings.catch_warnings(action="ignore"):
        if kind.target == "classes":
            # The score of the last class is a third of twice its own, less the other two.
            covariance, count = (
                sm.MNLogit(study.y, X).fit(disp=0).cov_params().to_numpy(),
                X.shape[1],
            )
            contrast = np.hstack([-np.eye(count), 2 * np.eye(count)]) / 3
            return pd.Series(np.sqrt(np.diag(contrast @ covariance @ contrast.T)), X.columns)
        family = {
            "binary": families.Binomial(),
            "rare": families.Binomial(),
            "poisson": families.Poisson(),
            "gamma": families.Gamma(families.links.Log()),
        }.get(kind.target, families.Gaussian())
        options = {"cov_type": "HC0"} if kind.design or kind.target == "poisson" else {}
        if kind.design == "groups":
            options = {"cov_type": "cluster", "cov_kwds": study.design}
        weights = study.design.get("sample_weight")
        return sm.GLM(study.y, X, family, var_weights=weights).fit(**options).bse


def checked(name: str, seed: int, model=None) -> list[dict]:
    """Fit one study, and check each effect's interval, the rows' risks and the held-out AUC."""
    kind = KINDS[name]
    study = simulate(kind, seed)
    model = model or fitted(kind, study, seed).model_
    table, errors = (
        model.effects(label=2 if kind.target == "classes" else None),
        plain_errors(kind, study),
    )
    if kind.target in ("poisson", "gamma"):
        table[["lower", "upper"]] = np.log(table[["rate_ratio_lower", "rate_ratio_upper"]])
    rows = []
    for effect in table.dropna(subset="lower").itertuples():
        start, end = (
            study.truth(study.X.assign(**{effect.column: x})) for x in (effect.start, effect.end)
        )
        true = np.average(end - start, weights=study.design.get("sample_weight"))
        what = (
            "strongest"
            if effect.column == _STRONGEST
            else "faint"
            if effect.column in _FAINT
            else "idle"
        )
        plain = 2 * 1.96 * errors[effect.column] * (effect.end - effect.start)
        rows.append({"what": what, "value": effect.lower - 1e-9 <= true <= effect.upper + 1e-9})
        rows.append({"what": "width", "value": (effect.upper - effect.lower) / plain})
    if kind.target in ("binary", "rare"):
        rng = np.random.default_rng(seed)
        new = inputs(rng, _NEW_ROWS, study.X.shape[1], kind.design == "groups")
        risks = expit(study.truth(new))
        with warnings.catch_warnings(action="ignore"):
            ends = model.predict_interval(new)
        rows.append(
            {"what": "risk", "value": np.mean((ends.lower <= risks) & (risks <= ends.upper))}
        )
        record = record_of(model)
        if model.n_terms and record.resampling and not record.decision.is_weak:
            auc = roc_auc_score(rng.random(_NEW_ROWS) < risks, ends.prediction)
            rows.append({"what": "optimism", "value": record.resampling.score(model.n_terms) - auc})
    return [{"kind": name, "seed": seed} | row | {"value": float(row["value"])} for row in rows]


def false_alarm(name: str, seed: int) -> list[dict]:
    """Test one study of noise. A longer search would only take longer to find nothing."""
    model = fitted(
        KINDS[name], simulate(KINDS[name], seed, 0), seed, generations=0, max_terms=4
    ).model_
    is_alarm = record_of(model).decision.p_value < 0.05
    return [{"kind": name, "seed": seed, "what": "noise", "value": float(is_alarm)}]


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """Give the mean of each figure, for each kind and for all."""
    both = pd.concat([results, results.assign(kind="all")])
    table = both.pivot_table("value", "kind", "what", sort=False)
    return table.filter(["strongest", "faint", "idle", "width", "risk", "optimism", "noise"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--studies", type=int, default=40, help="of each kind")
    parser.add_argument("--noise", type=int, default=200, help="studies of noise, of each kind")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    path = arguments.results / "truth.csv"
    if not arguments.redraw:
        jobs = [delayed(checked)(name, s) for name in KINDS for s in range(arguments.studies)]
        plain = [name for name, kind in KINDS.items() if kind.shape == "lines"]
        jobs += [delayed(false_alarm)(name, s) for name in plain for s in range(arguments.noise)]
        found = Parallel(arguments.jobs, return_as="generator")(jobs)
        rows = [row for rows in tqdm(found, total=len(jobs), disable=None) for row in rows]
        save_table(pd.DataFrame(rows), path)
    results = pd.read_csv(path)
    show("Coverage, width, optimism and false alarms", summary(results))
    show("Figures behind each", results["what"].value_counts())


if __name__ == "__main__":
    main()
