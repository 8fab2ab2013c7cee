"""Outcomes as text for a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from .reports import figure
from .runner import Outcome
from .scores import Scores

# A busy road would push the results off the screen.
_LISTED_TRACKS = 5


def plain_console() -> Console:
    """Names from users' files are text, not markup."""
    return Console(markup=False, highlight=False, emoji=False)


def new_progress() -> Progress:
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def new_table(*headings: str, words: int = 1) -> Table:
    """The first `words` columns hold text, and the rest numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for heading in headings:
        table.add_column(heading, overflow="fold", justify="left" if len(table.columns) < words else "right")
    return table


def print_targets(console: Console, scores: Scores) -> None:
    """What was found, beside the truth."""
    if scores.targets:
        table = new_table(
            "target",
            "truth",
            "seen as",
            "recall",
            "tracks",
            "delay\ns",
            "pose\nerror",
            "heat\nerror",
            words=3,
        )
        for target in scores.targets:
            table.add_row(
                target.name,
                target.label or target.category or "-",
                target.seen_label
                or target.seen_category
                or ("missed" if target.required_frames else "not due"),
                figure(target.recall),
                str(len(target.tracks)),
                figure(target.first_detection_seconds),
                figure(target.azimuth_error, 0),
                figure(target.heat_error),
            )
        console.print(table)
    for kind, tracks in (("false", scores.false_tracks), ("real traffic, not scored", scores.real_traffic)):
        for track in tracks[:_LISTED_TRACKS]:
            console.print(f"{kind}: {track}", soft_wrap=True)
        if more := len(tracks[_LISTED_TRACKS:]):
            console.print(f"{kind}: {more} more; replay's --html and --json list all", soft_wrap=True)


def print_summary(console: Console, outcomes: Sequence[Outcome]) -> None:
    table = new_table(
        "scenario",
        "result",
        "recall",
        "prec.",
        "IDF1",
        "type",
        "pose\nerror",
        "heat\nerror",
        "delay\ns",
        "false\ntracks",
    )
    for outcome in outcomes:
        scores = outcome.scores
        table.add_row(
            outcome.name,
            ("passed" if outcome.passed else "FAILED") if outcome.checks else "-",
            *map(figure, (scores.recall, scores.precision, scores.idf1, scores.type_accuracy)),
            figure(scores.azimuth_error, 0),
            figure(scores.heat_error),
            figure(scores.first_detection_seconds),
            str(len(scores.false_tracks)),
        )
    console.print(table)
    for outcome in outcomes:
        for check in outcome.checks:
            if not check.passed:
                line = f"FAILED {outcome.name}: expected {check.expectation}\n       saw {check.seen}"
                console.print(line, style="red", soft_wrap=True)
