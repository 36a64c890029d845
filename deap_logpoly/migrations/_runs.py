"""Checkpoints of versions 1 to 4, and studies of versions 1 to 3."""

import hashlib
import math
import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ..factors import Factor
from ..storage import to_tagged
from ..terminals import TrainingSet
from ._terminals import old_terminals

Content = dict[str, Any]
Identity = dict[str, str]

_PARTS, _MOST_FOLDS = 5, 100
_EARLIER_RUNS = (
    "holds runs of an earlier release, which searched and measured in other ways. To compare them "
    "fairly with the new runs, name a new store."
)


class Resumed(NamedTuple):
    """What the run that takes a checkpoint up knows. One of polynomials knows its table too."""

    identity: Identity
    data: TrainingSet | None = None
    searched: np.ndarray | None = None
    class_weights: np.ndarray | None = None


def _from_version_1(old: Content, _: Resumed) -> Content:
    """Its regressions recorded a ridge of 0, whatever was asked."""
    if old["identity"].get("fitness") == "ErrorFitness()":
        old["identity"].pop("ridge", None)
    return old


def _from_version_2(old: Content, _: Resumed) -> Content:
    """It had only a text for each individual."""
    texts, parents = old["population"] + old["halloffame"], len(old["population"])
    return old | {
        "individuals": [{"genes": text} for text in texts],
        "population": list(range(parents)),
        "halloffame": list(range(parents, len(texts))),
    }


def _from_version_3(old: Content, _: Resumed) -> Content:
    """It had another name for the folds, no types in its logbook, and no ``customise``."""
    if "initial_share" in old["identity"]:  # A feature selector wrote its bits as a text.
        old["individuals"] = [{"genes": list(map(int, one["genes"]))} for one in old["individuals"]]
        old["logbook"] = [row | {"subset": tuple(row["subset"])} for row in old["logbook"]]
    logbook = [{name: to_tagged(value) for name, value in row.items()} for row in old["logbook"]]
    identity, folds = {"customise": ""} | old["identity"], old.pop("islands", None)
    return old | {"identity": identity, "logbook": logbook, "folds": folds}


def _from_version_4(old: Content, run: Resumed) -> Content:
    """It stored the numbers of terminals without their meaning, and only a digest of the folds."""
    stored, data = old["identity"], run.data
    new: Content = old | {
        "identity": _reconciled(stored, run.identity),
        "folds": None,
        "terminals": {},
    }
    if "initial_share" in stored:  # A selector's folds were drawn in another way.
        del new["identity"]["folds"]
    if data is None or run.searched is None:
        return new
    # Up to version 3, class weights were weights of the rows.
    options = [data.given.weights]
    if run.class_weights is not None:
        options.append(data.given.weights * run.class_weights[data.given.y.astype(int)])
    for weights in options:
        table = replace(data, given=replace(data.given, weights=weights))
        if table.digest == stored["data"]:
            new["identity"]["data"] = data.digest
            break
    weights = np.bincount(data.copy_of, table.given.weights)
    weights = weights / min(weights.sum() / data.rows.count, 1)
    rows = replace(data.rows, weights=weights, weights_are="counts")
    has_powers = stored.get("powers", str("primitives" in stored and data.transforms.powers))
    transforms = replace(data.transforms, powers=has_powers == "True")
    terminals = TypeAdapter(list[Factor]).dump_python(
        old_terminals(replace(data, rows=rows), transforms)
    )
    new |= {"terminals": dict(enumerate(terminals)), "remembered": []}
    return new | {"folds": old["folds"] and _with_their_rows(old, data, run.searched)}


def _with_their_rows(old: Content, data: TrainingSet, searched: np.ndarray) -> Content:
    """Find the rows of the stored folds among today's `searched` ones.

    Rows were in the order of their hashes, so a long table had another sample. No fold has seen a
    row that is new in today's, and any may hold it out.
    """
    finished, units = old["folds"]["finished"], data.units(searched, by_time=False)
    folds = {n: {"formulas": one["formulas"], "fits": one["fits"]} for n, one in finished.items()}
    order = np.argsort(data.hashes)
    then = np.sort(order[data[order].sample(len(searched))])
    is_new, held_out = ~np.isin(searched, then), list[Any]()
    for number, rows in enumerate(_old_folds(old, data, then)):
        flags = np.isin(searched, rows) | (is_new & (units % _PARTS == number % _PARTS))
        held_out.append(np.flatnonzero(flags).tolist())
    return {"units": units.tolist() if held_out else [], "held_out": held_out, "finished": folds}


def _old_folds(old: Content, data: TrainingSet, rows: np.ndarray) -> list[np.ndarray]:
    """Draw folds as the releases did, until they have the stored digest. Other groups never do."""
    linked = data.units(rows, by_time=False)
    least_hashes = pd.Series(data.input_hashes(rows)).groupby(linked).transform("min")
    order = np.argsort(data.hashes[rows])
    rows, units = rows[order], np.unique(least_hashes, return_inverse=True)[1][order]
    means = np.bincount(units, data.rows.y[rows]) / np.bincount(units)
    labels = np.tile(np.arange(_PARTS), (math.ceil(len(means) / _PARTS), 1))
    rng, digest, held_out = np.random.default_rng(old["seed"]), hashlib.sha256(), list[Any]()
    while len(held_out) < _MOST_FOLDS:
        order, parts = np.lexsort([rng.random(len(means)), means]), np.empty(len(means), dtype=int)
        parts[order] = rng.permuted(labels, axis=1).ravel()[: len(means)]
        for flags in (parts[units] == part for part in range(_PARTS)):
            digest.update(flags.tobytes())
            held_out.append(rows[flags])
            if digest.hexdigest() == old["folds"]["folds"]:
                return held_out
    return []


def _reconciled(stored: Identity, today: Identity) -> Identity:
    """Put a stored identity into today's words. What cannot be told any more is left out."""
    identity, has_parameters = {}, "class" in stored or "initial_share" in stored
    for key, was in stored.items():
        half = was[: len(was) // 2]
        if key in ("settings", "max_degree") and _with_old_defaults(key, today, was) == was:
            continue
        if has_parameters and was == 2 * half:  # A number or a text was spelt twice.
            identity[key] = half
        elif has_parameters and re.search(r"\(0=|\)\(\)$|<function|<built-in", was):
            continue
        elif not has_parameters and (call := re.fullmatch(r"([\w<>]+)\(.*\)( \w{8})?\w*", was)):
            # Which functions have a checksum of their source has changed.
            now = today.get(key, "")
            has_both = call[2] and now != call[1]
            identity[key] = (
                call[1] + call[2] if has_both else now if now.split(" ")[0] == call[1] else call[1]
            )
        else:
            identity[key] = was
    gone = {key for key in identity if "'s " in key} | (
        {"data"} if "primitives" in stored else set()
    )
    # A run that began before there were powers kept them off, whatever the call said.
    gone |= {"powers"} if stored.get("powers") == "False" else set()
    return {key: was for key, was in identity.items() if key not in gone}


def _with_old_defaults(key: str, today: Identity, otherwise: str) -> str:
    """Spell today's settings as a release did, in which 40 and 6 stood for "not given"."""
    text = f"{key}={today.get(key, otherwise)}".replace(", functions=()", "")
    text = text.replace("generations=None", "generations=40")
    return text.replace("max_degree=None", "max_degree=6").removeprefix(f"{key}=")


def _study_from_version_1(old: Content, _: Any) -> Content:
    """It always split by a run's own seed."""
    old["identities"]["the design"]["split_seed"] = "None"
    return old


def _study_from_version_2(old: Content, _: Any) -> Content:
    return old


def _study_from_version_3(old: Content, today: dict[str, Identity]) -> Content:
    """Runs of version 2 lack the score, and their hypervolume favours long fronts."""
    identities = {
        part: _reconciled(stored, today.get(part, {})) for part, stored in old["identities"].items()
    }
    is_comparable = all("score" in run for run in old["runs"])
    return old | {"identities": identities, "caution": None if is_comparable else _EARLIER_RUNS}


CHECKPOINT_MIGRATIONS = (_from_version_1, _from_version_2, _from_version_3, _from_version_4)
STUDY_MIGRATIONS = (_study_from_version_1, _study_from_version_2, _study_from_version_3)
