import numpy as np
import pytest

from irwatch.tools.simulator.radiometry import TABLE_KELVIN, band_radiance, radiance_table
from irwatch.tools.simulator.rasteriser import Lighting, rasterise, shade


def plain_rasterise(points, values, faces, height, width):
    out = np.zeros((2, height, width))
    rows, columns = np.mgrid[:height, :width] + 0.5
    for face in faces:
        corners = np.vstack([points[:2, face], np.ones(3)])
        shares = np.tensordot(np.linalg.inv(corners), [columns, rows, np.ones_like(rows)], 1)
        drawn = np.tensordot([values[face], points[2, face]], shares, 1)
        out = np.where((shares >= 0).all(axis=0) & (drawn[1] > out[1]), drawn, out)
    return out


@pytest.mark.parametrize("seed", range(5))
def test_triangles_match_the_plain_twin(seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.uniform(-15, 55, (2, 36)), rng.uniform(0.01, 0.1, 36)])
    arguments = points, rng.random(36), np.arange(36).reshape(-1, 3), 30, 40
    assert rasterise(*arguments) == pytest.approx(plain_rasterise(*arguments), abs=1e-5)


def test_shading_matches_the_plain_twin():
    rng = np.random.default_rng(0)
    vertices, normals, heat = rng.normal(size=(50, 3)), rng.normal(size=(50, 3)), rng.random(4)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    surface = rng.random((50, 8)) * [1, 1, 10, 1, 30, 30, 30, 30]
    eye, sun, around = np.array([9.0, -20, 6]), np.array([0.0, 0.3, 0.4]), np.linspace(35, 15, 41)
    light = Lighting(eye, sun, around, radiance_table((8.0, 12.0)), TABLE_KELVIN[0], 0.25, 288.0, 250.0)

    sight = (eye - vertices) / np.linalg.norm(eye - vertices, axis=1, keepdims=True)
    outward = normals * np.sign((normals * sight).sum(axis=1, keepdims=True))
    facing, up = (outward * sight).sum(axis=1), outward[:, 2]
    emissivity, gloss, sun_k, skin = surface.T[:4]
    kelvin = (
        288 + sun_k * (0.75 * np.maximum(outward @ sun, 0) + 0.125) - 1.52 * np.maximum(up, 0) + 19 * skin
    )
    own = band_radiance(kelvin) + (band_radiance(288 + surface[:, 4:]) - band_radiance(288)) @ heat
    mirrored = np.interp(2 * facing * up - sight[:, 2], np.linspace(-1, 1, 41), around)
    surroundings = gloss * mirrored + (1 - gloss) * (around[0] * (1 - up) + around[26] * (1 + up)) / 2
    emissivity = emissivity * (1 - (0.15 + 0.7 * gloss) * (1 - facing) ** 5)
    expected = emissivity * own + (1 - emissivity) * surroundings
    assert shade(vertices, normals, surface, heat, light) == pytest.approx(expected, rel=1e-6)
