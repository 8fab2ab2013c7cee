from dataclasses import replace

import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.tools.simulator.actor import Design, assemble
from irwatch.tools.simulator.camera import Camera
from irwatch.tools.simulator.catalogue import KINDS, eleven_vehicles, make_actor
from irwatch.tools.simulator.radiometry import NIGHT, SUNNY, Environment
from irwatch.tools.simulator.renderer import render
from irwatch.tools.simulator.shapes import box
from irwatch.tools.simulator.training_views import overlap, tight_box, training_views
from irwatch.tools.simulator.views import icosahedron_viewpoints, render_view

CAR = make_actor("car")


def mean_level(view):
    return view.image[view.coverage == 1].mean()


def test_a_pixel_and_its_point_of_ground_map_to_each_other():
    camera = Camera()
    assert camera.project([*camera.ground(100, 400), 0]) == pytest.approx([100, 400])
    with pytest.raises(InputError, match="above the horizon"):
        camera.ground(100, camera.horizon_row - 1)


def test_a_vehicle_that_drives_at_the_camera_has_azimuth_zero():
    assert Camera(height_m=10 * 2**0.5).viewpoint((10, 10), 315) == pytest.approx((0, 45))


def test_a_board_covers_the_area_that_perspective_gives_it():
    board = assemble(Design([box((0, 0.001), (-1, 1), (0, 1), "matt")]), "board", "board", "unknown")
    camera = Camera(height_m=1, tilt_degrees=0)
    sprite, px_per_m = render(board, camera, (0, 40), 0), camera.focal_px / 40
    assert sprite.box == pytest.approx((320 - px_per_m, 256, 2 * px_per_m, px_per_m), abs=0.01)
    assert sprite.coverage.sum() == pytest.approx(2 * px_per_m**2, rel=0.02)


def test_a_cold_car_vanishes_where_everything_has_one_temperature():
    even = Environment(air_k=290, ground_k=290, sky_k=290)
    assert render_view(CAR, 40, 20, heat=0, environment=even).image == pytest.approx(
        even.air_radiance, rel=1e-5
    )


def test_radiance_is_linear_in_each_part_s_heat():
    cold, engine, tyres, both = (
        render_view(CAR, 40, 10, heat=heat).image for heat in (0, (1, 0, 0, 0), (0, 1, 0, 0), (2, 0.5, 0, 0))
    )
    assert both - cold == pytest.approx(2 * (engine - cold) + 0.5 * (tyres - cold), abs=1e-3)


def test_at_azimuth_90_the_engine_is_on_the_right():
    glow = (render_view(CAR, 90, 5, heat=(1, 0, 0, 0)).image - render_view(CAR, 90, 5, heat=0).image).sum(
        axis=0
    )
    assert np.average(np.linspace(0, 1, len(glow)), weights=glow) > 0.55


def test_roof_and_glass_mirror_the_sky():
    overcast = replace(NIGHT, sky_k=NIGHT.air_k)

    def darkening(elevation):
        clear, dull = (render_view(CAR, 90, elevation, environment=sky) for sky in (NIGHT, overcast))
        return mean_level(dull) - mean_level(clear)

    assert darkening(60) > 1.5 * darkening(0) > 0


def test_the_sun_warms_the_side_that_faces_it():
    front, back = (render_view(CAR, 90, 5, environment=replace(SUNNY, sun_azimuth=way)) for way in (0, 180))
    assert mean_level(front) > mean_level(back) + 3 * SUNNY.radiance_per_kelvin


def test_a_road_mirrors_the_warm_underside_and_grass_does_not():
    road, grass = (
        render(CAR, Camera(), (0, 30), 0, replace(NIGHT, road_mirror=mirror)) for mirror in (0.3, 0)
    )
    assert road.glow[road.coverage == 0].max() > NIGHT.radiance_per_kelvin
    assert not grass.glow.any()


@pytest.mark.parametrize("position", [(0, -20), (100, 20), (-100, 20), (0, 2)])
def test_an_actor_out_of_view_gives_no_sprite(position):
    assert render(CAR, Camera(), position, 90) is None


def test_an_actor_that_reaches_past_the_camera_stays_inside_the_frame():
    scene = np.zeros((512, 640), np.float32)
    render(make_actor("bus"), Camera(height_m=2, tilt_degrees=0), (2, 4), 0).paste(scene)
    assert np.isfinite(scene).all()
    assert scene.any()


@pytest.mark.parametrize(
    ("kind", "length", "height"),
    [
        *[("car", (3.6, 5.1), (1.3, 1.6)), ("suv", (4.3, 5.2), (1.6, 2)), ("pickup", (5, 6.1), (1.7, 2.1))],
        *[("van", (4.7, 6.1), (1.9, 2.7)), ("truck", (6, 17), (2.4, 4.1)), ("bus", (9, 13.1), (2.8, 3.7))],
        *[("tractor", (3.5, 4.8), (2.2, 3.1)), ("bicycle", (1.6, 1.9), (1.4, 1.95))],
        *[
            ("motorbike", (1.7, 2.4), (1.4, 1.85)),
            ("crawler", (3.5, 9.5), (1.5, 4.6)),
            ("person", (0.2, 0.7), (1.5, 2)),
        ],
        *[
            ("dog", (0.5, 1.8), (0.4, 1.2)),
            ("sheep", (0.8, 1.6), (0.6, 1.2)),
            ("cattle", (1.7, 3), (1.2, 1.9)),
        ],
        *[("deer", (0.9, 2.1), (0.8, 1.9)), ("small-animal", (0.3, 1.3), (0.15, 0.5))],
    ],
)
def test_actors_vary_within_real_dimensions(kind, length, height):
    rng = np.random.default_rng(0)
    sizes = np.array([make_actor(kind, rng).size for _ in range(8)])
    assert length[0] < sizes[:, 0].min() < sizes[:, 0].max() < length[1]
    assert height[0] < sizes[:, 2].min() < sizes[:, 2].max() < height[1]


def test_an_unknown_actor_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no actor 'lorry'.*truck"):
        make_actor("lorry")


def test_the_three_cars_of_the_eleven_are_alike():
    vehicles = eleven_vehicles()
    sizes = np.array([actor.size for actor in vehicles[:3]])
    assert len({actor.label for actor in vehicles}) == 11
    assert (sizes.max(axis=0) < 1.05 * sizes.min(axis=0)).all()


@pytest.mark.parametrize("kind", ["person", "dog"])
def test_walkers_swing_their_legs_and_keep_a_foot_down(kind):
    actor = make_actor(kind)
    poses = [actor.posed(share * actor.stride_m)[0] for share in (0, 0.25, 1)]
    assert np.abs(poses[1] - poses[0]).max() > 0.15 * actor.size[2]
    assert poses[2] == pytest.approx(poses[0])
    assert [pose[:, 2].min() for pose in poses] == [0, 0, 0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("elevation", [0, 35, 90])
def test_a_view_is_centred_and_of_the_size_asked_for(kind, elevation):
    view = render_view(make_actor(kind), 50, elevation, size_px=80)
    x, y, width, height = view.box
    assert max(width, height) == pytest.approx(80, abs=1.5)
    assert (2 * y + height, 2 * x + width) == pytest.approx(view.image.shape, abs=2)
    assert tight_box(view.coverage > 0) == pytest.approx(view.box, abs=2.5)


@pytest.mark.parametrize(("level", "count"), [(2, 89), (3, 337)])
def test_icosahedron_viewpoints_are_as_many_as_published(level, count):
    viewpoints = icosahedron_viewpoints(level)
    assert len(np.unique(viewpoints, axis=0)) == count
    assert (viewpoints[:, 1].min(), viewpoints[:, 1].max()) == (0, 90)


def test_training_views_repeat_with_the_seed_and_box_the_actor():
    first, second = (list(training_views(CAR, 12, np.random.default_rng(1))) for _ in range(2))
    for one, other in zip(first, second, strict=True):
        assert np.array_equal(one.image, other.image)
        assert one.image.shape == one.mask.shape
        assert overlap(one.box, tight_box(one.coverage > 0.5)) > 0.5
