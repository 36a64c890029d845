"""The choice of a regression's link, and the scales of a law's curves, by quick searches.

Each link gets one short search on a few rows. Only the winner gets the whole search.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import kl_div

from ..evolution import Toolbox, better_law, forward_selection
from ..factors import split_into_terminals
from ..folds import PARTS
from ..functions import has_long_tail
from ..glm import single_threaded
from ..model import Task
from ..polynomial import Polynomial, product
from ..search import Problem, Settings, for_log_link, rescaled, working_values
from ..tasks import LINKS, Counted, Linked, Regression, Relative
from ..terminals import TrainingSet
from ..training import Rows

_ROWS, _TERMS = 500, 7
_LINK_PRICE = 6
"""What another link must gain over the identity, beyond twice the standard error of that gain."""
_LAW = 0.8
"""With less of the variance explained, only a skewed target's logarithm is worth a search."""
_STRAY_ROWS = 0.01
"""A link earns nothing in this share of the worst rows, so a mistyped cell cannot choose it."""
_ROUNDING = 1e-12
_DIP = 0.05
"""Noise may take a positive target below 0, by this share of its root mean square."""


class Start(NamedTuple):
    """A task with its terminals, and any formula that a quick search found for it."""

    data: TrainingSet
    task: Task
    law: Polynomial | None = None


@dataclass(frozen=True)
class _Trial:
    problem: Problem
    law: Polynomial

    @cached_property
    def rows(self) -> Rows:
        return self.problem.data.rows[self.problem.rows]

    @cached_property
    def means(self) -> np.ndarray:
        """Predict each row by the others' coefficients. A fit that leans on a pole shows there."""
        problem, terms = self.problem, self.law.ordered()
        design, scores = problem.fitter.design(terms), np.empty(len(self.rows.y))
        for part in range(PARTS):
            held = np.arange(len(scores)) % PARTS == part
            fit = problem.family[~held].fit(design[:, ~held], problem.criterion.ridges(terms))
            scores[held] = fit.coefficients @ design[:, held]
        scores = problem.family.model_scores(scores)
        return problem.task.predict(np.maximum(scores, problem.task.floor(self.rows, scores))).clip(
            max=1e3 * self.rows.y.max()
        )

    @property
    def positive_means(self) -> np.ndarray:
        y = self.rows.y
        return self.means.clip(min=min(y[y > 0].min(), y.mean()) / 2)

    @property
    def price(self) -> float:
        return self.problem.criterion.chance_penalty(self.law.ordered())

    @property
    def explained(self) -> float:
        y, weights = self.rows.y, self.rows.weights
        return 1 - weights @ (y - self.means) ** 2 / (
            weights @ (y - np.average(y, weights=weights)) ** 2
        )


def starting_point(data: TrainingSet, task: Task, settings: Settings, links: list[str]) -> Start:
    """Choose among some `links`, of which the first is the usual one, and fit a law's scales."""
    y = data.rows.y / abs(data.rows.y).max()
    if y.min() < -_DIP * np.sqrt(np.mean(y**2)):
        links = links[:1]
    has_scales = settings.functions and settings.variation == "guided"
    if links in ([], ["identity"]) and not has_scales:
        return Start(data, task)
    most = min(settings.max_terms, len(data.required) + _TERMS + len(settings.functions))
    quick = replace(settings, max_terms=most, search_rows=_ROWS)
    with single_threaded():
        best = _trial(data, _linked(task, links[0]) if links else task, quick)
        is_skewed = has_long_tail(y, data.rows.weights)
        # Where no second term pays, no link can be shorter or better.
        if links[1:] and len(best.law) > 1 - is_skewed:
            trials = [best]
            for link in links[1:]:
                is_law = max(trial.explained for trial in trials) > _LAW
                if is_law or (link == "log" and is_skewed):
                    trials.append(_trial(data, _linked(task, link), quick))
            best = _clearly_best(trials)
        growing = Relative if Relative.takes(y) else Counted
        if "log" in links and is_skewed and growing.takes(y):
            best = _relative_if_better(best, _trial(data, growing(task.name, ()), quick))
    is_plain = best.problem.task == task and not has_scales
    return Start(data, task) if is_plain else Start(best.problem.data, best.problem.task, best.law)


def _linked(task: Task, link: Any) -> Task:
    return task if link == "identity" else Linked(task.name, (), scale=link)


def _trial(data: TrainingSet, task: Task, settings: Settings) -> _Trial:
    """Find a short formula: by stepwise selection, and as a sum of products of powers."""
    is_log = task.link_name == "log" and not data.transforms.log_link
    problem = Problem(for_log_link(data) if is_log else data, task, settings)
    guide = Toolbox(problem).guide
    found = forward_selection(guide)
    found += filter(
        None, [better_law(guide, found), guide.with_exponents(guide.shortest().polynomial)]
    )
    if scaled := [
        (i,) for i in problem.grammar.powers.curves if problem.data.terminals[i].has_knot
    ]:
        # Two exponentials may pay only together, and so be missed one by one.
        found += _shortened(guide, problem.grammar.completed(problem.grammar.repaired(scaled)))
    if task.link_name == "identity":  # It must not lose by terms that later ones made idle.
        found += _shortened(guide, min(found, key=lambda one: guide.fit(one).criterion))
    trial = _Trial(problem, min(found, key=lambda one: guide.fit(one).criterion))
    return _with_fitted_scales(trial) if problem.grammar.powers.curves else trial


def _with_fitted_scales(trial: _Trial) -> _Trial:
    """Fit the scales again inside the formula's own terms, where they may be far more exact."""
    problem, scores = trial.problem, trial.problem.scores(trial.law)
    slopes, weights = working_values(problem.family, scores)
    free = sorted(trial.law - problem.grammar.required)
    terms, searched = list(map(problem.data.term, free)), problem.data[problem.rows]
    new = rescaled(terms, searched, scores + slopes / weights, weights)
    if new == terms:
        return trial
    data = problem.data.offering(factor for term in new for factor in split_into_terminals(term))
    law = [product(*data.adopted(split_into_terminals(term))) for term in new]
    problem = Problem(data, problem.task, problem.settings)
    guide = Toolbox(problem).guide
    # Terms that only made up for a rough scale can go.
    found = _shortened(guide, problem.grammar.completed(law))
    return _Trial(problem, min(found, key=lambda one: guide.fit(one).criterion, default=trial.law))


def _shortened(guide: Any, polynomial: Polynomial) -> list[Polynomial]:
    """Drop the terms one by one, the idlest first."""
    path = [polynomial]
    while drops := guide.moves(path[-1]).drops:
        path.append(drops[0].polynomial)
    return list(filter(guide.grammar.can_write, path))


def _clearly_best(trials: list[_Trial], variance_power: float = 0) -> _Trial:
    """Keep the first trial, unless another is clearly shorter or better."""
    problem, y, weights = trials[0].problem, trials[0].rows.y, trials[0].rows.weights
    rows = weights.sum() / max(problem.design_effects.values(), default=1)

    def losses(trial: _Trial) -> np.ndarray:
        if not variance_power:
            return (y - trial.means) ** 2 + _ROUNDING * np.mean(y**2)
        means = trial.positive_means
        deviances = kl_div(y, means) if variance_power == 1 else kl_div(means, y) / means
        return deviances + _ROUNDING * y.mean() ** (2 - variance_power)

    usual, leads = losses(trials[0]), [0.0]
    is_stray = usual >= np.quantile(usual, 1 - _STRAY_ROWS)
    for trial in trials[1:]:
        own = losses(trial)
        first = np.where(is_stray, np.minimum(usual, own), usual)
        lead = rows * math.log(weights @ first / (weights @ own))
        lead += trials[0].price - trial.price
        # Even unrelated normal residuals have a variance of only 4 here.
        differences = (own / (weights @ own) - first / (weights @ first)) * weights.sum()
        error = math.sqrt(rows * min(np.average(differences**2, weights=weights), 4))
        leads.append(lead if lead > _LINK_PRICE + 2 * error else 0.0)
    return trials[int(np.argmax(leads))]


def _relative_if_better(best: _Trial, relative: _Trial) -> _Trial:
    """Take relative errors if they are likelier, and the log link is the best under them."""
    y, shares = relative.rows.y, relative.rows.weights / relative.rows.weights.sum()
    power = relative.problem.task.variance_power
    logs = power * np.log(relative.positive_means)
    scaled = shares @ ((y - relative.means) ** 2 * np.exp(shares @ logs - logs))
    if not scaled < shares @ (y - best.means) ** 2:
        return best
    is_log = best.problem.task.link_name == "log"
    return relative if is_log else _clearly_best([best, relative], power)


def links_to_try(task: Task, settings: Settings, link: str | None) -> list[str]:
    """List the links among which a fit may choose. Other families have their own."""
    if link is not None and link not in LINKS:
        raise ValueError(
            f"link must be None or one of {', '.join(map(repr, LINKS))}, not {link!r}."
        )
    if type(task) is not Regression:
        if link not in (None, task.link_name):
            raise ValueError(
                f"The family {task.kind!r} keeps its logarithm, so link cannot be {link!r}."
            )
        return []
    is_open = settings.log and settings.variation == "guided" and settings.solver == "newton"
    return [link] if link else list(LINKS) if is_open and not settings.required_terms else []
