"""Runs the experiments, prints their tables and draws their plots."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from threadpoolctl import threadpool_limits

from ...errors import InputError
from . import coil_trials, cost_trials, vehicle_trials
from .coil import load_coil
from .fleet import Fleet
from .isomap import isomap
from .result import Result

TRIALS: dict[str, tuple[Callable[..., Result], ...]] = {
    "COIL-100": (coil_trials.training_views, coil_trials.confidence),
    "COIL-20": (
        coil_trials.eigenspaces,
        coil_trials.interpolation,
        coil_trials.occlusion,
        coil_trials.salt_and_pepper,
        coil_trials.misplaced_box,
        coil_trials.view_covariance,
        coil_trials.rejection,
        isomap,
    ),
    "vehicles": (
        vehicle_trials.poses_left_out,
        vehicle_trials.shifted,
        vehicle_trials.whole_body_warming,
        vehicle_trials.engine_warming,
        vehicle_trials.two_parts,
        vehicle_trials.heat_by_source,
        cost_trials.training_cost,
        cost_trials.tree_search,
    ),
}
NAMES = [trial.__name__ for trials in TRIALS.values() for trial in trials]

app = typer.Typer(add_completion=False)


@app.command(epilog="Example: python -m irwatch.tools.experiments occlusion --coil downloads")
def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"All, or some of: {', '.join(NAMES)}.")] = None,
    coil: Annotated[
        Path | None,
        typer.Option(
            envvar="IRWATCH_DATA",
            help="A folder that holds coil-20.npz and coil-100.npz, or Columbia's pictures; or its parent.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="Where the plots go.")] = Path("build/experiments"),
) -> None:
    """Repeat the published experiments. The exit status is 1 if a target is missed."""
    console = Console(markup=True, highlight=False)
    try:
        missed = _run(names or NAMES, coil, out, console)
    except (InputError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2) from None
    console.print(f"Plots are in {out}. Targets missed: {', '.join(missed) or 'none'}.", markup=False)
    raise typer.Exit(bool(missed))


def _run(names: list[str], coil: Path | None, out: Path, console: Console) -> list[str]:
    if unknown := set(names) - set(NAMES):
        raise InputError(f"there is no experiment {min(unknown)}: choose from {', '.join(NAMES)}")
    out.mkdir(parents=True, exist_ok=True)
    loaders: dict[str, Callable[[], object]] = {
        "COIL-100": partial(load_coil, coil, 100),
        "COIL-20": partial(load_coil, coil, 20),
        "vehicles": Fleet,
    }
    missed = []
    for material, trials in TRIALS.items():
        if not (chosen := [trial for trial in trials if trial.__name__ in names]):
            continue
        if (data := loaders[material]()) is None:
            console.print(
                f"{material} was not found, so its experiments are skipped: give its folder with --coil."
            )
            continue
        for trial in chosen:
            with console.status(trial.__name__), threadpool_limits(1):
                result = trial(data)
            console.print(result.table())
            result.plot(out / f"{trial.__name__}.png")
            missed += [f"{trial.__name__} ({column})" for column in result.missed()]
    return missed


if __name__ == "__main__":
    app()
