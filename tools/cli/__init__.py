"""The `irwatch` command.

Each command is a function in the file of the same name. Those files are all imported for `--help`, so
they import anything heavy inside the function.
"""

import io
import logging
import os
import sys
from importlib import import_module

import typer

from ...errors import InputError

# In the order of `irwatch --help`.
COMMANDS = [
    "demo",
    "run",
    "view",
    "listen",
    "probe",
    "train",
    "replay",
    "coverage",
    "events",
    "keys",
]

_HELP = """Watch thermal cameras, and report the vehicles and people in view.

\b
Examples:
  irwatch demo
  irwatch run gate.mp4 --overlay marked.mp4
  irwatch run --config site.toml --view
"""


def main() -> None:
    """Run the command line, and turn bad input into one line and a non-zero exit."""
    # Cameras are the unit of parallelism; pools inside libraries would fight them for the cores.
    for name in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # Its complaints repeat ours, less clearly.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names may hold letters that the terminal lacks.
        sys.stdout.reconfigure(errors="replace")
    logging.basicConfig(format="%(message)s", handlers=[_StandardError()])
    logging.getLogger("irwatch").setLevel(logging.INFO)
    try:
        # A glob is one source, so it must arrive unexpanded.
        build_app()(prog_name="irwatch", windows_expand_args=False)
    except (InputError, OSError) as error:
        sys.exit(f"irwatch: {_one_line(error)}")


def build_app() -> typer.Typer:
    app = typer.Typer(
        help=_HELP,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f".{name}", __name__), name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"irwatch {version('irwatch')}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    pass


def _one_line(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


class _StandardError(logging.Handler):
    """Looks up `sys.stderr` for each line, because a progress bar replaces it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
