"""The built-in actors, by name."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...errors import InputError
from . import cars, heavy_vehicles, people
from .actor import Actor, Design, assemble
from .animals import SPECIES, animal
from .eleven_vehicles import ELEVEN_VEHICLES
from .variation import Variation

_DESIGNS: dict[str, tuple[Callable[[Variation], Design], str, str]] = {
    "car": (cars.car, "car", "vehicle"),
    "suv": (cars.suv, "suv", "vehicle"),
    "pickup": (cars.pickup, "pickup", "vehicle"),
    "van": (cars.van, "van", "vehicle"),
    "truck": (heavy_vehicles.truck, "truck", "vehicle"),
    "bus": (heavy_vehicles.bus, "bus", "vehicle"),
    "tractor": (heavy_vehicles.tractor, "tractor", "vehicle"),
    "crawler": (heavy_vehicles.crawler, "tractor", "vehicle"),
    "bicycle": (people.bicycle, "two-wheeler", "vehicle"),
    "motorbike": (people.motorbike, "two-wheeler", "vehicle"),
    "person": (people.person, "person", "person"),
    **{kind: (partial(animal, species), "animal", "animal") for kind, species in SPECIES.items()},
}
KINDS = {kind: (label, category) for kind, (_, label, category) in _DESIGNS.items()}


def make_actor(kind: str, rng: np.random.Generator | None = None) -> Actor:
    """The typical actor of a kind or, with `rng`, one with its own dimensions, paint and clothes."""
    if kind in _DESIGNS:
        design, label, category = _DESIGNS[kind]
        return assemble(design(Variation(rng)), kind, label, category, rng)
    if kind in ELEVEN_VEHICLES:
        return assemble(ELEVEN_VEHICLES[kind](), kind, kind, "vehicle", rng)
    raise InputError(f"there is no actor {kind!r}: choose from {', '.join({**_DESIGNS, **ELEVEN_VEHICLES})}")


def eleven_vehicles() -> list[Actor]:
    """Three look-alike cars, three tanks, two off-roaders, a truck, a helicopter and a launcher truck."""
    return [assemble(design(), name, name, "vehicle") for name, design in ELEVEN_VEHICLES.items()]
