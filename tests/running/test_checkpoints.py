import json
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from deap import creator, gp, tools

import deap_logpoly as lp
from deap_logpoly import terminals
from deap_logpoly.running import Checkpoint, Folds, Found, seed_to_resume

from ..plain_toolboxes import koza, one_max
from ..tables import numeric

SAMPLE = Path(__file__).parent.parent / "samples" / "checkpoint-1.json"


def make(rows=351, paper=False, **overrides):
    X, y = lp.datasets.load_ionosphere()
    preset = lp.Settings.paper if paper else lp.Settings
    overrides = {"generations": 10, "population_size": 20, "solver": "newton"} | overrides
    return lp.make_toolbox(X.iloc[:rows, :10], y[:rows], preset(**overrides))


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("algorithm", ["simple", "mu_plus_lambda", "mu_comma_lambda"])
def test_five_and_five_generations_equal_ten(tmp_path, paper, algorithm):
    small = partial(make, paper=paper, population_size=6, max_terms=6)
    stats = tools.MultiStatistics(nodes=tools.Statistics(len))
    stats.register("most", max)
    run = {"algorithm": algorithm, "random_state": 4, "stats": stats}
    whole, seen = lp.evolve(small(), **run), []
    run |= {"checkpoint": tmp_path / "run.json", "checkpoint_every": 3}
    lp.evolve(small(generations=5), **run)
    resumed = lp.evolve(small(), **run, callback=lambda r: seen.append(r.generation))
    assert seen == [6, 7, 8, 9, 10]
    assert (resumed.front, resumed.logbook) == (whole.front, whole.logbook)
    assert resumed.logbook.chapters == whole.logbook.chapters


@pytest.mark.slow
def test_a_killed_process_resumes_to_the_front_of_an_unbroken_run(tmp_path):
    path = tmp_path / "run.json"
    program = (
        "import sys, deap_logpoly as lp; from tests.running.test_checkpoints import make;"
        "lp.evolve(make(generations=10**6), random_state=0, checkpoint=sys.argv[1])"
    )
    for pause in (0.05, 0.13):
        saved = path.read_bytes() if path.exists() else None
        with subprocess.Popen([sys.executable, "-c", program, path]) as process:
            while process.poll() is None and (not path.exists() or path.read_bytes() == saved):
                time.sleep(0.01)
            time.sleep(pause)
            process.kill()
    generations = len(json.loads(path.read_text())["content"]["logbook"]) + 5
    resumed = lp.evolve(make(generations=generations), checkpoint=path)
    whole = lp.evolve(make(generations=generations), random_state=0)
    assert (resumed.front, resumed.logbook) == (whole.front, whole.logbook)


def with_nsga2():
    toolbox = make()
    toolbox.register("select", tools.selNSGA2)
    return toolbox


@pytest.mark.parametrize(
    ("other", "seed", "cause"),
    [
        (lambda: make(rows=350), 0, "data"),
        (lambda: make(max_degree=2), 0, "max_degree"),
        (with_nsga2, 0, "select"),
        (make, 1, "random_state"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_left_intact(tmp_path, other, seed, cause):
    path = tmp_path / "run.json"
    lp.evolve(make(generations=1), random_state=0, checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"differs in {cause}"):
        lp.evolve(other(), random_state=seed, checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage", [lambda text: text[:200], lambda text: text.replace("ARG2", "exit()")]
)
def test_a_damaged_checkpoint_is_refused(tmp_path, damage):
    path = tmp_path / "run.json"
    lp.evolve(make(generations=1), checkpoint=path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match="damaged"):
        lp.evolve(make(), checkpoint=path)


def test_a_version_1_checkpoint_opens_whole_and_goes_on(tmp_path):
    path = shutil.copy(SAMPLE, tmp_path)
    stored = json.loads(SAMPLE.read_text())["content"]
    result = lp.evolve(make(paper=True, generations=3), checkpoint=path)
    assert result.logbook == stored["logbook"]
    assert [" ".join(node.name for node in tree) for tree in result.population] == stored[
        "population"
    ]
    assert result.front[-1].training_auc == pytest.approx(stored["logbook"][-1]["best"], abs=0.01)
    assert lp.evolve(make(paper=True, generations=5), checkpoint=path).generation == 5


def test_a_run_with_deaps_own_hall_of_fame_resumes(tmp_path):
    def front(**keywords):
        toolbox = make(paper=True)
        toolbox.archive = tools.HallOfFame(5)
        return lp.evolve(toolbox, random_state=0, **keywords).front

    front(generations=5, checkpoint=tmp_path / "run.json")
    assert front(checkpoint=tmp_path / "run.json") == front()


def test_statistics_keep_their_types_across_a_resume(tmp_path):
    stats = tools.Statistics(attrgetter("fitness.values"))
    stats.register("mean", np.mean, axis=0)
    stats.register("most", max)
    run = partial(lp.evolve, one_max(), random_state=0, stats=tools.MultiStatistics(values=stats))
    run(generations=1, checkpoint=tmp_path / "run.json")
    resumed, whole = run(generations=2, checkpoint=tmp_path / "run.json"), run(generations=2)
    assert repr(list(resumed.logbook.chapters["values"])) == repr(
        list(whole.logbook.chapters["values"])
    )


def test_another_family_or_another_customise_is_refused(tmp_path):
    X, y = numeric(rows=100)

    def fit(**parameters):
        parameters = {"family": "poisson", "customise": tournament(2)} | parameters
        path = tmp_path / "run.json"
        return lp.PolynomialRegressor(folds=0, generations=1, checkpoint=path, **parameters).fit(
            X, y
        )

    def tournament(size):
        return lambda toolbox: toolbox.register("select", tools.selTournament, tournsize=size)

    assert fit().logbook_ == fit().logbook_
    with pytest.raises(ValueError, match=r"differs in.* task"):
        fit(family="gaussian")
    for other in (None, tournament(3)):
        with pytest.raises(ValueError, match=r"differs in.* customise"):
            fit(customise=other)


SIZE, CALLS = 2, 0


def counting_tournament(individuals, k):
    global CALLS
    CALLS += 1
    return [tools.selTournament(individuals, 1, SIZE)[0] for _ in range(k)]


def test_a_global_that_an_operator_reads_is_compared_unless_it_assigns_it(tmp_path, monkeypatch):
    toolbox = one_max()
    toolbox.register("select", counting_tournament)
    for generations in (1, 2):
        lp.evolve(toolbox, generations=generations, checkpoint=tmp_path / "run.json")
    monkeypatch.setitem(globals(), "SIZE", 3)
    with pytest.raises(ValueError, match=r"differs in select's arguments \(SIZE\)"):
        lp.evolve(toolbox, checkpoint=tmp_path / "run.json")


def test_an_edited_operator_is_noticed(tmp_path):
    toolbox = make(generations=1)
    toolbox.register("select", lambda individuals, k: tools.selBest(individuals, k))
    lp.evolve(toolbox, checkpoint=tmp_path / "run.json")
    toolbox.register("select", lambda individuals, k: tools.selWorst(individuals, k))
    with pytest.raises(ValueError, match="differs in select"):
        lp.evolve(toolbox, checkpoint=tmp_path / "run.json")


def limited(toolbox, key, limit):
    toolbox.decorate("mutate", gp.staticLimit(key, limit))


@pytest.mark.parametrize(
    ("change", "first", "second"),
    [
        (limited, (len, 15), (len, 5)),
        (limited, (len, 5), (attrgetter("height"), 5)),
        (lambda t, most: t.register("subtree", lp.genUniformSize, min_=1, max_=most), [4], [2]),
        (lambda t, f: t.register("mate", partial(f, termpb=0.1)), [gp.cxOnePointLeafBiased], [max]),
        (lambda t, size: setattr(t, "archive", lp.Archive(size)), [5], [6]),
    ],
)
def test_what_an_operator_is_built_from_is_compared(tmp_path, change, first, second):
    def run(arguments):
        toolbox = make(paper=True, generations=1)
        change(toolbox, *arguments)
        return lp.evolve(toolbox, checkpoint=tmp_path / "run.json").logbook

    assert run(first) == run(first)
    with pytest.raises(ValueError, match="differs in"):
        run(second)


def aging(individuals, k):
    """Favour the young. An individual that stands in the pool twice ages twice."""
    for one in individuals:
        one.age = getattr(one, "age", 0) + 1
        one.notes = {"ages": (*getattr(one, "notes", {"ages": ()})["ages"][-2:], one.age)}
    pairs = [random.sample(individuals, 2) for _ in range(k)]
    return [min(pair, key=lambda one: sum(one.notes["ages"])) for pair in pairs]


def noisy():
    toolbox = one_max()
    toolbox.register("evaluate", lambda bits: (sum(bits) + random.random(),))
    return toolbox


@pytest.mark.parametrize(
    "build",
    [
        make,
        one_max,
        noisy,
        partial(one_max, creator.Floats),
        partial(one_max, creator.NumpyBits),
        lambda: koza(*numeric()),
    ],
)
def test_any_trees_and_lists_resume_with_their_attributes(tmp_path, build):
    def run(generations, **keywords):
        toolbox = build()
        toolbox.register("select", aging)
        keywords |= {"algorithm": "mu_plus_lambda", "random_state": 0}
        result = lp.evolve(toolbox, generations=generations, **keywords)
        everyone = result.population + result.archive
        return [(type(one), str(one), vars(one)) for one in everyone], result.logbook

    run(3, checkpoint=tmp_path / "run.json")
    assert run(6, checkpoint=tmp_path / "run.json") == run(6)


def test_other_individuals_are_refused_before_any_evaluation(tmp_path):
    toolbox = one_max(creator.BitSet)
    toolbox.register("evaluate", pytest.fail)
    with pytest.raises(TypeError, match="trees or lists of numbers"):
        lp.evolve(toolbox, checkpoint=tmp_path / "run.json")


def test_a_plain_toolbox_on_other_rows_is_refused(tmp_path):
    lp.evolve(koza(*numeric()), generations=0, checkpoint=tmp_path / "run.json")
    with pytest.raises(ValueError, match="differs in data"):
        lp.evolve(koza(*numeric(rows=99)), checkpoint=tmp_path / "run.json")


@pytest.mark.parametrize("max_fits", [5, 50])
def test_a_run_that_a_limit_cut_short_goes_on_as_an_unbroken_one(tmp_path, max_fits):
    lp.evolve(make(paper=True), random_state=3, max_fits=max_fits, checkpoint=tmp_path / "run.json")
    resumed = lp.evolve(make(paper=True), checkpoint=tmp_path / "run.json")
    assert resumed.logbook == lp.evolve(make(paper=True), random_state=3).logbook


def test_the_folds_travel_with_the_run_and_the_files_population_wins(tmp_path):
    toolbox, path = make(paper=True), tmp_path / "run.json"
    folds = Folds([0, 1, 2], [[0], [1, 2]], {1: Found([[], [(0, 2)]], fits=3)})
    checkpoint, start = Checkpoint(toolbox, path, seed=7), toolbox.population(n=6)
    assert checkpoint.folds is None
    checkpoint.save(folds=folds)
    with pytest.raises(ValueError, match="random_state"):
        Checkpoint(toolbox, path, seed=8)
    lp.evolve(toolbox, population=start, generations=2, checkpoint=path)
    resumed = lp.evolve(toolbox, population=start[:2], generations=4, checkpoint=path)
    whole = lp.evolve(toolbox, population=start, generations=4, random_state=7)
    assert (resumed.logbook, Checkpoint(toolbox, path, 7).folds) == (whole.logbook, folds)
    old = shutil.copy(SAMPLE, tmp_path)
    assert Checkpoint(toolbox, old, seed_to_resume(None, old)).folds is None


def test_trees_keep_their_meaning_if_the_terminals_come_in_another_order(tmp_path, monkeypatch):
    X, y = numeric()
    y[X[:, 3] > 0.5] = 1  # A real threshold, so that the trees hold a hinge or a step.

    def run(generations):
        toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True, max_terms=6))
        path = tmp_path / "run.json"
        result = lp.evolve(toolbox, generations=generations, checkpoint=path, random_state=0)
        trees = [
            [toolbox.names[int(n.name[3:])] for n in t if not n.arity] for t in result.population
        ]
        return toolbox.names, trees, result.logbook[-1]["fits"]

    names, trees, fits = run(2)
    monkeypatch.setattr(terminals, "PROPOSERS", terminals.PROPOSERS[::-1])
    other_names, *found = run(2)
    assert names != other_names
    assert any("max(" in name or "[" in name for tree in trees for name in tree)
    assert found == [trees, fits]


@pytest.mark.parametrize("damage", [{}, {"0": {"expression": {"column": "other", "code": 1.0}}}])
def test_a_terminal_without_a_meaning_is_refused(damage, tmp_path):
    path = tmp_path / "run.json"
    lp.evolve(make(generations=1), checkpoint=path)
    document = json.loads(path.read_text())
    stored = document["content"]["terminals"]
    document["content"]["terminals"] = dict.fromkeys(stored, damage["0"]) if damage else {}
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        lp.evolve(make(generations=2), checkpoint=path)
