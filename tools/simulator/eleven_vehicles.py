"""Eleven fixed vehicles, like in kind to those of the published experiments."""

from .actor import Design, HotSpot
from .cars import Proportions, light_vehicle
from .heavy_vehicles import lorry_chassis
from .shapes import Band, both_sides, box, hull, lathe, tube, wheel
from .variation import Variation


def _light(*proportions: float, spare_wheel: bool = False) -> Design:
    body = Proportions(*proportions)  # type: ignore[arg-type]
    design = light_vehicle(body, Variation(None))
    ends = [(-body.length / 2 - back, 0, body.waist - 0.1) for back in (0.0, 0.05)]
    return design._replace(shapes=[*design.shapes, *([tube(ends, 0.36, "plastic")] if spare_wheel else [])])


def _tank(
    length: float, half: float, deck: float, turret: tuple[float, float, float], gun: float, wheels: int
) -> Design:
    """`turret` is its place along the hull, its radius and its height."""
    nose, (middle, radius, rise) = length / 2, turret
    body = [
        (0.45, 0.4 - nose, nose - 0.7, half - 0.6),
        (1.0, -nose, nose, half - 0.05),
        (deck, 0.1 - nose, nose - 1.3, half - 0.1),
    ]
    top = [
        (deck + up * rise, middle - radius * 1.3 * wide, middle + radius * wide, radius * wide)
        for up, wide in ((0, 0.9), (0.3, 1), (1, 0.72))
    ]
    spacing = (length - 1.6) / (wheels - 1)
    track = [(-nose + 0.1, 0.9), (-nose + 0.7, 0.04), (nose - 0.8, 0.04), (nose - 0.1, 0.9)]
    shapes = [
        hull(body, [Band("matt", rear="grille"), Band("matt")], roof="matt", bow=0.02, corner=0.05),
        hull(top, [Band("matt")] * 2, roof="matt", bow=radius * 0.3, corner=radius * 0.25),
        tube([(middle, 0, deck + rise / 2), (middle + gun, 0, deck + rise / 2 + 0.1)], [0.13, 0.07], "matt"),
        box((0.3 - nose, 1.5 - nose), (-0.8, 0.8), (deck, deck + 0.07), "grille"),
        tube([(0.5 - nose, half - 0.3, 1.15), (-nose, half - 0.3, 1.15)], 0.12, "exhaust"),
        *both_sides(
            *(wheel(0.8 - nose + index * spacing, half, spacing * 0.45, 0.5, 0.8) for index in range(wheels)),
            *(
                tube(
                    [(x, half - 0.28, z) for x, z in track[index : index + 2]], 0.04, "tyre", wide=7, sides=4
                )
                for index in range(3)
            ),
        ),
    ]
    return Design(shapes, [HotSpot("engine", (1 - nose, 0, 1.2), 1.4, 14)])


def _lorry(length: float, bonnet: float, *, launcher: bool) -> Design:
    design = lorry_chassis(length, 1.25, 2.7, bonnet, 0.55)
    tail, head = -length / 2, length / 2 - bonnet - 2.15
    load = [box((tail, head), (-1.25, 1.25), (1.15, 1.4 if launcher else 3.1), "matt")]
    if launcher:
        load += both_sides(tube([(tail + 0.3, 0.5, 1.9), (head, 0.5, 3.4)], 0.42, "matt"))
        load.append(box((tail + 1.5, tail + 2.8), (-0.6, 0.6), (1.4, 2.2), "matt"))
    return design._replace(shapes=[*design.shapes, *load])


def _helicopter() -> Design:
    spine = [(5.2, 0, 1.2), (4.2, 0, 1.5), (2.8, 0, 1.6), (0, 0, 1.6), (-1.4, 0, 1.8), (-5.6, 0, 2.1)]
    shapes = [
        tube(spine, [0.4, 0.9, 1.1, 1.05, 0.42, 0.18], ["glass", "glass", "matt", "matt", "matt"], sides=12),
        tube([(2.6, 0, 2.75), (0.3, 0, 2.75)], 0.38, "grille", wide=1.7),
        tube([(1.8, 0, 2.9), (1.8, 0, 3.5)], 0.12, "brake"),
        box((-3.7, 7.3), (-0.18, 0.18), (3.45, 3.5), "matt"),
        box((1.62, 1.98), (-5.5, 5.5), (3.45, 3.5), "matt"),
        box((-5.9, -5.2), (-0.05, 0.05), (2.0, 3.4), "matt"),
        lathe((-5.6, 0.15, 3.0), [(0.6, 0), (0.7, 0)], "matt"),
        *both_sides(
            tube([(0.3, 0.45, 2.75), (-0.5, 0.6, 2.75)], 0.2, "exhaust"),
            tube([(0, 1.1, 0.06), (4, 1.1, 0.06)], 0.06, "matt"),
            *(tube([(x, 1.1, 0.06), (x, 0.6, 0.9)], 0.05, "matt") for x in (0.8, 3.0)),
        ),
    ]
    return Design(shapes, [HotSpot("engine", (1, 0, 2.6), 1.3, 14)])


# The three cars are within 5% of each other in length, width and height.
ELEVEN_VEHICLES = {
    "car-a": lambda: _light(4.50, 1.76, 1.42, 0.92, 0.31, 0.19, 1.15, 0.80, 0.60, 0.72),
    "car-b": lambda: _light(4.62, 1.80, 1.45, 0.96, 0.33, 0.20, 1.08, 0.90, 0.42, 0.92),
    "car-c": lambda: _light(4.43, 1.73, 1.47, 0.91, 0.30, 0.18, 1.20, 0.70, 0.70, 0.55),
    "tank-a": lambda: _tank(6.9, 1.75, 1.45, (0.2, 1.2, 0.75), 5.6, 6),
    "tank-b": lambda: _tank(7.8, 1.82, 1.6, (0.0, 1.55, 0.9), 5.9, 7),
    "tank-c": lambda: _tank(6.3, 1.55, 1.7, (-0.6, 0.95, 0.8), 3.9, 5),
    "off-roader-a": lambda: _light(4.0, 1.75, 1.95, 1.2, 0.39, 0.38, 1.2, 0.25, 0.03, 0.06, spare_wheel=True),
    "off-roader-b": lambda: _light(4.7, 2.16, 1.83, 1.2, 0.46, 0.42, 1.4, 0.15, 0.3, 0.8),
    "truck": lambda: _lorry(7.4, 1.3, launcher=False),
    "helicopter": _helicopter,
    "launcher": lambda: _lorry(9.2, 0.0, launcher=True),
}
