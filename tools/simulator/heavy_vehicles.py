"""Trucks, buses, tractors and tracked vehicles."""

import numpy as np

from .actor import Design, HotSpot
from .cars import running_gear
from .shapes import Band, Shape, both_sides, box, hull, loft, tube, wheel
from .variation import Variation


def truck(vary: Variation) -> Design:
    load = vary.pick(["box", "box", "trailer", "tipper", "tank"])
    length = vary(12.5, 16.5) if load == "trailer" else vary(6.4, 9.6)
    half, cab_height, deck = vary(1.12, 1.27), vary(2.4, 3.1), vary(1.0, 1.25)
    bonnet = vary.pick([0.0, vary(0.9, 1.5)])
    design = lorry_chassis(length, half, cab_height, bonnet, vary(0.44, 0.53))
    along = -length / 2, length / 2 - bonnet - 2.15
    if load == "tank":
        ends = [(along[0] + 0.5, 0, deck + 1), (along[1] - 0.5, 0, deck + 1)]
        cargo = tube(ends, 1.0, "cargo", wide=half, sides=12)
    else:
        top = vary(2.1, 2.9) if load == "tipper" else max(vary(3.2, 4.0), cab_height + 0.3)
        cargo = box(along, (-half, half), (deck, top), "cargo")
    return design._replace(shapes=[*design.shapes, cargo])


def lorry_chassis(length: float, half: float, cab_height: float, bonnet: float, radius: float) -> Design:
    """A cab, frame and wheels, with nothing on the back."""
    nose = length / 2
    front, cab_half = nose - bonnet, half - 0.07
    back, sill = front - 2.0, cab_height * 0.62
    levels = [(z, back, front, cab_half) for z in (0.42, 0.8, sill - 0.3, sill)]
    levels += [
        (cab_height - 0.25, back, front - 0.25, cab_half - 0.06),
        (cab_height, back, front - 0.4, cab_half - 0.12),
    ]
    face = Band("paint", ("grille", "grille", "lamp"))
    bands = [Band("plastic"), face, Band("paint"), Band("glass", rear="paint", pillar="paint"), Band("paint")]
    axles = [nose - 1.15, length * 0.2 - nose]
    if length > 8:
        axles.append(axles[1] + 1.2)
    if length > 12:
        axles.append(back - 1.6)
    shapes = [
        hull(levels, bands, bow=0.06, corner=0.12, pillars=(0.65,)),
        box((0.1 - nose, front), (-0.5, 0.5), (0.5, 1.05), "underside"),
        box((-nose, 0.1 - nose), (-half, half), (0.45, 0.6), "plastic"),
        tube([(back - 1.3, half - 0.35, 0.65), (back - 0.3, half - 0.35, 0.65)], 0.28, "cargo"),
        tube([(back - 1.0, 0.35 - half, 0.6), (back - 0.3, 0.35 - half, 0.6)], 0.2, "exhaust"),
        *running_gear((axles[0],), cab_half, radius, 0.32),
        *both_sides(*(wheel(x, half, radius, 0.58, 0.55) for x in axles[1:])),
        *both_sides(box((front - 0.5, front - 0.4), (half, half + 0.16), (sill, sill + 0.45), "plastic")),
    ]
    if bonnet:
        hood = [
            (z, front - 0.3, nose - back_by, cab_half * wide)
            for z, back_by, wide in ((0.45, 0, 1), (0.8, 0, 1), (sill - 0.2, 0.05, 0.75), (sill, 0.25, 0.65))
        ]
        shapes.append(hull(hood, bands[:3]))
    return Design(shapes, [HotSpot("engine", (nose - 0.9, 0, 1.0), 1.1, 12)])


def bus(vary: Variation) -> Design:
    length, half, height = vary(9, 13), vary(1.2, 1.28), vary(2.85, 3.45)
    nose, sill, bonnet = length / 2, height * vary(0.4, 0.52), vary.pick([0.0, 0.0, 0.0, 1.2])
    floor, front, rake = vary(0.28, 0.5), nose - bonnet, vary(0.08, 0.35)
    levels = [(z, -nose, front, half) for z in (floor, 0.7, sill)]
    levels += [(height - vary(0.4, 0.6), 0.05 - nose, front - rake, half - 0.03)]
    levels += [(height - 0.1, 0.12 - nose, front - rake - 0.12, half - 0.1)]
    bands = [
        Band("paint", "plastic", "plastic"),
        Band("paint", ("paint", "paint", "lamp"), ("paint",) * 3 if bonnet else ("grille", "grille", "lamp")),
        Band("glass", rear=vary.pick(["glass", "paint"]), pillar="paint"),
        Band("paint"),
    ]
    pillars = np.linspace(0, 1, round(length / vary(1.1, 1.7)) + 1)[1:-1].tolist()
    shapes = [
        hull(levels, bands, crown=0.1, bow=0.08, corner=0.14, pillars=pillars),
        *running_gear((nose - (1.0 if bonnet else vary(2.1, 2.7)), length * 0.27 - nose), half, 0.5, 0.4),
        tube([(0.8 - nose, 0.8, floor), (0.05 - nose, 0.8, floor)], 0.07, "exhaust"),
    ]
    if bonnet:
        hood = [
            (floor, front - 0.3, nose, 1.1),
            (sill - 0.2, front - 0.3, nose, 0.9),
            (sill, front - 0.3, nose - 0.2, 0.75),
        ]
        shapes.append(hull(hood, [Band("paint", ("grille", "grille", "lamp")), Band("paint")]))
    elif vary.chance(0.6):
        start = vary(-0.35, 0.1) * length
        shapes.append(box((start, start + 2.4), (-0.8, 0.8), (height - 0.05, height + 0.2), "cargo"))
    return Design(shapes, [HotSpot("engine", (nose - 0.6 if bonnet else 0.6 - nose, 0, 0.9), 1.4, 14)])


def tractor(vary: Variation) -> Design:
    nose, half, height = vary(1.8, 2.35), vary(0.95, 1.2), vary(2.5, 3.0)
    big = vary(0.72, 0.95)
    small, hood_top, rear_axle = big * vary(0.58, 0.78), big + vary(0.7, 0.9), big - nose
    cab = rear_axle - 0.35, rear_axle + vary(1.0, 1.3)
    hood = [
        (z, cab[1] - 0.2, nose - back, 0.42)
        for z, back in ((0.6, 0.15), (hood_top - 0.5, 0.1), (hood_top - 0.12, 0.12))
    ]
    hood.append((hood_top, cab[1] - 0.2, nose - 0.35, 0.34))
    stack = cab[1] + 0.12, -0.5
    shapes: list[Shape] = [
        hull(hood, [Band("engine", "plastic"), Band("paint", "grille"), Band("paint")], bow=0.05, corner=0.1),
        box((rear_axle - 0.4, cab[1]), (-0.5, 0.5), (0.5, big + 0.4), "underside"),
        tube([(*stack, hood_top - 0.3), (*stack, height - 0.1)], [0.08, 0.045], "exhaust"),
        *both_sides(
            wheel(rear_axle, half, big, vary(0.42, 0.6), 0.55),
            wheel(nose - small, half - 0.05, small, vary(0.28, 0.42), 0.52),
            box(
                (rear_axle - big * 0.7, rear_axle + big * 0.6),
                (0.55, half),
                (2 * big, 2 * big + 0.07),
                "paint",
            ),
        ),
    ]
    if vary.chance(0.8):
        storeys = (
            (big + 0.2, 0.1, 0.62),
            (hood_top - 0.1, 0, 0.72),
            (height - 0.2, 0.1, 0.68),
            (height - 0.05, 0, 0.72),
        )
        levels = [(z, cab[0] + back, cab[1] - back, wide) for z, back, wide in storeys]
        bands = [Band("paint"), Band("glass", pillar="plastic"), Band("paint")]
        shapes.append(hull(levels, bands, bow=0.03, corner=0.08, pillars=(0.6,)))
    else:
        shapes += [
            tube([(rear_axle + 0.1, 0, big + 0.5), (rear_axle + 0.15, 0, big + 1.1)], 0.14, "coat", wide=1.5),
            tube([(rear_axle + 0.18, 0, big + 1.28), (rear_axle + 0.18, 0, big + 1.4)], 0.09, "skin"),
            *both_sides(tube([(cab[0], 0.5, big), (cab[0], 0.5, height - 0.2)], 0.04, "paint")),
            tube([(cab[0], -0.5, height - 0.2), (cab[0], 0.5, height - 0.2)], 0.04, "paint"),
        ]
    return Design(shapes, [HotSpot("engine", (nose - 0.9, 0, hood_top - 0.4), 0.8, 14)])


def crawler(vary: Variation) -> Design:
    """A bulldozer, digger or armoured vehicle: a hull and a cab or turret on tracks."""
    nose, half, track = vary(1.8, 3.6), vary(1.1, 2.0), vary(0.7, 1.3)
    deck, tread, overhang = track + vary(0.2, 0.8), vary(0.4, 0.8), vary(0.1, 0.7)
    belt = [(overhang - nose, 0), (-nose, track * 0.6), (0.2 - nose, track)]
    belt += [(-x, z) for x, z in belt[::-1]]
    sides = (half - tread, 0), (half - tread, 1), (half, 1), (half, 0.75), (half, 0)
    middle = np.array([0, 0, track / 2])
    rings = np.array([[(x, y, z) for x, z in belt] for y, _ in sides]) - middle
    rings[..., ::2] *= np.array([share for _, share in sides])[:, None, None]
    body = [
        (0.4, 0.3 - nose, nose - 0.3, half - tread),
        (track, 0.1 - nose, nose - 0.1, half - vary(0, tread)),
    ]
    body.append((deck, 0.4 - nose, nose - vary(0.2, 1.2), half - tread))
    x, reach, top = vary(-0.4, 0.2) * nose, vary(0.7, 1.5), deck + vary(0.6, 1.5)
    cab = [
        (z, x - reach * wide, x + reach * wide, (half - tread) * wide)
        for z, wide in ((deck, 1), (top, vary(0.6, 1)))
    ]
    shapes = [
        *both_sides(loft(rings + middle, ["tyre", "tyre", "tyre", vary.pick(["rim", "tyre", "matt"])])),
        hull(body, [Band("matt"), Band("matt", vary.pick(["grille", "matt"]))], bow=0.03, corner=0.08),
        hull(cab, [Band(vary.pick(["glass", "matt", "matt"]), pillar="matt")], bow=0.1, corner=0.15),
    ]
    if vary.chance(0.7):
        start = (deck + top) / 2
        boom = [(x, 0, start), (nose + vary(-0.5, 2.2), 0, start + vary.pick([0.1, vary(0, 1.5)]))]
        shapes.append(tube(boom, vary(0.08, 0.2), "matt"))
    return Design(shapes, [HotSpot("engine", (vary.pick([0.6, -0.6]) * nose, 0, track), 1.2, 14)])
