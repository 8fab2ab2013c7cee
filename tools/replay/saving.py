"""A replay's footage and truth, as files that other tools read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ...stream.sources import Recorder
from .labels import Label, write_labels
from .runner import Replay, Step
from .targets import Identity

SAVED_FILES = ("footage.irw", "truth.jsonl", "gt.txt", "labels.txt", "tracks.txt")


@contextmanager
def saving(replay: Replay, folder: Path) -> Iterator[Callable[[Step], None]]:
    """Gives a watcher for `replay.run`."""
    folder.mkdir(parents=True, exist_ok=True)
    with Recorder(folder / "footage.irw") as recorder, (folder / "truth.jsonl").open("wb") as truth:

        def save(step: Step) -> None:
            frame = step.shot.frame
            recorder.write(frame)
            targets = [moment.target for moment in step.moments]
            line = {"schema": 1, "frame": frame.index, "time": frame.time, "targets": targets}
            truth.write(msgspec.json.encode(line) + b"\n")

        yield save
    labels = [
        Label(
            each.frame, who.track, each.target.box, _class(who), not each.target.required, each.target.visible
        )
        for who, moments in replay.matcher.moments.items()
        for each in moments
    ]
    labels.sort(key=lambda label: label.frame)
    write_labels(folder / "gt.txt", labels, sorted({label.name for label in labels}))
    scored = sorted(
        (report.frame + 1, track, *report.found.box, round(report.found.confidence, 3), -1, -1, -1)
        for track, reports in replay.matcher.reports.items()
        for report in reports
        if report.verdict in ("hit", "false")
    )
    (folder / "tracks.txt").write_text("".join(",".join(map(str, row)) + "\n" for row in scored), "utf-8")


def _class(who: Identity) -> str:
    return who.label or who.category or "unknown"
