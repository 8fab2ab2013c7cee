"""`irwatch replay`: test a site offline."""

from pathlib import Path
from typing import Annotated

import typer


def replay(
    scenarios: Annotated[
        list[Path],
        typer.Argument(
            metavar="SCENARIO...", help="Scenario files or folders of them; with --labels, a recording."
        ),
    ],
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score a recording against MOTChallenge labels.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report with pictures.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all scores as JSON.")] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JUnit XML for a CI server.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fail if worse than this earlier --json file.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep each scenario's footage and ground truth.")
    ] = None,
) -> None:
    """Play scenarios through the pipeline, and score what it finds against the truth.

    Exits with 1 when an expectation fails. Uses no port and no event store.

    \b
    Examples:
      irwatch replay truck-at-night.toml --html report.html
      irwatch replay gate.mp4 --labels gt.txt
    """
    from ..replay.batch import Outputs, replay_all

    outcomes = replay_all(scenarios, labels, baseline, Outputs(html, json, junit, save))
    if not all(outcome.passed for outcome in outcomes):
        raise typer.Exit(1)
