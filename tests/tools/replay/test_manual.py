"""The examples in replay.md and scenarios.md."""

import re
from pathlib import Path

import cv2
import msgspec
import pytest
from typer.testing import CliRunner

from irwatch.stream.video import VideoFile
from irwatch.tools.cli import build_app
from irwatch.tools.simulator import scenario, sensor
from irwatch.tools.simulator.scene import Scene

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_from_a_recording_to_a_passing_test(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    empty = scenario.Scenario(
        seconds=8, fps=8, camera=scenario.Mounting(7, 9, 36), sensor=sensor.Faults(automatic_gain=True)
    )
    with VideoFile(tmp_path / "gate.mp4", 8) as video:
        for shot in Scene(empty).shots():
            video.write(cv2.cvtColor(shot.frame.pixels // 2 + 30, cv2.COLOR_GRAY2BGR), shot.frame.time)
    write("\n".join(blocks("replay.md", "toml")), "gate.toml")
    for line in "".join(blocks("replay.md", "sh")).splitlines():
        result = CliRunner().invoke(build_app(), line.split()[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.mark.parametrize("text", blocks("scenarios.md", "toml"), ids=["whole", "people"])
def test_the_reference_examples_pass(load, write, text):
    assert load(write(text)).run().passed


def test_every_key_is_in_the_reference():
    page = (DOCS / "scenarios.md").read_text(encoding="utf-8")
    tables = [
        each
        for each in vars(scenario).values()
        if isinstance(each, type) and issubclass(each, msgspec.Struct)
    ]
    keys = {key for table in tables if "Rules" not in str(table.__mro__) for key in table.__struct_fields__}
    assert {key for key in keys if not re.search(rf"(`|## ){key}\b", page)} == set()
