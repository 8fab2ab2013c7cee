"""Rebuild the default model from the simulator, in a few minutes on one core.

Example:
  python -m irwatch.tools.default_model --output trial.npz --seed 1
"""

import argparse
from pathlib import Path

from rich.progress import Progress

from ...errors import InputError
from ...recognizer.model import DEFAULT_PATH
from .build import STAGES, build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--output", type=Path, default=DEFAULT_PATH, help="by default, replace the installed one"
    )
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.output.is_dir() or not args.output.parent.is_dir():
        parser.error(f"cannot write {args.output}: name a file in a folder that exists")
    if args.seed < 0:
        parser.error(f"the seed is {args.seed}: choose 0 or more")
    with Progress() as progress:
        task = progress.add_task("Building", total=STAGES)
        model = build(seed=args.seed, advance=lambda: progress.advance(task))
    try:
        model.save(args.output, keep_views=False)
    except InputError as error:
        parser.exit(1, f"{error}\n")
    print(f"Wrote {args.output} ({args.output.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
