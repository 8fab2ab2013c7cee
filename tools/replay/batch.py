"""Several replays in a row, with their progress, summary and reports."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted
from rich.progress import Progress

from ...errors import InputError
from ...stream.service.outputs import check_outputs
from ..simulator.scenario import Background, Scenario, load_scenario, locating
from ..simulator.scene import Scene
from . import reports
from .album import Album
from .baseline import compare
from .printing import new_progress, plain_console, print_summary, print_targets
from .runner import Outcome, Replay, Step
from .saving import SAVED_FILES, saving


@dataclass(frozen=True, slots=True)
class Outputs:
    html: Path | None = None
    json: Path | None = None
    junit: Path | None = None
    save: Path | None = None


def replay_all(
    arguments: Sequence[Path], labels: Path | None, baseline: Path | None, outputs: Outputs
) -> list[Outcome]:
    """Every input and output is checked before the first scenario plays."""
    scenarios = _labelled(arguments, labels) if labels else _scenarios(arguments)
    earlier = reports.read_json(baseline) if baseline else None
    inputs = [*scenarios, *([baseline] if baseline else [])]
    for path, scenario in scenarios.items():
        with locating(path):
            inputs += Replay(path.stem, Scene(scenario)).files
    saved = [outputs.save / path.stem / name for path in scenarios for name in SAVED_FILES if outputs.save]
    for file in saved:
        if file.exists():
            raise InputError(f"{file} exists already; choose another folder for --save, or delete it")
    written = [file for file in (outputs.html, outputs.json, outputs.junit) if file]
    if len({file.resolve() for file in written}) < len(written):
        raise InputError("--html, --json and --junit name the same file; give each its own")
    for file in written:
        check_outputs([], file, inputs)

    sections = []
    with new_progress() as progress:
        for path, scenario in scenarios.items():
            with locating(path):
                sections.append(_play(Replay(path.stem, Scene(scenario)), outputs, progress))
    outcomes = [section.outcome for section in sections]
    if earlier is not None:
        for outcome in outcomes:
            outcome.checks.append(compare(outcome, earlier))
    if outputs.json:
        reports.write_json(outputs.json, outcomes)
    if outputs.junit:
        reports.write_junit(outputs.junit, outcomes)
    if outputs.html:
        reports.write_html(outputs.html, sections)
    console = plain_console()
    if len(outcomes) == 1:
        print_targets(console, outcomes[0].scores)
        console.print()
    print_summary(console, outcomes)
    return outcomes


def _scenarios(arguments: Sequence[Path]) -> dict[Path, Scenario]:
    paths: dict[str, Path] = {}
    for argument in arguments:
        found = natsorted(argument.glob("[!.]*.toml")) if argument.is_dir() else [argument]
        if not found or found[0].suffix.lower() != ".toml":
            raise InputError(f"{argument}: no scenario here; give a .toml file, or a recording with --labels")
        for path in found:
            other = paths.setdefault(path.stem.casefold(), path)
            if other.resolve() != path.resolve():
                raise InputError(f"{path} and {other} would share a name in the reports; rename one")
    return {path: load_scenario(path) for path in paths.values()}


def _labelled(arguments: Sequence[Path], labels: Path) -> dict[Path, Scenario]:
    if len(arguments) > 1 or arguments[0].suffix.lower() == ".toml":
        raise InputError("--labels goes with one recording; in a scenario, set background.labels instead")
    return {arguments[0]: Scenario(background=Background(file=arguments[0], labels=labels))}


def _play(replay: Replay, outputs: Outputs, progress: Progress) -> reports.Illustrated:
    task = progress.add_task(replay.name, total=replay.scene.frame_count)
    album = Album(replay.site.rules)
    watchers: list[Callable[[Step], object]] = [lambda _: progress.advance(task), album]
    with ExitStack() as stack:
        if outputs.save:
            watchers.append(stack.enter_context(saving(replay, outputs.save / replay.name)))
        outcome = replay.run(watchers)
    progress.remove_task(task)
    return (
        reports.illustrate(replay, outcome, album)
        if outputs.html
        else reports.Illustrated(outcome, [], [], [])
    )
