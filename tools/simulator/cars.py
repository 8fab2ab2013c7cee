"""Cars, SUVs, pickups and vans: one body plan with different proportions."""

from typing import NamedTuple

import numpy as np

from .actor import Design, HotSpot
from .shapes import Band, Shape, both_sides, box, hull, lathe, tube, wheel
from .variation import Variation


class Proportions(NamedTuple):
    """All in metres."""

    length: float
    width: float
    height: float
    waist: float  # the height of the window sills
    wheel_radius: float
    clearance: float
    bonnet: float  # from the nose to the windscreen
    windscreen: float  # how far it leans back
    boot: float  # from the tail to the rear window
    backlight: float  # how far the rear window leans forward
    pillars: tuple[float, ...] = (0.5,)
    nose_drop: float = 0.2


def car(vary: Variation) -> Design:
    length, height = vary(4.3, 4.95), vary(1.36, 1.5)
    boot, backlight = vary(0.35, 0.7), vary(0.65, 0.95)
    style = vary.pick(["saloon", "saloon", "saloon", "hatchback", "hatchback", "estate"])
    if style != "saloon":
        boot, backlight = vary(0.03, 0.12), vary(0.4, 0.75)
    if style == "hatchback":
        length = vary(3.7, 4.4)
    body = Proportions(
        length,
        vary(1.68, 1.86),
        height,
        height * vary(0.62, 0.68),
        vary(0.29, 0.34),
        vary(0.16, 0.22),
        length * vary(0.21, 0.27),
        vary(0.7, 0.95),
        boot,
        backlight,
    )
    return light_vehicle(body, vary)


def suv(vary: Variation) -> Design:
    length, height = vary(4.35, 5.1), vary(1.68, 1.92)
    body = Proportions(
        length,
        vary(1.82, 2.0),
        height,
        height * vary(0.62, 0.67),
        vary(0.36, 0.41),
        vary(0.26, 0.34),
        length * vary(0.23, 0.28),
        vary(0.5, 0.78),
        vary(0.03, 0.08),
        vary(0.18, 0.48),
        (0.38, 0.74),
        vary(0.08, 0.17),
    )
    design = light_vehicle(body, vary)
    rail = box((-0.4 * length, 0.03 * length), (0.55, 0.6), (height - 0.03, height + 0.03), "plastic")
    return design._replace(shapes=[*design.shapes, *(both_sides(rail) if vary.chance(0.55) else [])])


def pickup(vary: Variation) -> Design:
    length, height, width = vary(5.1, 5.95), vary(1.75, 1.98), vary(1.85, 2.03)
    bed, waist = vary(1.6, 2.15), height * vary(0.62, 0.66)
    body = Proportions(
        length,
        width,
        height,
        waist,
        vary(0.38, 0.43),
        vary(0.3, 0.4),
        length * vary(0.22, 0.26),
        vary(0.5, 0.7),
        bed,
        vary(0.08, 0.18),
        (0.55,),
        vary(0.04, 0.12),
    )
    design = light_vehicle(body, vary)
    along, side, top = (0.14 - length / 2, bed - length / 2), width / 2 - 0.06, (waist - 0.05, waist + 0.1)
    liner = box(along, (-side, side), (waist, waist + 0.045), "plastic")
    tailgate = box((along[0] - 0.06, along[0]), (-side, side), top, "paint")
    walls = both_sides(box(along, (side - 0.08, side), top, "paint"))
    return design._replace(shapes=[*design.shapes, liner, tailgate, *walls])


def van(vary: Variation) -> Design:
    length, height = vary(4.8, 6.0), vary(1.98, 2.65)
    body = Proportions(
        length,
        vary(1.9, 2.06),
        height,
        vary(1.15, 1.32),
        vary(0.33, 0.37),
        vary(0.22, 0.3),
        vary(0.5, 0.95),
        vary(0.6, 0.95),
        0.02,
        vary(0.04, 0.14),
        (0.22, 0.6),
        vary(0.15, 0.28),
    )
    return light_vehicle(body, vary, window_top=min(height - 0.14, 1.95), panelled=vary.chance(0.65))


def light_vehicle(
    body: Proportions, vary: Variation, *, window_top: float | None = None, panelled: bool = False
) -> Design:
    nose, half = body.length / 2, body.width / 2
    axles = nose - body.length * vary(0.17, 0.2), body.length * vary(0.18, 0.23) - nose
    pipe_y = vary.pick([0.5, -0.5]) * half * vary(0.9, 1.4)
    plate_z = body.waist * vary.pick([0.75, 0.48])
    mirror_x = nose - body.bonnet - 0.45
    shapes = [
        _lower_body(body, vary),
        _cabin(body, vary, window_top or body.height - 0.09, panelled),
        *running_gear(axles, half, body.wheel_radius, vary(0.2, 0.27), vary(0.56, 0.72)),
        *both_sides(
            box(
                (mirror_x, mirror_x + 0.1),
                (half - 0.08, half + 0.13),
                (body.waist, body.waist + 0.13),
                "plastic",
            )
        ),
        box(
            (-nose - 0.01, 0.1 - nose),
            (-0.2, 0.2),
            (plate_z - 0.07, plate_z + 0.07),
            vary.pick(["metal", "cargo"]),
        ),
        tube(
            [(0.7 - nose, pipe_y, body.clearance), (0.1 - nose, pipe_y, body.clearance + 0.03)],
            [0.09, 0.04],
            "exhaust",
        ),
        box((axles[1], axles[0] + 0.3), (-half * 0.5, half * 0.5), (body.clearance - 0.05, 0.4), "underside"),
    ]
    if vary.chance(0.6):
        across = pipe_y * vary(-1, 0.2), pipe_y
        silencer = [(0.45 - nose, y, body.clearance + 0.04) for y in across]
        shapes.append(tube(silencer, vary(0.07, 0.1), vary.pick(["underside", "exhaust"])))
    for share in body.pillars[:1] if panelled else (0.02, body.pillars[0], 0.9):
        x = nose - body.bonnet - 0.3 - share * (body.length - body.bonnet - body.boot - 0.9)
        low = body.wheel_radius * 2.2 if min(abs(x - axle) for axle in axles) < 0.4 else body.clearance + 0.12
        shapes += both_sides(box((x, x + 0.02), (half - 0.03, half + 0.003), (low, body.waist * 0.9), "seam"))
    hot_spots = [
        HotSpot("engine", (axles[0], 0, body.waist * 0.6), 0.85, vary(8, 16)),
        HotSpot("exhaust", (0.3 - nose, pipe_y, body.clearance), 0.45, vary(5, 14)),
    ]
    return Design(shapes, hot_spots)


def running_gear(
    axles: tuple[float, ...], half_width: float, radius: float, tread: float, rim: float = 0.55
) -> list[Shape]:
    """Wheels on both sides, each in its arch."""
    shapes = []
    for x in axles:
        arch = lathe(
            (x, half_width + 0.006, radius), [(radius * 1.2, -0.1), (radius * 1.2, 0), (0, 0)], "arch"
        )
        arch.vertices[:, 2] = np.maximum(arch.vertices[:, 2], radius * 0.75)
        shapes += both_sides(arch, wheel(x, half_width + 0.025, radius, tread, rim))
    return shapes


def _lower_body(body: Proportions, vary: Variation) -> Shape:
    nose, half, rise = body.length / 2, body.width / 2, body.waist - body.clearance
    # Each storey: its share of the height, how far the tail and the nose stand back, and its width.
    storeys = [(0, 0.2, 0.12, 0.95), (vary(0.13, 0.24), 0.03, 0.02, 0.99), (vary(0.38, 0.46), 0, 0, 1)]
    storeys += [(0.5, 0.03, 0.02, 1), (vary(0.6, 0.7), 0.04, 0.03, 1), (0.88, 0.05, 0.09, 0.985)]
    storeys += [(1, vary(0.07, 0.14), vary(0.16, 0.3), 0.93)]
    levels = [
        (body.clearance + up * rise, tail - nose, nose - back, half * wide * vary(0.985, 1))
        for up, tail, back, wide in storeys
    ]
    trim, bumper = vary.pick(["plastic", "paint"]), vary.pick(["paint", "paint", "plastic", "metal"])
    lamps = vary.pick([("paint", "paint", "lamp"), ("paint", "lamp", "lamp"), ("plastic", "paint", "lamp")])
    bands = [
        Band(trim, "plastic", "plastic"),
        Band("paint", ("grille", "grille", bumper), (bumper,) * 3),
        Band("paint", (bumper,) * 3, ("seam",) * 3),
        Band("paint", (vary.pick(["paint", "grille"]),) * 2 + ("paint",)),
        Band("paint", ("grille", "grille", "lamp"), lamps),
        Band("paint"),
    ]
    shape = hull(levels, bands, bow=vary(0.08, 0.22), corner=vary(0.14, 0.26))
    x, _, z = shape.vertices.T
    forward = np.clip((x - nose + body.bonnet + 0.1) / (body.bonnet + 0.1), 0, 1)
    z -= body.nose_drop * forward**1.5 * (z - body.clearance) / rise
    return shape


def _cabin(body: Proportions, vary: Variation, window_top: float, panelled: bool) -> Shape:
    rear, front = body.boot - body.length / 2 + 0.06, body.length / 2 - body.bonnet + 0.08
    sill, roof, lean = body.waist - 0.04, body.height - 0.045, vary(0.1, 0.22)
    levels = []
    low = body.waist + vary(0.02, 0.08)
    for z in (sill, low, low + 0.03, (low + window_top) / 2, window_top - 0.03, window_top, roof):
        share = (z - sill) / (roof - sill)
        share = 0.75 * share + 0.25 * share**3
        half = body.width / 2 * (0.93 - lean * share)
        levels.append((z, rear + body.backlight * share, front - body.windscreen * share, half))
    post = vary.pick(["paint", "plastic"])
    windows = Band("glass", pillar=post)
    if panelled:
        windows = Band("paint", "glass", vary.pick(["paint", "glass"]))
    frame = Band("paint" if panelled else vary.pick(["seam", "plastic", "paint", "metal"]))
    bands = [Band("paint", "plastic"), frame, windows, windows, frame, Band("paint")]
    return hull(
        levels,
        bands,
        crown=vary(0.03, 0.06),
        bow=vary(0.06, 0.16),
        corner=vary(0.08, 0.16),
        pillars=body.pillars,
    )
