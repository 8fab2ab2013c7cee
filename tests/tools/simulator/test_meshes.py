import subprocess
import sys

import numpy as np
import pytest
import trimesh

from irwatch.errors import InputError
from irwatch.tools.benchmarks.real_scenes import MESHES
from irwatch.tools.simulator.materials import MATERIALS
from irwatch.tools.simulator.meshes import load_mesh

# A wedge along +z with +y up, whose high end is the front, and a pane across that end.
WEDGE = """mtllib wedge.mtl
v -1 0 0
v 1 0 0
v -1 0 8
v 1 0 8
v -1 3 8
v 1 3 8
usemtl Body
f 1 2 6 5
f 1 3 5
f 2 4 6
usemtl FrontWindow
f 3 4 6 5
"""


def made_of(actor, material):
    return actor.vertices[actor.surface[:, 0] == MATERIALS[material].emissivity]


@pytest.fixture
def wedge(tmp_path):
    (tmp_path / "wedge.mtl").write_text("newmtl Body\nKd 1 0 0\nnewmtl FrontWindow\nKd 0 0 1\n")
    (tmp_path / "wedge.obj").write_text(WEDGE)
    return tmp_path / "wedge.obj"


@pytest.mark.parametrize(("forward", "pane_x"), [("+z", 2), ("Z", 2), ("-z", -2)])
def test_a_mesh_is_scaled_turned_and_given_its_materials(wedge, forward, pane_x):
    actor = load_mesh(wedge, 4, "+y", forward)
    assert actor.size == pytest.approx((4, 1, 1.5))
    assert actor.vertices[:, 2].min() == 0
    assert made_of(actor, "glass")[:, 0].tolist() == [pane_x] * 6


@pytest.mark.parametrize("name", ["wedge.stl", "wedge.glb", "wedge.ply", "My Wagen ü.STL"])
def test_other_formats_give_the_same_shape(wedge, name):
    path = wedge.with_name(name)
    path.write_bytes(trimesh.load_mesh(wedge).export(file_type=path.suffix[1:].lower()))
    assert load_mesh(path, 4).size == pytest.approx((4, 1, 1.5))


@pytest.mark.parametrize(
    "content",
    [
        WEDGE.replace("\n", "\r\n").encode(),
        (WEDGE.removeprefix("mtllib wedge.mtl\n") + "mtllib wedge.mtl\n").encode("utf-8-sig"),
        ("# Anhänger\n" + WEDGE).encode("cp1252"),
        WEDGE.replace("wedge.mtl", "lost.mtl").encode(),
        WEDGE.replace("usemtl", "o").encode(),
    ],
    ids=["CRLF", "byte order mark", "Windows text", "no material file", "named objects"],
)
def test_an_obj_as_users_save_it_gives_the_same_actor(wedge, content):
    clean = load_mesh(wedge, 4)
    wedge.write_bytes(content)
    actor = load_mesh(wedge, 4)
    for material in ("paint", "glass"):
        assert np.array_equal(made_of(actor, material), made_of(clean, material))


def test_materials_are_read_without_trimesh_s_optional_packages(wedge):
    glb = wedge.with_suffix(".glb")
    glb.write_bytes(trimesh.load_scene(wedge).export(file_type="glb"))
    script = f"""
import sys
sys.modules.update(PIL=None, networkx=None, charset_normalizer=None)
from irwatch.tools.simulator.meshes import load_mesh
for path in sys.argv[1:]:
    assert (load_mesh(path, 4).surface[:, 0] == {MATERIALS["glass"].emissivity}).sum() == 6, path
"""
    subprocess.run([sys.executable, "-c", script, wedge, glb], check=True)


@pytest.mark.parametrize(
    ("name", "content", "arguments", "message"),
    [
        ("car.fbx", b"x", (4,), "not a known kind of mesh"),
        ("car.obj", None, (4,), "no such file"),
        ("car.obj", b"", (4,), "no triangles"),
        ("car.obj", b"v 0 0\nv 0 1\nv 1 0\nf 1 2 3\n", (4,), "three coordinates"),
        ("car.glb", b"glTF\2\0\0\0cut short", (4,), "cannot be read"),
        ("car.obj", WEDGE.encode(), (0,), "length is 0"),
        ("car.obj", WEDGE.encode(), (4, "up"), "not an axis"),
        ("car.obj", WEDGE.encode(), (4, "-z", "+z"), "same axis"),
        ("car.obj", WEDGE.replace("8", "0").encode(), (4,), "no finite length"),
    ],
)
def test_a_bad_mesh_is_refused_by_name(tmp_path, name, content, arguments, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_mesh(tmp_path / name, *arguments)


@pytest.mark.parametrize("name", [*MESHES, "Bicycle.glb"])
def test_outside_meshes_stand_on_their_tyres_at_their_length(real_data, name):
    length_m, up, forward = MESHES.get(name, (1.8, "+y", "-z"))
    actor = load_mesh(real_data / "meshes" / name, length_m, up, forward)
    assert actor.size[0] == pytest.approx(length_m) == max(actor.size)
    assert made_of(actor, "tyre")[:, 2].min() < 0.02 * length_m
