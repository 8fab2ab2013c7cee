"""The eleven simulated vehicles, seen from 337 viewpoints in any thermal state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...recognizer import Appearance, Degradation, Model, Options, train
from ...recognizer.appearance import RAW
from ..simulator.actor import HEAT_PARTS
from ..simulator.catalogue import eleven_vehicles
from ..simulator.radiometry import NIGHT
from ..simulator.views import View, icosahedron_viewpoints, render_view

NOISE_KELVIN = 0.05

_DENSE = Options(degradation=Degradation(copies=0), interpolation=1, covariance_rank=0)  # 337 poses suffice
_PIXELS = Appearance(size=64, grid=8, intensities=8, scaling=RAW, orientations=0)

PUBLISHED = replace(_DENSE, appearance=_PIXELS, dimensions=20, universal=True)
# Heat moves radiance along straight lines; edges tell look-alikes apart at poses never seen.
RADIANCE = replace(_DENSE, appearance=_PIXELS._replace(size=32, intensities=4), dimensions=100, leaders=5)
EDGES = replace(
    _DENSE,
    appearance=Appearance(size=64, margin=0.08),
    dimensions=140,
    noise=0.1,
    interpolation=2,
    window_rounds=6,
)

Heat = tuple[float, ...]  # in the order of HEAT_PARTS
COLD, WARM = (0.0,) * len(HEAT_PARTS), (1.0,) * len(HEAT_PARTS)


class Shot(NamedTuple):
    """One noisy picture with its truth."""

    image: np.ndarray
    box: np.ndarray
    label: str
    pose: int  # index into `Fleet.viewpoints`
    heat: Heat


@dataclass(eq=False)
class Fleet:
    """Radiance is linear in heat, so one render for each direction of warming gives every state."""

    level: int = 3  # of the icosahedron's subdivision
    vehicles: int = 11

    def __post_init__(self) -> None:
        self.viewpoints = icosahedron_viewpoints(self.level)
        self._actors = eleven_vehicles()[: self.vehicles]
        self.labels = [actor.label for actor in self._actors]
        self._render = cache(self._render_anew)

    def shots(
        self, poses: Iterable[int], warming: Heat, amounts: Sequence[float], rng: np.random.Generator
    ) -> list[Shot]:
        """Every vehicle at every pose, at each of `amounts` of the way from cold to `warming`."""
        shots = []
        for pose in poses:
            for vehicle, label in enumerate(self.labels):
                cold, warm = self._render(vehicle, pose, COLD), self._render(vehicle, pose, warming)
                for amount in amounts:
                    noise = rng.standard_normal(cold.image.shape, np.float32)
                    image = cold.image + amount * (warm.image - cold.image)
                    image += NOISE_KELVIN * NIGHT.radiance_per_kelvin * noise
                    heat = tuple(amount * part for part in warming)
                    shots.append(Shot(image, np.array(cold.box, np.float32), label, pose, heat))
        return shots

    def train(self, shots: Sequence[Shot], options: Options, parts: Sequence[str] = ()) -> Model:
        """A model with a line for each of `parts`."""
        return train(
            [shot.image for shot in shots],
            [shot.label for shot in shots],
            self.viewpoints[[shot.pose for shot in shots]],
            boxes=[shot.box for shot in shots],
            heats={part: [shot.heat[HEAT_PARTS.index(part)] for shot in shots] for part in parts},
            options=options,
        )

    def _render_anew(self, vehicle: int, pose: int, heat: Heat) -> View:
        return render_view(self._actors[vehicle], *self.viewpoints[pose], heat=heat)


def only(*parts: str) -> Heat:
    """The state in which `parts` are fully warm and the rest cold."""
    return tuple(float(part in parts) for part in HEAT_PARTS)
