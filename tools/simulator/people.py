"""People on foot and on two wheels."""

import math

import numpy as np

from .actor import Design, Joint
from .shapes import Shape, ball, both_sides, box, lathe, tube
from .variation import Variation

Point = tuple[float, float, float]


class _Figure:
    """The build and clothes of one person, 1.75 m tall."""

    def __init__(self, vary: Variation) -> None:
        self.top = vary.pick(["shirt", "coat", "coat"])
        self.girth = vary(0.9, 1.35) * (1.12 if self.top == "coat" else 1.0)
        self.forearm = "skin" if self.top == "shirt" and vary.chance(0.5) else self.top
        self.shin = "skin" if self.top == "shirt" and vary.chance(0.3) else "trousers"
        self.hair = vary.pick(["hair", "hair", "hair", "skin", "coat"])
        self.backpack = vary.chance(0.3)
        self.shoulder_y = 0.165 + 0.04 * self.girth

    def trunk(self, hip: Point, neck: Point) -> list[Shape]:
        start, spine = np.array(hip), np.subtract(neck, hip)
        path = start + np.outer([-0.05, 0.12, 0.35, 0.55, 0.75, 0.92], spine)
        radii = np.array([0.105, 0.115, 0.105, 0.112, 0.12, 0.1]) * self.girth
        head = start + spine + (0.02, 0, 0.135)
        face = ["skin"] * 2 + [self.hair] * 4 + ["skin"] * 2
        shapes = [
            tube(path, radii, ["trousers", *[self.top] * 4], wide=1.5, sides=10),
            tube([start + spine * 0.95, head], 0.055, "skin", sides=6),
            ball(head, (0.108, 0.088, 0.125), [["skin"] * 8, face, face, [self.hair] * 8, [self.hair] * 8]),
        ]
        if self.backpack:
            shapes.append(tube(path[[2, 4]] - (0.19, 0, 0), [0.125, 0.11], "bag", wide=1.35))
        return shapes

    def leg(self, hip: Point, knee: Point, ankle: Point) -> list[Shape]:
        """Thigh, shin and foot."""
        x, y, z = ankle
        return [
            tube(np.linspace(hip, knee, 3), np.array([0.09, 0.08, 0.062]) * self.girth, "trousers"),
            tube(np.linspace(knee, ankle, 3), np.array([0.06, 0.058, 0.044]) * self.girth, self.shin),
            tube([(x - 0.04, y, z - 0.04), (x + 0.16, y, z - 0.055)], [0.05, 0.035], "shoe", sides=6),
        ]

    def arm(self, shoulder: Point, elbow: Point, hand: Point) -> list[Shape]:
        forearm = np.array(elbow) + np.outer([0, 0.75, 1], np.subtract(hand, elbow))
        return [
            tube(
                np.linspace(shoulder, elbow, 3),
                np.array([0.054, 0.05, 0.044]) * self.girth,
                self.top,
                sides=6,
            ),
            tube(forearm, np.array([0.043, 0.034, 0.032]) * self.girth, [self.forearm, "skin"], sides=6),
        ]


def person(vary: Variation) -> Design:
    figure, lean = _Figure(vary), vary(-0.01, 0.09)
    step = vary(0.25, 0.52)
    shapes = figure.trunk((0, 0, 0.92), (lean, 0, 1.49))
    joints: list[Joint] = []
    for side, phase in ((1, 0.0), (-1, math.pi)):
        hip, knee, shoulder, elbow = range(len(joints) + 1, len(joints) + 5)
        bent = vary.pick([0.3, 0.3, 0.2, 0.6, 1.4, 2.2])
        joints += [
            Joint(0, 0, 0.92, step, phase, 0.1),
            Joint(hip, 0, 0.5, step * 1.1, phase - 1.9, -step * 1.1),
            Joint(0, lean, 1.41, step * vary(0.3, 1.1), phase + math.pi),
            Joint(shoulder, lean, 1.12, 0.15, phase + math.pi, bent),
        ]
        stance, out, y = vary(0.025, 0.15), vary(0.01, 0.08), figure.shoulder_y
        out += vary(0.05, 0.16) if vary.chance(0.12) else 0
        limbs = figure.leg(
            (0, side * 0.088, 0.92), (0, side * (0.045 + stance / 2), 0.5), (0, side * stance, 0.09)
        )
        limbs += figure.arm(
            (lean, side * y, 1.41), (lean, side * (y + out), 1.12), (lean, side * (y + out), 0.78)
        )
        hinges = hip, knee, knee, shoulder, elbow
        shapes += [limb._replace(joint=joint) for limb, joint in zip(limbs, hinges, strict=True)]
    if vary.chance(0.2):
        hem = [(0, 0, 1.0), (0, 0, vary(0.55, 0.8))]
        shapes.append(tube(hem, [0.125 * figure.girth, 0.16 * figure.girth], figure.top, wide=1.4))
    if vary.chance(0.15):
        y, z = vary.pick([-0.27, 0.27]), vary(0.5, 0.95)
        shapes.append(box((-0.17, 0.17), (y - 0.06, y + 0.06), (z - 0.15, z + 0.15), "bag"))
    scale = vary(1.55, 1.95) / 1.75
    return Design(
        [shape._replace(vertices=shape.vertices * scale) for shape in shapes],
        joints=[joint._replace(x=joint.x * scale, z=joint.z * scale) for joint in joints],
        stride_m=4 * step * scale,
    )


def bicycle(vary: Variation) -> Design:
    radius, axle, bar = vary(0.32, 0.36), vary(0.5, 0.57), vary(0.92, 1.12)
    saddle, crank, head = (-0.24, 0, vary(0.92, 1.02)), (-0.08, 0, 0.29), (axle - 0.16, 0, 0.86)
    front, rear, tyre = (axle, 0, radius), (-axle, 0, radius), vary(0.018, 0.032)
    section = [
        (radius, 0),
        (radius - tyre, tyre),
        (radius - 2.4 * tyre, 0),
        (radius - tyre, -tyre),
        (radius, 0),
    ]
    bars: list[tuple[Point, Point]] = [
        (saddle, crank),
        (crank, head),
        (head, (-0.2, 0, 0.78)),
        (rear, crank),
        (rear, (-0.2, 0, 0.78)),
    ]
    bars += [(front, (head[0] - 0.04, 0, bar)), ((head[0], -0.28, bar), (head[0], 0.28, bar))]
    shapes = [lathe(hub, section, "cycle-tyre") for hub in (front, rear)]
    shapes += [tube(ends, 0.02, "paint", sides=4) for ends in bars]
    turn = vary(0, math.pi)
    pedal = 0.17 * np.array([math.cos(turn), 0, math.sin(turn)])
    feet = [np.add(crank, side * pedal) + np.array([-0.05, side * 0.13, 0.09]) for side in (1, -1)]
    return Design(shapes + _rider(vary, saddle, vary(0.25, 0.9), (head[0], 0.25, bar), feet))


def motorbike(vary: Variation) -> Design:
    radius, axle, seat = vary(0.25, 0.34), vary(0.64, 0.8), vary(0.72, 0.85)
    tread = vary(0.06, 0.09)
    section = [(0, 0.04), (radius * 0.65, 0.04), (radius * 0.85, tread), (radius, 0)]
    section += [(r, -y) for r, y in section[-2::-1]]
    bar = axle - 0.4, 0.32, seat + vary(0.18, 0.35)
    body = [(-axle - 0.15, 0, seat), (-0.3, 0, seat - 0.12), (0.2, 0, seat - 0.03), (axle - 0.25, 0, seat)]
    shapes = [
        *(lathe((x, 0, radius), section, ["rim", *["tyre"] * 4, "rim"]) for x in (axle, -axle)),
        tube(body, [0.07, 0.14, 0.17, vary(0.1, 0.24)], ["plastic", "paint", "paint"]),
        box((-0.3, 0.32), (-0.18, 0.18), (0.2, seat - 0.2), "engine"),
        tube([(0, -0.2, 0.25), (-axle - 0.1, -0.2, vary(0.3, 0.55))], [0.035, 0.06], "exhaust"),
        tube([(bar[0], -0.36, bar[2]), (bar[0], 0.36, bar[2])], 0.02, "plastic", sides=4),
        *both_sides(tube([(axle, 0.09, radius), (bar[0], 0.09, bar[2])], 0.03, "paint", sides=4)),
    ]
    if vary.chance(0.3):
        shapes.append(box((-axle - 0.25, 0.15 - axle), (-0.22, 0.22), (seat + 0.05, seat + 0.35), "plastic"))
    foot_x = vary(-0.25, 0.2)
    feet = [np.array([foot_x, side * 0.26, 0.38]) for side in (1, -1)]
    return Design(shapes + _rider(vary, (-0.3, 0, seat + 0.08), vary(0.1, 0.65), bar, feet, helmet=True))


def _rider(
    vary: Variation, hip: Point, lean: float, hand: Point, feet: list[np.ndarray], *, helmet: bool = False
) -> list[Shape]:
    figure = _Figure(vary)
    neck = hip[0] + 0.57 * math.sin(lean), 0.0, hip[2] + 0.57 * math.cos(lean)
    shoulder = neck[0] - 0.03, figure.shoulder_y, neck[2] - 0.07
    elbow = (shoulder[0] + hand[0]) / 2 - 0.04, hand[1] + 0.02, (shoulder[2] + hand[2]) / 2 - 0.05
    shapes = [*figure.trunk(hip, neck), *both_sides(*figure.arm(shoulder, elbow, hand))]
    for x, y, z in feet:
        # The knee is where a thigh and a shin of equal length meet, forwards of the line between.
        reach = complex(x - hip[0], z - hip[2])
        knee = reach / 2 + 1j * reach / abs(reach) * math.sqrt(max(0.43**2 - abs(reach) ** 2 / 4, 0))
        top = hip[0], math.copysign(0.09, y), hip[2]
        shapes += figure.leg(top, (hip[0] + knee.real, y, hip[2] + knee.imag), (x, y, z))
    if helmet:
        shapes.append(ball((neck[0] + 0.02, 0, neck[2] + 0.15), (0.15, 0.13, 0.14), "bag"))
    return shapes
