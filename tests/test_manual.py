"""The manual as a whole: its links, and what the architecture page says of the code."""

import dataclasses
import importlib.util
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from irwatch.stream import Frame, Recorder, Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_the_readme_gives_only_commands_that_the_tests_of_other_pages_run():
    def commands(*pages):
        return set(re.findall(r"(?m)^irwatch .+", "".join(page.read_text("utf-8") for page in pages)))

    assert set() < commands(PAGES[0]) <= commands(ROOT / "docs/running.md", ROOT / "docs/messages.md")


def test_the_make_targets_and_modules_that_the_manual_names_exist(program):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    targets = set(re.findall(r"(?m)(?:^|`)make ([a-z][\w.-]*)", manual)) - {"bench-NAME"}
    plan = subprocess.check_output([program("make"), "--dry-run", *targets], cwd=ROOT, text=True)
    modules = set(re.findall(r"python -m (irwatch[\w.]*[a-z])\b(?!\.NAME)", manual + plan))
    assert "demo" in targets and modules
    assert [module for module in modules if not importlib.util.find_spec(module)] == []


def test_the_architecture_page_names_every_setting():
    assert [
        field.name for field in dataclasses.fields(Settings) if f"`{field.name}`" not in ARCHITECTURE
    ] == []


def test_the_architecture_example_prints_a_moving_object(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    with Recorder("gate.irw") as recorder:
        for n in range(70):
            pixels = rng.integers(50, 55, (120, 240)).astype(np.uint8)
            pixels[50:74, max(3 * n - 70, 0) : max(3 * n - 20, 0)] = 200
            recorder.write(Frame(pixels, n / 30, n))
    (example,) = re.findall(r"(?s)```python\n(.*?)```", ARCHITECTURE)
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("69 1 ")
