"""An actor of a scenario on its route, drawn for any moment."""

from dataclasses import dataclass

import numpy as np

from .actor import HEAT_PARTS, Actor, part_heat
from .camera import Camera
from .catalogue import make_actor
from .radiometry import Environment
from .renderer import Sprite, render
from .route import Halt, Route, State
from .scenario import Role, blaming

_USUAL_KMH = {"person": 5.0, "animal": 5.0}
_USUAL_VEHICLE_KMH = 25.0
_HEAT_STEP = 0.005  # a standing actor is drawn again when its heat has changed this much


@dataclass(slots=True)
class Performer:
    name: str
    actor: Actor
    route: Route
    start_seconds: float
    camera: Camera
    environment: Environment
    _drawn: tuple[State, Sprite | None] | None = None

    def at(self, time: float) -> tuple[State, Sprite] | None:
        """None while off stage or out of view."""
        state = self.route.at(time - self.start_seconds)
        if state is None:
            self._drawn = None
            return None
        if self._drawn is None or not _same_look(self._drawn[0], state):
            where = (self.camera, state.position, state.heading, self.environment)
            self._drawn = state, render(self.actor, *where, state.heat, state.travelled_m)
        sprite = self._drawn[1]
        return None if sprite is None else (state, sprite)


def cast_role(role: Role, name: str, key: str, camera: Camera, environment: Environment) -> Performer:
    """`key` is the role's place in the scenario, for errors."""
    actor = _make_actor(role, key)
    with blaming(f"{key}.path"):
        points = np.array(role.path_m or [camera.ground(*point) for point in role.path or ()], float)
    if isinstance(role.heat, dict):
        heat = np.zeros(len(HEAT_PARTS))
        heat[[HEAT_PARTS.index(part) for part in role.heat]] = list(role.heat.values())
    else:
        heat = part_heat(role.heat)
    route = Route(
        points,
        (role.speed_kmh or _USUAL_KMH.get(actor.category, _USUAL_VEHICLE_KMH)) / 3.6,
        heat,
        halts=[Halt(stop.point - 1, stop.seconds, stop.engine == "on") for stop in role.stops],
        turn_m=actor.size[0] / 3,
        heading=role.heading_degrees,
    )
    return Performer(name, actor, route, role.start_seconds, camera, environment)


def _make_actor(role: Role, key: str) -> Actor:
    if role.mesh and role.length_m:
        from .meshes import load_mesh  # trimesh takes a second to import

        with blaming(f"{key}.mesh"):
            return load_mesh(
                role.mesh, role.length_m, role.up, role.forward, role.label, role.category or "vehicle"
            )
    with blaming(f"{key}.kind"):
        return make_actor(
            role.kind or "", None if role.variant is None else np.random.default_rng(role.variant)
        )


def _same_look(drawn: State, state: State) -> bool:
    return (
        drawn.position == state.position
        and drawn.travelled_m == state.travelled_m
        and np.abs(drawn.heat - state.heat).max() < _HEAT_STEP
    )
