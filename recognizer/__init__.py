"""Appearance-based recognition: train eigenspaces on views, then name regions (docs/recognizer.md)."""

from .appearance import Appearance
from .model import Model
from .options import Degradation, Options
from .recognition import Explanation, Match, Matches, Recognizer
from .training import train
from .views import CLUTTER

__all__ = [
    "CLUTTER",
    "Appearance",
    "Degradation",
    "Explanation",
    "Match",
    "Matches",
    "Model",
    "Options",
    "Recognizer",
    "train",
]
