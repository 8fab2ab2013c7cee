"""Four-legged animals: one body plan with different proportions."""

import math
from typing import NamedTuple

import numpy as np

from .actor import Design, Joint
from .shapes import both_sides, tube
from .variation import Variation


class Species(NamedTuple):
    """Lengths are shares of the height at the shoulder."""

    shoulder_m: tuple[float, float]
    body: float
    girth: float
    leg: float
    neck: float
    head: float
    tail: float
    coat: str
    neck_degrees: tuple[float, float]


SPECIES = {
    "dog": Species((0.4, 0.72), 1.0, 0.2, 0.05, 0.3, 0.36, 0.5, "fur", (0, 60)),
    "sheep": Species((0.62, 0.85), 1.0, 0.3, 0.04, 0.3, 0.3, 0.15, "wool", (-45, 50)),
    "cattle": Species((1.25, 1.5), 1.1, 0.28, 0.052, 0.3, 0.34, 0.55, "hide", (-45, 30)),
    "deer": Species((0.8, 1.2), 0.85, 0.19, 0.03, 0.42, 0.26, 0.1, "fur", (-30, 80)),
    "small-animal": Species((0.16, 0.32), 1.45, 0.39, 0.08, 0.22, 0.45, 0.9, "pelt", (-40, 25)),
}


def animal(species: Species, vary: Variation) -> Design:
    height = vary(*species.shoulder_m)
    half, girth = height * species.body * vary(0.44, 0.56), height * species.girth * vary(0.85, 1.15)
    spine, arch = height - girth, girth * vary(-0.1, 0.35)
    trunk = [
        (-half, 0, spine),
        (-half * 0.55, 0, spine + arch),
        (0, 0, spine + arch / 2),
        (half * 0.6, 0, spine),
        (half, 0, spine),
    ]
    withers = np.array([half * 0.9, 0, spine + girth * 0.25])
    lift, turn = math.radians(vary(*species.neck_degrees)), vary(-0.4, 0.4)
    poll = withers + height * species.neck * 1.2 * _towards(lift, turn)
    head = height * species.head
    muzzle = poll + head * _towards(min(lift, 0.3) - 0.7, turn * 2)
    rump = np.array([-half - girth * 0.3, 0, spine + girth * 0.4])
    droop = vary(-1.5, -1.2) if species.coat == "hide" else vary(-1.0, 0.6)
    tip = rump + height * species.tail * vary(0.5, 1.2) * _towards(droop, math.pi)
    tip[2] = max(tip[2], height * 0.1)
    ear = tube(
        [(0, head * 0.15, 0), (0, head * vary(0.3, 0.55), head * 0.45)],
        [head * 0.12, head * 0.05],
        "fur",
        sides=4,
    )
    shapes = [
        tube(
            trunk,
            girth * np.array([0.75, 0.98, vary(0.88, 1.08), 1, 0.75]),
            species.coat,
            wide=0.85,
            sides=10,
        ),
        tube([withers, poll], [girth * 0.7, head * 0.28], species.coat),
        tube(np.linspace(poll, muzzle, 3), head * np.array([0.3, 0.27, 0.14]), ["hide", "skin"]),
        tube([rump, tip], height * species.leg * vary(0.4, 1.1), species.coat, sides=5),
        *(shape._replace(vertices=shape.vertices + poll) for shape in both_sides(ear)),
    ]
    joints: list[Joint] = []
    thick, swing, knee_z = height * species.leg, vary(0.22, 0.45), (spine - girth) * 0.6
    for x, side, beat in ((-0.8, 1, 0), (0.75, 1, 1), (-0.8, -1, 2), (0.75, -1, 3)):
        x, y, phase = x * half, side * girth * 0.48, -beat * math.pi / 2
        knee = x - (0.08 * height if x < 0 else 0), y, knee_z
        joints += [
            Joint(0, x, spine, swing, phase),
            Joint(len(joints) + 1, knee[0], knee_z, 0.3, phase - 1.6, -0.2),
        ]
        upper = tube(
            np.linspace((x, y, spine), knee, 3),
            [girth * 0.5, thick * 1.6, thick],
            [species.coat, "hide"],
            sides=6,
        )
        lower = tube([knee, (knee[0], y, thick * 0.4)], [thick, thick * 0.8], "hide", sides=6)
        shapes += [upper._replace(joint=len(joints) - 1), lower._replace(joint=len(joints))]
    return Design(shapes, joints=joints, stride_m=4 * swing * spine)


def _towards(lift: float, turn: float) -> np.ndarray:
    return np.array([math.cos(lift) * math.cos(turn), math.cos(lift) * math.sin(turn), math.sin(lift)])
