"""The manual's plot: time for a frame, by input."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from .frame_rows import PUBLISHED, STACK, YOLO, Times

# From Okabe and Ito's palette, with a marker each for print.
_LOOKS = {PUBLISHED: ("#D55E00", "o"), STACK: ("#0072B2", "s"), YOLO: ("#555555", "^")}


def write_plot(path: Path, panels: dict[str, Times]) -> None:
    heights = [len(times) + 1 for times in panels.values()]
    figure = Figure(figsize=(8, 1 + 0.26 * sum(heights)), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for axes, (title, times) in zip(grid, panels.items(), strict=True):
        for name, (colour, marker) in _LOOKS.items():
            axes.plot(
                [1000 * each[name] for each in times.values()], list(times), marker, c=colour, label=name
            )
        axes.set(xscale="log", ylim=(len(times) - 0.5, -0.5))
        axes.set_title(title, loc="left", fontsize=10)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.grid(color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Milliseconds a frame on one core (less is better)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
