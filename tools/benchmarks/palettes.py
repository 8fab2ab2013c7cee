"""Scores real clips drawn in colour palettes and compressed as H.264, beside the same in white-hot.

python -m irwatch.tools.benchmarks.palettes
"""

import tempfile
from pathlib import Path
from typing import Annotated

import matplotlib
import numpy as np
import typer

from ...stream.sources import open_source
from ...stream.sources.palettes import named_palette
from .accuracy.clips import clip_labels, detect
from .accuracy.measure import score_clip
from .footage import SCORED, data_folder, read_clip
from .markdown import print_table
from .sample_files import write_video


def main(
    clip: Annotated[list[str] | None, typer.Option(help="By default, all that are scored.")] = None,
) -> None:
    """Example: IRWATCH_DATA=data python -m irwatch.tools.benchmarks.palettes --clip path"""
    clips = clip or SCORED
    unknown = (matplotlib.colormaps["rainbow"](np.arange(256))[:, 2::-1] * 255).astype(np.uint8)
    cases = {
        "white-hot": (np.arange(256, dtype=np.uint8), "auto"),
        **{name: (named_palette(name), "auto") for name in ("ironbow", "jet")},
        "an unknown rainbow": (unknown, "auto"),
        "jet by its brightness": (named_palette("jet"), "none"),
    }
    rows = []
    for title, (colours, palette) in cases.items():
        scores = [_score(name, colours, palette) for name in clips]
        rows.append([title, *(f"{score:.3f}" for score in (*scores, np.mean(scores)))])
    print_table("named_f1 after H.264 at CRF 23", ["palette", *clips, "mean"], rows)


def _score(clip: str, colours: np.ndarray, palette: str) -> float:
    data = data_folder()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "clip.mp4")
        write_video(
            video, [colours[frame.pixels] for frame in read_clip(data, clip)], fps=30, preset="veryfast"
        )
        with open_source(video, palette=palette) as frames:
            return score_clip(detect(frames), clip_labels(data, clip)).named_f1


if __name__ == "__main__":
    typer.run(main)
