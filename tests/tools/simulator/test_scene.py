import itertools
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irwatch.errors import InputError
from irwatch.stream import Recorder
from irwatch.stream.frame import Frame
from irwatch.tools.simulator import footage_measures
from irwatch.tools.simulator.camera import Camera
from irwatch.tools.simulator.perspective import height_px, mount_camera
from irwatch.tools.simulator.playback import open_scenario
from irwatch.tools.simulator.scenario import MarkedPerson, Mounting, Planting, Role, Scenario, load_scenario
from irwatch.tools.simulator.scene import Scene
from irwatch.tools.simulator.sensor import add_noise, blur

SMALL = "[camera]\nsize = [160, 128]\n"
CAR = '[[actors]]\nkind = "car"\npath = [[-30, 80], [190, 80]]\nspeed_kmh = 60\n'
STANDING = '[[actors]]\nkind = "van"\npath = [[80, 80]]\n'


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "s.toml").write_text(text, encoding="utf-8")
        return tmp_path / "s.toml"

    return write


@pytest.fixture
def scene(write):
    return lambda text: Scene(load_scenario(write(text)))


def blocks(sigma, noise, rng):
    """A picture of sharp-edged patches, as a camera with this blur and noise would give it."""
    patches = cv2.resize(rng.uniform(60, 160, (4, 5)), (160, 128), interpolation=cv2.INTER_NEAREST)
    return add_noise(blur(patches.astype(np.float32), sigma), noise, rng)


def test_the_same_seed_gives_the_same_footage(write):
    def footage(seed):
        with open_scenario(write(f"seed = {seed}\n{SMALL}{CAR}[[trees]]\nfoot = [60, 100]")) as source:
            frames = [frame.pixels for frame in source]
        assert len(frames) == source.frame_count
        return np.array(frames)

    assert (footage(1) == footage(1)).all()
    assert (footage(1) != footage(2)).any()


def test_the_true_box_is_where_the_picture_changes(scene):
    played = scene("seconds = 0.1\n" + SMALL + STANDING + "[sensor]\nshake_px = 6")
    shot, bare = next(played.shots()), next(played.shots(actors=False))
    rows, columns = np.nonzero(np.abs(shot.frame.pixels - bare.frame.pixels.astype(int)) > 15)
    x, y, width, _ = shot.sightings[0].box
    assert (columns.min(), columns.max() + 1, rows.min()) == pytest.approx((x, x + width, y), abs=2.5)


@pytest.mark.parametrize("band", ["long-wave", "mid-wave"])
def test_a_landscape_is_radiometric(scene, band):
    played = scene(f'{SMALL}{CAR}[background]\nband = "{band}"')
    road = next(played.shots()).frame.celsius()[76:84].mean()
    assert road == pytest.approx(played.environment.ground_k - 273.15, abs=0.6)


@pytest.mark.parametrize(
    ("cover", "least", "most"),
    [
        ("", 1, 1),
        ("[background]\nforeground = [[[0, 0], [80, 0], [80, 128], [0, 128]]]", 0.4, 0.6),
        ('[[actors]]\nkind = "bus"\npath = [[80, 92]]', 0, 0.3),
        ('[[actors]]\nkind = "bus"\npath = [[80, 60]]', 1, 1),
        ("[[trees]]\nfoot = [80, 110]\nheight_m = 3.5", 0.4, 0.9),
        ("[[trees]]\nfoot = [80, 70]", 1, 1),
    ],
)
def test_only_what_is_in_front_hides_an_actor(scene, cover, least, most):
    shot = next(scene("seconds = 1\n" + SMALL + STANDING + cover).shots())
    assert least <= round(shot.sightings[0].visible, 3) <= most


@pytest.mark.parametrize(("wind", "moves"), [(0, False), (1, True)])
def test_leaves_move_in_the_wind(scene, wind, moves):
    played = scene(f"seconds = 0.5\n{SMALL}[[trees]]\nfoot = [80, 120]\nheight_m = 5\nwind = {wind}")
    spread = np.ptp([shot.frame.pixels for shot in played.shots()], axis=0)
    assert ((spread > 25).sum() > 100) == moves


@pytest.mark.parametrize("sigma", [0.8, 1.2, 2.0])
def test_blur_and_noise_are_read_from_footage(sigma):
    picture = blocks(sigma, 1.0, np.random.default_rng(0))
    assert footage_measures.blur_px(picture) == pytest.approx(sigma, rel=0.25)
    assert footage_measures.grain(picture) == pytest.approx(1.0, rel=0.1)


@pytest.mark.parametrize(("dtype", "offset"), [(np.uint8, 0), (np.uint16, 7000)])
def test_an_actor_in_a_recording_has_its_noise_and_leaves_the_rest_alone(scene, tmp_path, dtype, offset):
    rng = np.random.default_rng(0)
    still = blocks(1.0, 0, rng) + offset
    frames = np.array([add_noise(still, 2, rng).round().astype(dtype) for _ in range(20)])
    with Recorder(tmp_path / "clip.irw") as recorder:
        for index, pixels in enumerate(frames):
            recorder.write(Frame(pixels, index / 10, index))
    shots = list(scene('[background]\nfile = "clip.irw"\n' + STANDING).shots())
    made = np.array([shot.frame.pixels for shot in shots])
    x, y, width, height = np.round(shots[0].sightings[0].box).astype(int)
    assert made.dtype == dtype
    assert (made[:, : y - 6] == frames[:, : y - 6]).all()
    around = np.s_[:, y - 3 : y + height + 3, x - 3 : x + width + 3]
    assert np.abs(made[around] - frames[around].astype(float)).mean() > 10
    assert np.median(made[around].std(axis=0)) == pytest.approx(2, rel=0.15)

    with pytest.raises(InputError, match=r"ends after 2\.0 s"):
        list(scene('seconds = 9\n[background]\nfile = "clip.irw"').shots())
    assert len(list(scene('seconds = 9\n[background]\nfile = "clip.irw"\nfreeze = true').shots())) == 90
    assert len(list(scene('[background]\nfile = "clip.irw"\nstart_seconds = 1.5').shots())) == 5


def test_black_hot_turns_the_actor_over(scene, tmp_path):
    cv2.imwrite(str(tmp_path / "flat.png"), np.full((128, 160), 5000, np.uint16))
    white, black = (
        next(scene(f'seconds = 1\n{STANDING}[background]\nfile = "flat.png"\nblack_hot = {flag}').shots())
        for flag in ("false", "true")
    )
    assert white.frame.pixels.max() > 5010
    assert np.abs(white.frame.pixels + black.frame.pixels - 10_000.0).max() <= 2


@pytest.mark.parametrize(("height_m", "tilt"), [(1.7, 0), (6, 15), (20, 30)])
def test_two_marked_people_give_the_camera(height_m, tilt):
    camera = Camera(640, 512, 40, height_m, tilt)
    people = [
        MarkedPerson(foot, height_px(camera, camera.ground(*foot), 1.75)) for foot in [(90, 300), (400, 480)]
    ]
    fitted = mount_camera(Mounting(people=tuple(people)), 640, 512)
    assert (fitted.height_m, fitted.tilt_degrees) == pytest.approx((height_m, tilt), abs=0.05)


def test_memory_does_not_grow_with_length(scene):
    shots = scene("seconds = 1000\n" + SMALL + CAR.replace("60", "1") + "[[trees]]\nfoot = [60, 100]").shots()
    next(itertools.islice(shots, 200, None))
    tracemalloc.start()
    try:
        next(itertools.islice(shots, 20, None))
        early = tracemalloc.get_traced_memory()[0]
        next(itertools.islice(shots, 200, None))
        assert tracemalloc.get_traced_memory()[0] < early + 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAR + "sped = 3", r"line 5: actors\[0\].sped: unknown key"),
        (CAR + CAR.replace("60", "-60"), r"line 8: actors\[1\].speed_kmh: .*>= 0.01"),
        (CAR.replace("60", "nan"), r"line 4: actors\[0\].speed_kmh"),
        (
            CAR.replace("car", "lorry"),
            r"line 2: actors\[0\].kind: there is no actor 'lorry': choose from car",
        ),
        (CAR.replace("80]]", "-80]]"), r"line 3: actors\[0\].path: row -80 is above the horizon"),
        (CAR + "stops = [{point = 3, seconds = 1}]", r"line 1: actors\[0\]: a stop is at point 3"),
        (CAR + "heat = {motor = 1}", r"line 5: actors\[0\].heat.*motor"),
        (CAR + 'name = "a"\n' + CAR + 'name = "a"', r"line 10: actors\[1\].name: two actors"),
        (CAR + '[[expect.found]]\nactor = "bus"', r"line 6: expect.found\[0\].actor: .* has car"),
        (
            '[[actors]]\nmesh = "no.glb"\nlength_m = 4\npath = [[9, 300]]',
            r"line 2: actors\[0\].mesh: .*no.glb",
        ),
        ('[background]\nfile = "gone.mp4"', "line 2: background.file: .*gone.mp4"),
        ("[sensor]\nnoise = -1", "line 2: sensor.noise"),
        ("[[trees]]\nfoot = [0, -50]", r"line 2: trees\[0\].foot: .*horizon"),
        (STANDING, "seconds: no actor's trip sets the length"),
        (
            "[camera]\npeople = [{foot = [0, 300], height_px = 90}, {foot = [0, 400], height_px = 50}]",
            "line 2: camera.people: a person lower in the picture must look taller",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(write, text, message):
    with pytest.raises(InputError, match=rf"s\.toml.*{message}"):
        open_scenario(write(text))


@pytest.mark.parametrize("background", ["motorway.png", "road-16bit.tiff"])
def test_foliage_and_actors_over_a_real_still(scene, real_data, background):
    file = real_data / "backgrounds" / background
    played = scene(f"seconds = 1\n[background]\nfile = '{file}'\n[[trees]]\nfoot = [200, 250]\n{STANDING}")
    shot = next(played.shots())
    changed = np.abs(shot.frame.pixels - played.backdrop.levels) > played.backdrop.look.levels_per_kelvin
    assert 0.002 < changed.mean() < 0.4


@given(
    tilt=st.floats(-45, 89),
    fov=st.floats(1, 150),
    height=st.floats(0.2, 1000),
    path=st.lists(st.tuples(st.floats(-200, 200), st.floats(-200, 200)), min_size=1, max_size=3),
    in_metres=st.booleans(),
    tree=st.floats(0.2, 60),
)
def test_any_geometry_plays_or_is_refused_by_name(tilt, fov, height, path, in_metres, tree):
    scenario = Scenario(
        seconds=2,
        fps=1,
        camera=Mounting(height, tilt, fov, size=(48, 32)),
        actors=(Role(kind="bicycle", **{"path_m" if in_metres else "path": tuple(path)}),),
        trees=(Planting((20, 31), tree),),
    )
    try:
        shots = list(Scene(scenario).shots())
    except InputError as error:
        assert "horizon" in str(error)
    else:
        assert all(0 < each.inside <= 1 + 1e-9 for shot in shots for each in shot.sightings)
