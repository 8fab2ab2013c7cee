"""What an experiment found, as a table and as a plot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from rich.table import Table


@dataclass(frozen=True)
class Result:
    """One measure under several conditions (columns), for several ways to recognize (rows).

    The first row is the one that `targets` apply to.
    """

    title: str
    columns: Sequence[str]
    rows: dict[str, Sequence[float]]
    targets: dict[str, float] = field(default_factory=dict)  # by column
    unit: str = "% right"
    lower_is_better: bool = False

    def missed(self) -> list[str]:
        """The columns that fall short of their target."""
        ours = dict(zip(self.columns, next(iter(self.rows.values())), strict=True))
        sign = -1 if self.lower_is_better else 1
        return [column for column, target in self.targets.items() if not sign * ours[column] >= sign * target]

    def table(self) -> Table:
        table = Table(
            self.unit, *self.columns, title=self.title, title_justify="left", min_width=len(self.title)
        )
        for name, values in self.rows.items():
            table.add_row(name, *(f"{value:.1f}" if value >= 10 else f"{value:.2f}" for value in values))
        if self.targets:
            marks = {column: f"{target:g}" for column, target in self.targets.items()}
            marks |= {column: f"[red]{marks[column]} missed" for column in self.missed()}
            table.add_row("target", *(marks.get(column, "") for column in self.columns), style="dim")
        return table

    def plot(self, path: Path) -> None:
        figure = Figure(figsize=(max(8, 1.1 * len(self.columns)), 4.5), layout="constrained")
        axes, width = figure.subplots(), 0.8 / len(self.rows)
        places = np.arange(len(self.columns))
        for index, (name, values) in enumerate(self.rows.items()):
            axes.bar(places - 0.4 + (index + 0.5) * width, values, width, label=name)
        if self.targets:
            marked = np.array([self.columns.index(column) for column in self.targets])
            axes.hlines(
                list(self.targets.values()), marked - 0.45, marked + 0.45, "black", "dashed", label="target"
            )
        axes.set(title=self.title, ylabel=self.unit, xticks=places, xticklabels=self.columns)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        figure.savefig(path, dpi=110)


def percent(outcomes: Iterable[bool]) -> float:
    """The share that is true, NaN if there are none."""
    values = list(outcomes)
    return 100 * float(np.mean(values)) if values else np.nan
