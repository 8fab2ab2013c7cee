"""Accuracy on real footage, with one set of defaults. IRWATCH_DATA names the folder of footage.

parts:
  clips       every measure for each labelled clip
  peers       the same clips beside MOG2 and KNN with ByteTrack (needs IRWATCH_PEERS)
  stages      what is lost with each stage off, and with the box's aspect in the recognizer's place
  variations  the clips inverted, coloured, in 16 bits, doubled, with sensor faults, and at 10 frames a second
  stills      vehicles in single pictures
  unlabelled  a car that drives off at night, and a possum
  sheet       a picture of named crops
  baseline    rewrite the scores that the tests hold the clips to (only when named)

Example:
  python -m irwatch.tools.benchmarks.accuracy variations --clips street path --only inverted 10-fps
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
from msgspec import structs

from ....errors import InputError
from ..footage import CLIPS, HELD_OUT, LABELLED, SCORED, data_folder
from ..markdown import print_table
from ..peer_process import Peers
from . import baseline
from .clips import (
    STAGES,
    VARIATIONS,
    score_plain,
    score_stack,
    score_still_pictures,
    score_varied,
    score_without,
)
from .measure import Score
from .sheet import draw_sheet
from .unlabelled import check_departure, check_possum

_PARTS = ("clips", "peers", "stages", "variations", "stills", "unlabelled", "sheet")
_MEASURES = ("F1", "named F1", "recall", "precision", "tracks", "found", "named right", "switches", "false")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="all but baseline, if none is named")
    parser.add_argument("--clips", nargs="+", choices=CLIPS, default=CLIPS, metavar="CLIP")
    parser.add_argument("--only", nargs="+", choices=[*STAGES, *VARIATIONS], default=[*STAGES, *VARIATIONS])
    parser.add_argument("--sheet", type=Path, default=Path("build/named-crops.png"), help="where to write it")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*_PARTS, "baseline"}:
        parser.error(f"there is no part {unknown.pop()!r}; choose from {', '.join(_PARTS)}, baseline")
    data, parts = data_folder(), args.parts or _PARTS
    clips = [clip for clip in LABELLED if clip in args.clips]
    ours = partial(score_plain, data)

    if "clips" in parts:
        _print_clips({clip: ours(clip) for clip in clips})
    if "peers" in parts:
        with Peers() as peers:
            stacks = {
                f"{name} + ByteTrack": partial(score_stack, data, subtractor=name, peers=peers)
                for name in ("MOG2", "KNN")
            }
            _print_comparison("Named F1 beside the OpenCV stacks", clips, {"irwatch": ours, **stacks})
    if "stages" in parts:
        off = {f"no {s}": partial(score_without, data, stage=s) for s in STAGES if s in args.only}
        _print_comparison("Named F1 with a stage off", clips, {"every stage": ours, **off}, changes=True)
    if "variations" in parts:
        varied = {v: partial(score_varied, data, variation=v) for v in VARIATIONS if v in args.only}
        _print_comparison("Named F1 on altered footage", clips, {"plain": ours, **varied}, changes=True)
    if "stills" in parts:
        score = score_still_pictures(data)
        row = ("stills", score.recall, score.precision, score.f1, score.named_f1)
        print_table(
            "Vehicles of 40 px in single pictures", ("", "recall", "precision", "F1", "named F1"), [row]
        )
    if "unlabelled" in parts:
        print("\nClips without labels\n")
        for check in (*check_departure(data), *check_possum(data)):
            print(f"- {'yes' if check.passed else 'NO'}: {check.expectation} ({check.seen})")
    if "sheet" in parts:
        args.sheet.parent.mkdir(parents=True, exist_ok=True)
        args.sheet.write_bytes(cv2.imencode(".png", draw_sheet(data, args.clips))[1].tobytes())
        print(f"\nNamed crops: {args.sheet}")
    if "baseline" in parts:
        baseline.write_baseline({clip: ours(clip) for clip in LABELLED})
        print(f"\nWrote {baseline.PATH}")


def _print_clips(scores: dict[str, Score]) -> None:
    rows = [(clip, *_cells(score)) for clip, score in scores.items() if clip in SCORED]
    if rows:
        rows.append(("mean, or sum", *_cells(_together(scores))))
    if HELD_OUT in scores:
        rows.append((f"{HELD_OUT} (not fitted on)", *_cells(scores[HELD_OUT])))
    print_table("Labelled clips", ("", *_MEASURES), rows)


def _print_comparison(
    title: str, clips: Sequence[str], methods: dict[str, Callable[[str], Score]], *, changes: bool = False
) -> None:
    """A row for each method, with the change from the first if asked. The held-out clip stands apart."""
    scored = [clip for clip in clips if clip in SCORED]
    columns = [*scored, *["mean"] * bool(scored), *[HELD_OUT] * (HELD_OUT in clips)]
    rows: list[list[object]] = []
    first: dict[str, Score] = {}
    for name, method in methods.items():
        scores = {clip: method(clip) for clip in clips}
        scores["mean"] = total = _together(scores)
        cells = [f"{scores[column].named_f1:.3f}" for column in columns]
        if changes and first:
            moves = (scores[column].named_f1 - first[column].named_f1 for column in columns)
            cells = [f"{cell} {move:+.3f}" for cell, move in zip(cells, moves, strict=True)]
        first = first or scores
        rows.append(
            [name.replace("_", " "), *cells, total.tracks_found, total.id_switches, total.false_tracks]
        )
    print_table(title, ("", *columns, "found", "switches", "false"), rows)


def _together(scores: dict[str, Score]) -> Score:
    """Shares averaged and counts summed, over the scored clips."""
    rows = [structs.astuple(score) for clip, score in scores.items() if clip in SCORED]
    columns = zip(*rows or [(0,) * len(_MEASURES)], strict=True)
    totals: list[Any] = [fmean(each) if isinstance(each[0], float) else sum(each) for each in columns]
    return Score(*totals)


def _cells(score: Score) -> list[str]:
    return [f"{value:.3f}" if isinstance(value, float) else str(value) for value in structs.astuple(score)]


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(str(error))
