"""The examples in the README and the docs run, and the docs name what exists."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import deap_logpoly as lp
from deap_logpoly.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in PAGES[p]], ids=lambda p: p.name
)
@pytest.mark.slow
def test_examples_run(page, tmp_path, monkeypatch, capsys, request):
    if page.name != "README.md":
        request.getfixturevalue("two_folds")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            for arguments in re.findall(r"^deap-logpoly (.*)", code, re.M):
                assert main(shlex.split(arguments)) == 0
    plt.close("all")
    assert capsys.readouterr().out


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[target].replace("`", ""), re.M)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_reference_lists_every_public_name():
    modules = (lp, lp.datasets, lp.desirability, lp.feature_selection, lp.plots)
    names = [name for module in modules for name in module.__all__]
    names += [name for name in dir(lp.LogisticPolynomial) if not name.startswith("_")]
    assert [name for name in names if f"`{name}" not in PAGES[ROOT / "docs" / "api.md"]] == []


def test_the_readme_links_to_every_page():
    pages = [page.name for page in PAGES if page.parent.name == "docs"]
    assert [name for name in pages if f"](docs/{name})" not in PAGES[ROOT / "README.md"]] == []
