"""A fit with folds follows the user's selector, workers, checkpoint, limits and Ctrl-C."""

import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from functools import partial

import joblib
import numpy as np
import pytest
from deap import tools
from tqdm import tqdm

import deap_logpoly as lp
from deap_logpoly.estimators import _folds
from deap_logpoly.estimators._folds import FoldSearch
from deap_logpoly.model import record_of
from deap_logpoly.running import Deadline, _run
from deap_logpoly.search._fitting import Fitter

from ..clusters import worker_processes, worker_threads
from ..tables import loans, numeric

TABLE = numeric(rows=200)
FOLDS, GENERATIONS = 4, 3


def fit(groups=None, **parameters):
    usual = {"folds": FOLDS, "generations": GENERATIONS, "max_terms": 4, "random_state": 0}
    return lp.LogisticPolynomialClassifier(**usual | parameters).fit(*TABLE, groups=groups)


def outcome(classifier):
    evidence = classifier.held_out_.to_dict(), classifier.stability_.to_dict()
    return classifier.model_, classifier.front_, classifier.logbook_, evidence


@pytest.fixture(scope="module")
def unbroken():
    return outcome(fit())


def calls_of(monkeypatch, owner, name):
    """Give a list that gets the first argument of each call of a method."""
    calls, method = [], getattr(owner, name)

    def recorded(first, *others):
        calls.append(first)
        return method(first, *others)

    monkeypatch.setattr(owner, name, recorded)
    return calls


def notice_about(classifier, words):
    (notice,) = (notice for notice in classifier.model_.notices if words in notice)
    return notice


def test_the_users_selector_drives_every_fold_and_the_last_search(monkeypatch):
    folds, callers, generations = calls_of(monkeypatch, FoldSearch, "run"), [], []

    def select(individuals, k):
        callers.append(len(folds))
        return tools.selNSGA2(individuals, k)

    fit(select=select, callback=lambda result: generations.append(result.generation))
    assert set(callers[:-GENERATIONS]) == {1, 2, 3, 4}
    assert generations == [1, 2, 3]


def test_a_fit_leaves_the_global_generators_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()
    fit(folds=2)
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


# Customised toolboxes


def do_nothing(toolbox):
    pass


def use_tournaments(toolbox):
    toolbox.register("select", tools.selTournament, tournsize=2)


def test_each_search_is_customised_once_and_a_fold_sees_only_its_own_rows(unbroken):
    rows = []

    def count_rows(toolbox):
        rows.append(len(toolbox.problem.given_order))

    assert outcome(fit(customise=count_rows)) == unbroken
    assert sorted(rows) == [160] * FOLDS + [200]


@pytest.mark.slow
def test_a_customised_fit_is_the_same_on_workers_and_unlike_the_default(unbroken):
    serial = outcome(fit(customise=use_tournaments))
    assert serial == outcome(fit(customise=use_tournaments, n_jobs=2))
    assert serial != unbroken


def test_a_checkpoint_refuses_another_function(tmp_path):
    first = fit(customise=use_tournaments, checkpoint=tmp_path / "run.json")
    assert outcome(fit(customise=use_tournaments, checkpoint=first.checkpoint)) == outcome(first)
    for other in (do_nothing, None):
        with pytest.raises(ValueError, match="customise"):
            fit(customise=other, checkpoint=first.checkpoint)


def test_a_users_initialiser_makes_the_first_population_of_every_search():
    made = []

    def start_from_one_terminal(toolbox):
        toolbox.register("expr", lp.genUniformSize, pset=toolbox.pset, min_=1, max_=1)
        make = toolbox.individual
        toolbox.register("individual", lambda: made.append(toolbox) or make())

    assert fit(customise=start_from_one_terminal).logbook_[0]["mean_size"] == 1
    assert len(set(map(id, made))) == FOLDS + 1


def test_a_function_that_replaces_the_models_is_refused():
    with pytest.raises(ValueError, match="makes its own models"):
        fit(customise=lambda toolbox: toolbox.register("model", str))


# Workers


def signing_selector(folder):
    """Make a selector that leaves a file named after each process in which it runs."""

    def select(individuals, k):
        (folder / str(os.getpid())).touch()
        return tools.selTournament(individuals, k, 2)

    return select


def workers_in(folder):
    return {int(path.name) for path in folder.iterdir()} - {os.getpid()}


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return outcome(fit(select=signing_selector(tmp_path_factory.mktemp("serial"))))


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "loky"])
@pytest.mark.slow
def test_two_jobs_give_the_serial_formula(serial, backend, tmp_path):
    with joblib.parallel_config(backend=backend):
        assert outcome(fit(select=signing_selector(tmp_path), n_jobs=2)) == serial
    assert bool(workers_in(tmp_path)) == (backend != "threading")


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_formula_even_if_a_worker_dies(serial, tmp_path):
    sign = signing_selector(tmp_path)

    def select(individuals, k):
        is_first_call = not any(tmp_path.iterdir())
        chosen = sign(individuals, k)
        if is_first_call and os.getpid() != client_process:
            os.kill(os.getpid(), signal.SIGKILL)
        return chosen

    client_process = os.getpid()
    with worker_processes() as client:
        with joblib.parallel_config(backend="dask"):
            assert outcome(fit(select=select, n_jobs=2)) == serial
        survivors = set(client.run(os.getpid).values())
    assert workers_in(tmp_path) - survivors
    assert workers_in(tmp_path) & survivors


def test_dask_workers_in_this_process_give_the_serial_formula(unbroken):
    with worker_threads(), joblib.parallel_config(backend="dask"):
        assert outcome(fit(n_jobs=2)) == unbroken


# Checkpoints


def die_in_the_third_fold(path):
    run, started = FoldSearch.run, []

    def run_or_die(fold):
        started.append(fold)
        if len(started) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        return run(fold)

    FoldSearch.run = run_or_die
    fit(checkpoint=path)


@pytest.fixture(scope="module")
def left_by_a_killed_fit(tmp_path_factory):
    path = tmp_path_factory.mktemp("killed") / "run.json"
    program = f"import sys, {__name__} as tests; tests.die_in_the_third_fold(sys.argv[1])"
    process = subprocess.run([sys.executable, "-c", program, path], check=False)
    assert process.returncode == -signal.SIGKILL
    return path.read_text()


@pytest.fixture
def checkpoint(left_by_a_killed_fit, tmp_path):
    (tmp_path / "run.json").write_text(left_by_a_killed_fit)
    return tmp_path / "run.json"


@pytest.mark.slow
def test_a_killed_fit_runs_only_the_folds_that_are_left(checkpoint, unbroken, monkeypatch):
    folds = calls_of(monkeypatch, FoldSearch, "run")
    assert outcome(fit(checkpoint=checkpoint, random_state=None)) == unbroken
    assert len(folds) == 2
    assert outcome(fit(checkpoint=checkpoint)) == unbroken
    assert len(folds) == 2


def test_a_finished_fit_can_be_taken_further(unbroken, tmp_path):
    fit(generations=1, checkpoint=tmp_path / "run.json")
    assert outcome(fit(checkpoint=tmp_path / "run.json")) == unbroken


def test_a_fit_can_be_taken_further_with_a_higher_limit(tmp_path):
    limited = partial(fit, folds=None, generations=0, checkpoint=tmp_path / "run.json")
    few = record_of(limited(max_fits=40).model_).resampling.folds
    further = limited(generations=2)
    assert (len(further.logbook_), further.stop_reason_) == (3, "generations")
    assert record_of(further.model_).resampling.folds >= few == 4


@pytest.mark.parametrize(
    "other",
    [{"folds": 3}, {"folds": 0}, {"groups": np.arange(200) // 2}, {"select": tools.selNSGA2}],
)
def test_the_folds_of_another_fit_are_refused(checkpoint, left_by_a_killed_fit, other):
    with pytest.raises(ValueError, match=r"belongs to another run: it differs in (folds|select)"):
        fit(checkpoint=checkpoint, **other)
    assert checkpoint.read_text() == left_by_a_killed_fit


DAMAGE = {
    "no record": lambda finished: finished.update({"0": None}),
    "a fold too many": lambda finished: finished.update({str(FOLDS): finished["0"]}),
    "a field is lost": lambda finished: finished["0"].pop("fits"),
    "negative fits": lambda finished: finished["0"].update(fits=-1),
    "an unknown variable": lambda finished: finished["0"]["formulas"][1][0].append(10**6),
    "an empty term": lambda finished: finished["0"]["formulas"][1][0].clear(),
    "a term too many": lambda finished: finished["0"]["formulas"][0].append([0]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_folds_are_refused(checkpoint, damage):
    document = json.loads(checkpoint.read_text())
    DAMAGE[damage](document["content"]["folds"]["finished"])
    checkpoint.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="is damaged"):
        fit(checkpoint=checkpoint)
    assert json.loads(checkpoint.read_text()) == document


# Limits


@pytest.mark.parametrize(
    ("max_fits", "folds", "has_folds"),
    [(30, None, False), (30, 5, True), (12, 5, True), (3, 5, False), (500, None, True)],
)
@pytest.mark.slow
def test_max_fits_covers_every_fit_of_the_search(monkeypatch, max_fits, folds, has_folds):
    fits = calls_of(monkeypatch, Fitter, "__call__")
    classifier = lp.LogisticPolynomialClassifier(
        max_fits=max_fits, folds=folds, generations=10_000, random_state=0
    ).fit(*loans(300))
    assert (len(fits), classifier.n_fits_) == (max_fits, max_fits)
    assert classifier.stop_reason_ == "max_fits"
    assert (classifier.held_out_ is not None) == has_folds
    if not has_folds or record_of(classifier.model_).resampling.folds < (folds or 0):
        assert notice_about(classifier, f"max_fits={max_fits} is too few")


@pytest.mark.slow
def test_max_time_stops_a_fold_the_folds_after_it_and_the_last_search():
    calls = []

    def slow_select(individuals, k):
        calls.append(k)
        time.sleep(0.5)
        return tools.selBest(individuals, k)

    classifier = fit(max_time=0.5, select=slow_select, generations=1000)
    assert len(calls) <= 2
    assert classifier.stop_reason_ == "max_time"
    assert "max_time ran out" in notice_about(classifier, "resampled searches")


def test_with_no_time_at_all_there_is_still_a_model(monkeypatch):
    fits = calls_of(monkeypatch, Fitter, "__call__")
    classifier = fit(max_time=1e-9)
    assert (classifier.held_out_, len(classifier.logbook_)) == (None, 1)
    assert len(fits) <= 2
    assert classifier.predict(TABLE[0]).shape == (200,)


def test_a_front_that_time_cuts_short_keeps_its_model_and_says_so():
    clock = [0.0]

    def run_out(result):
        clock[0] = 200.0 * (result.generation > 0)

    whole = fit(generations=1)
    cut = fit(generations=1, max_time=Deadline(0.0, 100.0, lambda: clock[0]), callback=run_out)
    assert cut.model_.terms == whole.model_.terms
    assert len(cut.front_) < len(whole.front_)
    assert "max_time ran out" in notice_about(cut, "lacks some sizes")


# Progress and Ctrl-C


def test_progress_counts_the_folds_and_then_the_generations(checkpoint, monkeypatch, capsys):
    for module in (_folds, _run):
        monkeypatch.setattr(module, "tqdm", partial(tqdm, mininterval=0, miniters=1))
    fit(checkpoint=checkpoint, progress=True)
    counts = re.findall(r" (\d+/\d+) \[", capsys.readouterr().err)
    assert list(dict.fromkeys(counts)) == ["2/4", "3/4", "4/4", "0/3", "1/3", "2/3", "3/3"]
    fit(folds=2)
    assert not capsys.readouterr().err


def interrupt_at(monkeypatch, owner, name, when):
    method = getattr(owner, name)

    def interrupted(*arguments):
        if when():
            monkeypatch.setattr(owner, name, method)
            raise KeyboardInterrupt
        return method(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize("finished", [0, 2])
@pytest.mark.slow
def test_ctrl_c_in_a_fold_keeps_a_front_and_can_be_resumed(
    unbroken, finished, monkeypatch, tmp_path
):
    folds = calls_of(monkeypatch, FoldSearch, "run")
    interrupt_at(monkeypatch, Fitter, "__call__", lambda: len(folds) > finished)
    with pytest.warns(UserWarning, match="interrupted"):
        classifier = fit(checkpoint=tmp_path / "run.json")
    assert (classifier.stop_reason_, len(folds)) == ("interrupted", finished + 1)
    assert classifier.score(*TABLE) > 0.65
    assert notice_about(classifier, "the fit was interrupted")
    assert outcome(fit(checkpoint=tmp_path / "run.json")) == unbroken
    assert len(folds) == FOLDS + 1


def test_ctrl_c_in_the_last_search_keeps_the_folds_evidence(unbroken):
    def press_ctrl_c(result):
        raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="interrupted"):
        classifier = fit(callback=press_ctrl_c)
    assert len(classifier.logbook_) == 2
    assert classifier.stability_.to_dict() == unbroken[-1][1]


@pytest.mark.filterwarnings("ignore:.*tasks:UserWarning")  # joblib counts what it cancels.
def test_ctrl_c_while_workers_run_keeps_the_folds_that_have_finished(monkeypatch):
    stored = calls_of(monkeypatch, _folds.FoldRunner, "_save")
    interrupt_at(monkeypatch, _folds.FoldRunner, "_save", lambda: len(stored) == 1)
    with pytest.warns(UserWarning, match="interrupted"):
        classifier = fit(n_jobs=2)
    assert notice_about(classifier, "Only 2 of 4")
