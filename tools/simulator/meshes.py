"""A user's 3-D model as an actor."""

import io
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from ...errors import InputError
from .actor import Actor, Design, HotSpot, assemble
from .shapes import MATERIAL_INDEX, Shape

FORMATS = (".obj", ".glb", ".gltf", ".stl", ".ply")
MAX_FACES = 2_000_000
MAX_MEGABYTES = 500

# The first pattern found in a material's name wins; failing that, the first in its object's name.
_MATERIAL_BY_NAME = {
    "glass": r"glass|window|windscreen|windshield",
    "exhaust": r"exhaust|muffler|tailpipe",
    "grille": r"grill|radiator",
    "engine": r"engine",
    "rim": r"(?<![a-z])rims?(?![a-z])|hubcap",
    "tyre": r"tyre|tire|wheel|track|rubber",
    "lamp": r"(head|tail|brake)[ _-]?light|lights|light(front|back)|lamp",
    "plastic": r"plastic|bumper",
    "metal": r"chrome",
}


def load_mesh(
    path: str | Path,
    length_m: float,
    up: str = "+y",
    forward: str = "+z",
    label: str | None = None,
    category: str = "vehicle",
) -> Actor:
    """Read a mesh, scale it to its length, and stand it on the ground.

    `up` and `forward` are the file's axes that point to the sky and the way it drives. Parts come from the
    names of materials and objects; what has no known name is paint, or clothing or fur if it is alive.
    """
    path = Path(path)
    if not (math.isfinite(length_m) and length_m > 0):
        raise InputError(f"{path}: the length is {length_m:g} m; give the real length, above zero")
    ahead, above = _axis(forward, path), _axis(up, path)
    if ahead @ above:
        raise InputError(
            f"{path}: up ({up}) and forward ({forward}) are the same axis; give two different ones"
        )
    axes = np.array([ahead, np.cross(above, ahead), above])
    plain = {"person": "shirt", "animal": "fur"}.get(category, "paint")
    parts = [(triangles @ axes.T, _material(names, plain)) for triangles, names in _read(path)]
    points = np.vstack([triangles for triangles, _ in parts])
    low, high = points.min(axis=0), points.max(axis=0)
    if not np.isfinite(points).all() or high[0] == low[0]:
        raise InputError(
            f"{path}: the mesh has no finite length along {forward}; check the file and its axes"
        )
    scale = length_m / (high[0] - low[0])
    origin = np.array([*(low[:2] + high[:2]) / 2, low[2]])
    shapes = [
        Shape(
            (triangles - origin) * scale,
            np.arange(len(triangles)).reshape(-1, 3),
            np.full(len(triangles) // 3, MATERIAL_INDEX[material]),
        )
        for triangles, material in parts
    ]
    # Few meshes model what is under the bonnet, so the heat is put where most vehicles have it.
    hot_spots = [
        HotSpot(
            "engine", (0.4 * length_m, 0, min(0.3 * (high[2] - low[2]) * scale, 0.9)), 0.2 * length_m, 16
        ),
        HotSpot("exhaust", (-0.45 * length_m, 0.3, 0.2), 0.12 * length_m, 16),
    ]
    return assemble(Design(shapes, hot_spots), path.stem, label or path.stem, category)


def _read(path: Path) -> list[tuple[np.ndarray, tuple[str, str]]]:
    """Each part's triangle corners (3 * faces, 3), with the names of its material and its object."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path} is not a known kind of mesh: export it as one of {', '.join(FORMATS)}")
    if not path.is_file():
        raise InputError(f"{path}: no such file; check the mesh's path")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise InputError(
            f"{path} is over {MAX_MEGABYTES} MB: simplify the mesh, or export it without textures"
        )
    try:
        scene = _load_obj(path) if path.suffix.lower() == ".obj" else trimesh.load_scene(path, process=False)
    except Exception as error:  # trimesh's parsers raise whatever a damaged file runs them into
        raise InputError(
            f"{path} cannot be read as a mesh ({type(error).__name__}): export it again"
        ) from error
    parts, faces = [], 0
    for node in sorted(scene.graph.nodes_geometry, key=str):
        transform, key = scene.graph[node]
        mesh = scene.geometry[key]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        if mesh.vertices.shape[1:] != (3,):
            raise InputError(f"{path} has points without three coordinates: export it again")
        faces += len(mesh.faces)
        if faces > MAX_FACES:
            raise InputError(f"{path} has more than {MAX_FACES:,} triangles: simplify the mesh")
        material = getattr(getattr(mesh.visual, "material", None), "name", None) or ""
        corners = trimesh.transform_points(mesh.vertices, transform)[mesh.faces.ravel()]
        # A file of one part names it after the file, which says nothing about what it is made of.
        parts.append((corners, (material, str(node) if len(scene.geometry) > 1 else "")))
    if not parts:
        raise InputError(f"{path} holds no triangles: export the model as a surface mesh")
    return parts


def _load_obj(path: Path) -> trimesh.Scene:
    """Only the materials' names matter, so the file that defines them, which often gets lost, is made up."""
    text = path.read_text("utf-8-sig", errors="replace")
    names = set(re.findall(r"^usemtl[ \t]+(.+)", text, re.MULTILINE))
    library: Any = {"names": "".join(f"newmtl {name}\nKd 1 1 1\n" for name in names)}
    return trimesh.load_scene(
        io.StringIO(f"mtllib names\n{text}"), "obj", library, process=False, split_objects=True
    )


def _axis(text: str, path: Path) -> np.ndarray:
    found = re.fullmatch(r"([+-]?)([xyz])", text.strip().lower())
    if not found:
        raise InputError(f"{path}: {text!r} is not an axis; use +x, -x, +y, -y, +z or -z")
    return np.eye(3)["xyz".index(found[2])] * (-1 if found[1] == "-" else 1)


def _material(names: tuple[str, str], plain: str) -> str:
    for name in names:
        for material, pattern in _MATERIAL_BY_NAME.items():
            if re.search(pattern, name.lower()):
                return material
    return plain
