"""What surfaces emit and mirror, and how warm they get."""

from typing import NamedTuple


class Material(NamedTuple):
    """The last four fields are kelvin above the air when that part of a vehicle is fully warm."""

    emissivity: float
    gloss: float = 0.0  # 1 mirrors its surroundings, 0 scatters them
    sun_k: float = 6.0  # the rise when square to full sun
    skin: float = 0.0  # where it lies between the air (0) and bare skin (1)
    engine_k: float = 0.0
    tyres_k: float = 0.0
    exhaust_k: float = 0.0
    body_k: float = 0.0


MATERIALS = {
    "paint": Material(0.88, gloss=0.9, sun_k=11, body_k=6),
    "matt": Material(0.93, gloss=0.2, sun_k=12, body_k=6),
    "cargo": Material(0.88, gloss=0.6, sun_k=8, body_k=4),
    "glass": Material(0.75, gloss=1.0, sun_k=4, body_k=4),
    "plastic": Material(0.95, gloss=0.3, sun_k=13, body_k=8),
    "seam": Material(0.98, sun_k=10, body_k=9),
    "lamp": Material(0.93, gloss=0.6, sun_k=8, body_k=9),
    "metal": Material(0.35, gloss=0.8, sun_k=3, body_k=2),
    "grille": Material(0.97, sun_k=7, engine_k=17),
    "engine": Material(0.92, sun_k=5, engine_k=45),
    "underside": Material(0.95, sun_k=2, engine_k=14, exhaust_k=10),
    "arch": Material(0.98, sun_k=3, engine_k=6, tyres_k=10),
    "tyre": Material(0.95, sun_k=9, tyres_k=17),
    "rim": Material(0.78, gloss=0.4, sun_k=5, tyres_k=16),
    "brake": Material(0.90, sun_k=4, tyres_k=27),
    "exhaust": Material(0.80, sun_k=3, exhaust_k=70),
    "cycle-tyre": Material(0.95, sun_k=7, tyres_k=4),
    "skin": Material(0.98, sun_k=2, skin=1.0),
    "hair": Material(0.96, sun_k=10, skin=0.6),
    "shirt": Material(0.95, sun_k=7, skin=0.65),
    "coat": Material(0.92, sun_k=9, skin=0.35),
    "trousers": Material(0.95, sun_k=7, skin=0.58),
    "shoe": Material(0.95, sun_k=7, skin=0.42),
    "bag": Material(0.92, sun_k=9, skin=0.1),
    "fur": Material(0.97, sun_k=8, skin=0.55),
    "pelt": Material(0.97, sun_k=8, skin=0.38),
    "wool": Material(0.97, sun_k=8, skin=0.28),
    "hide": Material(0.97, sun_k=5, skin=0.78),
}
