"""Training as someone at a terminal meets it: checks, progress, the saved files and a report."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import msgspec
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from ...errors import InputError
from ..teaching.eigenimages import draw_eigenimages
from ..teaching.held_out import ClassResult, examine, split
from ..teaching.lesson import teach
from ..teaching.materials import Materials
from .session import announce_compiling

log = logging.getLogger(__name__)


def run_training(materials: Materials, output: Path, base_file: Path, *, as_json: bool) -> None:
    if materials.count == 0:
        raise InputError("there is nothing to learn from; give a folder, a recording, --mesh or --actor")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: the model cannot be saved there; name a file in a folder that exists")
    picture = output.with_name(f"{output.stem}.eigenimages.png")
    inputs = [*materials.files, base_file]
    for path in (output, picture):
        if path.exists() and any(file.exists() and file.samefile(path) for file in inputs):
            raise InputError(f"{path} is one of the inputs; save the model under another name")
    base = materials.base

    console = Console(stderr=True)
    with (
        announce_compiling(),
        Progress(console=console, transient=True, disable=not console.is_terminal) as bars,
    ):

        def bar(title: str) -> Callable[[int, int], None]:
            task = bars.add_task(title)
            return lambda done, total: bars.update(task, completed=done, total=total)

        examples = list(bars.track(materials.examples(), materials.count, description="Gathering views"))
        log.info("Training on %d views.", len(examples))
        model = teach(examples, base, bar("Training"))
        model.save(output)
        picture.write_bytes(cv2.imencode(".png", draw_eigenimages(model))[1].tobytes())
        taught, held_out = split(examples)
        trial = teach(taught, base, bar("Testing on held-out tracks")) if held_out else model
        results = examine(trial, examples, held_out)

    if as_json:
        report = {"model": str(output), "eigenimages": str(picture), "classes": results}
        print(msgspec.json.encode(report).decode())
    else:
        _print_tables(results)
        print(f"Saved {output} and {picture}.\nUse it with: irwatch run SOURCE --model {output}")


def _print_tables(results: Sequence[ClassResult]) -> None:
    # Labels are the user's text, not markup.
    console = Console(markup=False, emoji=False, highlight=False)
    summary = _table(
        "Held-out accuracy", "category", "views", "tracks", "held-out views right", "tracks right"
    )
    for result in results:
        right, tried = result.answers.get(result.label, 0), sum(result.answers.values())
        summary.add_row(
            *(result.label, result.category or "", str(result.views), str(result.tracks)),
            f"{right} of {tried} ({right / tried:.0%})" if tried else "needs two tracks",
            f"{result.tracks_right} of {result.tracks_held_out}" if tried else "",
        )
    console.print(summary)
    if tested := [result for result in results if result.answers]:
        answers = list(dict.fromkeys([r.label for r in tested] + [a for r in tested for a in r.answers]))
        confusion = _table("Confusion: what the held-out views were taken for", *answers)
        for result in tested:
            confusion.add_row(result.label, *(str(result.answers.get(answer, ".")) for answer in answers))
        # A narrow terminal would cut the numbers.
        console.width = max(console.width, sum(len(answer) + 8 for answer in answers) + 40)
        console.print(confusion)


def _table(title: str, *columns: str) -> Table:
    print(f"\n{title}")
    table = Table("class", box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, justify="right")
    return table
