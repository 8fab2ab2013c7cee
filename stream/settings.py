"""What can be set on a pipeline. Thresholds are not here: they come from the footage."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Settings:
    """Every stage is on by default. Switching one off shows what it is worth on a given scene."""

    normalized_cuts: bool = True
    window_search: bool = True
    robust_sampling: bool = True
    nearest_line: bool = True
    recognizer: bool = True
    """When off, the box's aspect alone names the category."""
    seed: int = 0
    """The same frames and seed give the same detections."""
