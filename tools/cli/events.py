"""`irwatch events`: list, count and export what a store holds."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ...stream.sockets.requests import EventFilter
    from ...stream.store.reader import StoreReader

Text = Annotated[str | None, typer.Option(metavar="NAME", help="Only events with this value.")]

_PAGE = 50


def events(
    store: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The store.  [default: that of live runs]")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this site file's store.")] = None,
    camera: Text = None,
    type: Text = None,
    category: Text = None,
    label: Text = None,
    rule: Text = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 90m, 12h, 7d, 22:00 or 2026-03-01T22:00.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Likewise. Times are local.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=10**9, help=f"The newest N.  [default: {_PAGE}; all in an export]"
        ),
    ] = None,
    counts: Annotated[
        bool, typer.Option("--counts", help="Count the events by rule and type of object.")
    ] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Export as CSV.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Export as a JSON array.")] = False,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Export to a new .csv or .json file, not the screen.")
    ] = None,
    media: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy the events' snapshots and clips there.")
    ] = None,
) -> None:
    """List, count and export stored events.

    \b
    Examples:
      irwatch events --camera gate --since 12h
      irwatch events --since 22:00 --until 06:00 --output last-night.csv --media last-night
    """
    from contextlib import ExitStack

    from ...errors import InputError
    from ...stream.config import StoreConfig, load_config
    from ...stream.sockets.requests import EventFilter
    from ...stream.store import export
    from ...stream.store.reader import StoreReader
    from .moments import parse_span

    if output and not (csv or json):
        csv, json = output.suffix.lower() == ".csv", output.suffix.lower() == ".json"
    if (csv and json) or (output and not (csv or json)):
        raise InputError("choose one of --csv and --json, or end --output in .csv or .json")
    if output and output.exists():
        raise InputError(f"{output} exists, and an export overwrites nothing: give a new name")
    if output and not output.parent.is_dir():
        raise InputError(f"{output} cannot be written: name a file in a folder that exists")
    filter = EventFilter(camera, export.event_type(type), category, label, rule, *parse_span(since, until))
    folder = store or ((config and load_config(config, secrets=False).store) or StoreConfig()).folder
    with ExitStack() as stack:
        reader = stack.enter_context(StoreReader(folder))
        limit = limit or (None if csv or json or media else _PAGE)

        def chosen() -> "export.Events":
            return reversed(reader.page(filter, limit)) if limit else reader.everything(filter)

        if not reader.page(filter, 1):
            _explain_nothing(reader, filter)
        if media:
            export.copy_media(reader, chosen(), media)
        records = export.totals(reader, filter) if counts else chosen()
        columns = export.COUNT_COLUMNS if counts else export.EVENT_COLUMNS
        if csv or json:
            file = stack.enter_context(open(output, "xb")) if output else sys.stdout.buffer
            if json:
                export.write_json(records, file)
            else:  # The mark at the start is how Excel knows UTF-8; a pipe is better without it.
                export.write_csv(records, columns, file, "utf-8-sig" if output else "utf-8")
        elif counts:
            _print_table(columns, [export.cells(one, columns) for one in records])
        else:
            rows = [
                [*export.cells(one, ("time", "camera", "id")), one.describe(), export.kept(one)]
                for one in chosen()
            ]
            _print_table(("time", "camera", "id", "event", "kept"), rows)
            if len(rows) == limit:
                print(f"These are the newest {limit}; --limit shows more.", file=sys.stderr)
    if written := [str(path) for path in (output, media) if path]:
        print(f"Wrote {', '.join(written)}", file=sys.stderr)


def _explain_nothing(reader: "StoreReader", filter: "EventFilter") -> None:
    """An empty answer looks like a quiet night, but may be a misspelt name or the wrong night."""
    for name in ("camera", "rule", "category", "label"):
        value, known = getattr(filter, name), reader.values_of(name)
        if value is not None and known and value not in known:
            print(f"No event has the {name} {value!r}; the store has {', '.join(known)}.", file=sys.stderr)
            return
    bounds = {"from": filter.since, "until": filter.until}
    span = [
        f" {word} {time.strftime('%Y-%m-%d %H:%M', time.localtime(max(at, 0)))}"
        for word, at in bounds.items()
        if at
    ]
    print(f"No events{''.join(span)}.", file=sys.stderr)


def _print_table(columns: tuple[str, ...], rows: list[list[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    if not rows:
        return
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)
