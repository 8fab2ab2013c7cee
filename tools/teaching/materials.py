"""Everything that one lesson is to be made from. Each part is checked when added, and read only later."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...recognizer import Model
from ...stream.sources import open_source
from ..replay.labels import read_labels
from ..simulator.catalogue import make_actor
from ..simulator.meshes import load_mesh
from .example import Example
from .folders import list_pictures, read_picture
from .label_choice import choose_labels, parse_tracks
from .recordings import Cutter
from .renders import render_examples

# Views are held in memory and kept in the model file.
MAX_VIEWS = 50_000


class Materials:
    def __init__(self, base: Model | None, name: str | None = None, category: str | None = None) -> None:
        """A `name` or `category` replaces those of all the examples that were asked for."""
        self._name, self._category = name and name.strip(), category and category.strip()
        self.base = base
        self._parts: list[Iterable[Example]] = []
        self.files: list[Path] = []
        self.count = 0
        """About this many examples will come."""

    def add_folder(self, folder: Path) -> None:
        pictures = list_pictures(folder, self._name)
        self._add(
            map(self._named, map(read_picture, pictures)),
            len(pictures),
            [f for each in pictures for f in each.files],
        )

    def add_recordings(
        self,
        recordings: Sequence[Path],
        label_files: Sequence[Path],
        classes: Sequence[str],
        tracks: str | None,
        **source_options: Any,
    ) -> None:
        if len(recordings) != len(label_files):
            raise InputError(
                f"there are {len(recordings)} recordings and {len(label_files)} --labels; give one for each"
            )
        spans = parse_tracks(tracks) if tracks else []
        labels = list(map(read_labels, label_files))
        names = {label.name for own in labels for label in own}
        if unknown := set(classes) - names:
            raise InputError(f"the labels have no class {min(unknown)}; they have {', '.join(sorted(names))}")

        def examples(recording: Path, cutter: Cutter) -> Iterator[Example]:
            with open_source(recording, **source_options) as source:
                yield from map(self._named, cutter.examples(source))
            yield from cutter.bystanders()

        for recording, file, own in zip(recordings, label_files, labels, strict=True):
            chosen = choose_labels(own, str(file), classes, spans)
            beside = [*file.rglob("*.txt")] if file.is_dir() else [file, file.with_name("labels.txt")]
            with open_source(recording, **source_options) as source:
                self._add(
                    examples(recording, Cutter(own, chosen, self.base)), len(chosen), [*source.files, *beside]
                )

    def add_mesh(self, path: Path, length_m: float, up: str, forward: str, views: int) -> None:
        # The simulator knows how to warm only its own categories.
        like = self._category if self._category in ("person", "animal") else "vehicle"
        actor = load_mesh(path, length_m, up, forward, category=like)
        self._add(map(self._named, render_examples(actor, actor.label, views)), views, [path])

    def add_actor(self, kind: str, views: int) -> None:
        self._add(map(self._named, render_examples(make_actor(kind), kind, views)), views, [])

    def examples(self) -> Iterator[Example]:
        return chain.from_iterable(self._parts)

    def _named(self, example: Example) -> Example:
        return replace(
            example, label=self._name or example.label, category=self._category or example.category
        )

    def _add(self, examples: Iterable[Example], count: int, files: Iterable[Path]) -> None:
        self.count += count
        if self.count > MAX_VIEWS:
            raise InputError(
                f"{self.count} views are over the limit of {MAX_VIEWS}; a few hundred a class will do"
            )
        self._parts.append(examples)
        self.files += files
