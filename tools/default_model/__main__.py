"""Rebuild the default model, close look and type look from the simulator, in about an hour on one core.

Example:
  python -m irwatch.tools.default_model --output build --seed 1
"""

import argparse
import os
from pathlib import Path

from rich.progress import Progress

from ...errors import InputError
from ...recognizer import close_look, type_look
from ...recognizer.model import DEFAULT_PATH
from .build import STAGES, build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--output",
        type=Path,
        default=DEFAULT_PATH.parent,
        help="a folder; by default, replace the installed files",
    )
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not args.output.is_dir() or not os.access(args.output, os.W_OK):
        parser.error(f"cannot write to {args.output}: name a folder that exists")
    if args.seed < 0:
        parser.error(f"the seed is {args.seed}: choose 0 or more")
    with Progress() as progress:
        task = progress.add_task("Building", total=STAGES)
        model, close, types = build(seed=args.seed, advance=lambda: progress.advance(task))
    paths = [
        args.output / path.name for path in (DEFAULT_PATH, close_look.DEFAULT_PATH, type_look.DEFAULT_PATH)
    ]
    try:
        model.save(paths[0], keep_views=False)
        close.save(paths[1])
        types.save(paths[2])
    except (InputError, OSError) as error:
        parser.exit(1, f"{error}\n")
    for path in paths:
        print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
