"""The choices that make up a model."""

from dataclasses import dataclass, field

from ..errors import InputError
from .appearance import Appearance


@dataclass(frozen=True)
class Degradation:
    """How the extra copies of each training view are spoiled. Each limit applies in both directions."""

    copies: int = 24  # of each view, at most
    budget: int = 600  # copies for a whole class, at most: one with many views needs few
    shift: float = 0.04  # fraction of the box
    scale: float = 0.06  # fraction of the box, along each axis apart
    rotation_degrees: float = 5.0
    blur: float = 0.05  # length of a horizontal motion blur, as a fraction of the box


@dataclass(frozen=True)
class Options:
    """How a model is fitted, and how much work it spends on a region."""

    appearance: Appearance = field(default_factory=Appearance)
    dimensions: int = 24
    universal: bool = False  # one basis for all classes trained together
    noise: float = 0.2  # floor under each feature's residual variance, as a share of the features' variance
    degradation: Degradation = Degradation()
    mirror: bool = False  # learn views without a pose flipped too, as traffic goes both ways
    nodes: int = 48  # scattered poses, or views without poses, are gathered into at most this many
    interpolation: int = 2  # manifold points for each step between neighbouring training poses
    covariance_rank: int = 4  # axes of the view-dependent covariance; 0 shares one among a class's poses
    leaders: int = 3  # eigenspaces that get the full fit, besides clutter and the hint
    window_rounds: int = 3  # each tries up to eight windows
    hypotheses: int = 4  # random subsets drawn by robust sampling
    seed: int = 0

    def __post_init__(self) -> None:
        look = self.appearance
        limits = {
            "dimensions": (self.dimensions, 1, 256),
            "noise": (self.noise, 1e-6, 100),
            "degradation.copies": (self.degradation.copies, 0, 1000),
            "nodes": (self.nodes, 1, 10_000),
            "interpolation": (self.interpolation, 1, 16),
            "covariance_rank": (self.covariance_rank, 0, 256),
            "leaders": (self.leaders, 1, 10_000),
            "window_rounds": (self.window_rounds, 0, 100),
            "hypotheses": (self.hypotheses, 0, 100),
            "appearance.size": (look.size, 4, 256),
            "appearance.grid": (look.grid, 2, look.size),
            "appearance.margin": (look.margin, 0, 1),
            "appearance.intensities": (look.intensities, 0, look.size),
            "appearance.orientations": (look.orientations, 0, 64),
            "appearance.channels": (look.channels - look.silhouette_channels, 1, 4096),
        }
        for name, (value, low, high) in limits.items():
            if not low <= value <= high:
                raise InputError(f"option {name} is {value}: choose a value from {low} to {high}")
        if look.size % (look.grid * max(look.intensities, 1)):
            raise InputError(
                f"option appearance.size is {look.size}: choose a multiple of grid x intensities"
            )
