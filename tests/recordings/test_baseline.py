"""After an improvement: irwatch replay recordings --json recordings/baseline.json"""

from importlib.resources import files
from pathlib import Path

import pytest

from irwatch.tools.replay.baseline import compare
from irwatch.tools.replay.reports import read_json
from irwatch.tools.replay.runner import Replay
from irwatch.tools.simulator.scenario import load_scenario
from irwatch.tools.simulator.scene import Scene

FOLDER = Path(files("irwatch.recordings"))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.toml")), ids=lambda path: path.stem)
def test_a_scenario_does_as_well_as_its_baseline(path):
    outcome = Replay(path.stem, Scene(load_scenario(path))).run()
    comparison = compare(outcome, read_json(FOLDER / "baseline.json"))
    assert comparison.passed, comparison.seen
    if not outcome.passed:
        unmet = "; ".join(each.expectation for each in outcome.checks if not each.passed)
        pytest.xfail(f"unmet in the baseline too: {unmet}")
