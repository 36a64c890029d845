"""The README, the walk-through and the page on laws show what their code prints."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "first"),
    [("README.md", "logit P("), ("docs/walkthrough.md", "logit P("), ("docs/laws.md", "v = 1/(")],
)
def test_each_output_is_that_of_the_code_before_it(page, first, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S
    )
    outputs = [place for place, (language, _) in enumerate(blocks) if language == "text"]
    assert first in blocks[outputs[0]][1]
    names = {}
    for language, text in blocks[: outputs[-1] + 1]:
        if language == "python":
            exec(compile(text, page, "exec"), names)
        elif language == "text":
            assert text.split() == capsys.readouterr().out.split()
    plt.close("all")
