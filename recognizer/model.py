"""What a recognizer knows."""

import os
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .background import Background
from .calibration import Calibration
from .manifold import Eigenspace
from .options import Options
from .views import CLUTTER, View

if TYPE_CHECKING:
    from .cascade import Tables

DEFAULT_PATH = Path(__file__).with_name("default-model.npz")


@dataclass(frozen=True, eq=False)
class Lesson:
    """What one call of `train` was given. Repeating a model's lessons rebuilds it."""

    views: tuple[View, ...]
    options: Options


@dataclass(frozen=True, eq=False)
class Model:
    """Eigenspaces with their calibration. It never changes, so threads may share it."""

    options: Options
    eigenspaces: tuple[Eigenspace, ...] = field(repr=False)
    category_of: dict[str, str]
    background: Background = field(repr=False)
    calibration: Calibration = field(repr=False)
    lessons: tuple[Lesson, ...] = field(default=(), repr=False)
    root: "Model | None" = field(default=None, repr=False)  # a model without views that the lessons added to
    packed: "dict[tuple[bool, bool], Tables]" = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of the score columns. Clutter is not one."""
        return tuple(dict.fromkeys(space.label for space in self.eigenspaces if space.label != CLUTTER))

    @cached_property
    def categories(self) -> tuple[str, ...]:
        """The category of each label."""
        return tuple(self.category_of[label] for label in self.labels)

    @cached_property
    def parents(self) -> dict[str, str]:
        """For each added label that refines another, that other."""
        return {space.label: space.refines for space in self.eigenspaces if space.refines}

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The parts whose heat some class can tell."""
        return tuple(dict.fromkeys(part for space in self.eigenspaces for part in space.parts))

    def save(self, path: str | os.PathLike[str], *, keep_views: bool = True) -> None:
        """Write the model, replacing `path` only once it is whole.

        Without its views the file is smaller, but stops loading when a release changes the features.
        """
        from .model_file import write_model

        write_model(self, Path(path), keep_views)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        """Read a model. It is refitted from its views if the features or the default model have changed."""
        from .model_file import read_model

        return read_model(Path(path))

    @staticmethod
    @cache
    def default() -> "Model":
        """The model that ships with irwatch."""
        return Model.load(DEFAULT_PATH)
