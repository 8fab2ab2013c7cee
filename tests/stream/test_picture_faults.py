"""What goes wrong with the picture in the field, applied to footage and put through pipeline and rules."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pytest
from msgspec import structs

from irwatch.stream import Frame, Pipeline, open_source
from irwatch.stream.overlay import Painter
from irwatch.stream.rules import CameraRules, Rules
from irwatch.tools.benchmarks import variations
from irwatch.tools.benchmarks.accuracy.clips import VARIATIONS, score_plain, score_varied
from irwatch.tools.benchmarks.real_scenes import PLACES
from irwatch.tools.replay.matching import overlaps
from irwatch.tools.simulator.scenario import (
    Background,
    Mounting,
    Planting,
    Role,
    Scenario,
    Stop,
    load_scenario,
)
from irwatch.tools.simulator.scene import Scene, Shot
from irwatch.tools.simulator.sensor import Faults, GainJump, Sensor, blur
from irwatch.tools.simulator.textures import smooth_noise

FPS = 15
WIDTH, HEIGHT = 320, 240
LEVELS_PER_KELVIN = 40
AUTOMATIC_GAIN = Faults(automatic_gain=True)
# From when an actor is in full view, or the picture is back, until it must be reported.
GRACE_SECONDS = 0.6

WALKER = Role(kind="person", variant=7101, path=((-10, 205), (330, 200)), speed_kmh=6, start_seconds=1)
VAN = Role(kind="van", variant=7102, path=((370, 115), (-50, 120)), speed_kmh=14, start_seconds=1)


@cache
def film(*actors, seconds=8, sensor=Faults(), trees=(), weather="night", tilt=12, seed=0):  # noqa: B008
    """16-bit shots, unless the sensor has automatic gain."""
    scenario = Scenario(
        seconds=seconds,
        fps=FPS,
        seed=seed,
        background=Background(weather=weather, levels_per_kelvin=LEVELS_PER_KELVIN),
        camera=Mounting(7, tilt, 40, size=(WIDTH, HEIGHT)),
        actors=actors,
        trees=trees,
        sensor=sensor,
    )
    return tuple(Scene(scenario).shots())


def spoil(shots, change):
    """The shots with `change(pixels, time)` applied to a copy of each picture."""
    frames = (replace(s.frame, pixels=change(s.frame.pixels.copy(), s.frame.time)) for s in shots)
    return refilm(shots, frames)


def refilm(shots, frames):
    return [replace(s, frame=replace(f, calibration=None)) for s, f in zip(shots, frames, strict=True)]


def through(shots, faults):
    sensor = Sensor(faults, unit=LEVELS_PER_KELVIN)
    return refilm(shots, (sensor.apply(shot.frame) for shot in shots))


class Watch:
    """What the pipeline made of some shots. Without rules, each new vehicle or person is an event."""

    def __init__(self, shots, rules=None):
        pipeline, judges = Pipeline(), [Rules(CameraRules()), Rules(rules or CameraRules())]
        self.alarms, self.events = [], []
        self.due = defaultdict(list)
        """For each actor, what was reported for it in each frame where something had to be."""
        self.tracks = defaultdict(set)
        self.strays = defaultdict(list)
        """For each track, when and where it was reported away from every actor."""
        since, last = {}, None
        for shot in shots:
            time, message = shot.frame.time, pipeline.process(shot.frame)
            self.alarms += judges[0].update(message, pipeline.tampered)
            self.events += judges[1].update(message, pipeline.tampered)
            if shot.frozen:
                continue
            if last is not None and time - last > 0.9:
                since.clear()
            last = time
            iou, inside = overlaps([o.box for o in message.objects], [s.box for s in shot.sightings])
            for n, found in enumerate(message.objects):
                if not (inside[n] > 0.1).any() and not _is_leaving(found.box, message.width):
                    self.strays[found.track].append((time, found))
            for n, seen in enumerate(shot.sightings):
                on_it = [
                    message.objects[k] for k in np.flatnonzero((iou[:, n] >= 0.3) | (inside[:, n] > 0.7))
                ]
                self.tracks[seen.actor] |= {found.track for found in on_it}
                if seen.inside > 0.99 and time - since.setdefault(seen.actor, time) >= GRACE_SECONDS:
                    self.due[seen.actor].append(on_it[0] if (iou[:, n] >= 0.3).any() else None)
        self.events += judges[1].finish()

    def faults(self, *categories, tampers=0):
        """All that differs from one track and one alarm for each actor, of these categories, and no more."""
        faults = [
            f"false {seen[0][1].name} {track} at {seen[0][1].box}, {seen[0][0]:.1f} to {seen[-1][0]:.1f} s"
            for track, seen in self.strays.items()
        ]
        for actor, category in enumerate(categories):
            due = self.due[actor]
            assert len(due) >= 10, "the test gives this actor too little time in view"
            hits = [found for found in due if found]
            if len(hits) < 0.9 * len(due):
                faults.append(f"the {category} is found in {len(hits)} of {len(due)} frames")
            if len(self.tracks[actor]) > 1:
                faults.append(f"the {category} has the tracks {sorted(self.tracks[actor])}")
            if sum(found.category == category for found in hits) < 0.9 * len(hits):
                faults.append(f"the {category} is called {dict(Counter(found.name for found in hits))}")
        alarms = [f"{event.describe()} at {event.time:.1f} s" for event in self.alarms]
        if Counter(event.type for event in self.alarms) != Counter(appeared=len(categories), tamper=tampers):
            faults.append(f"{len(self.alarms)} alarms: {', '.join(alarms[:5])}")
        return faults


def _is_leaving(box, picture_width):
    """A track may trail its object out of the picture by a few frames, as a sliver at the edge."""
    x, _, width, _ = box
    return width <= 8 and (x <= 0 or x + width >= picture_width)


def expect(shots, *categories, tampers=0):
    faults = Watch(shots).faults(*categories, tampers=tampers)
    assert not faults, "; ".join(faults if len(faults) < 9 else [*faults[:4], "...", *faults[-4:]])


def recording(name):
    return load_scenario(Path(files("irwatch.recordings")) / f"{name}.toml")


@pytest.mark.parametrize("sensor", [Faults(), AUTOMATIC_GAIN], ids=["16-bit", "8-bit"])
def test_without_a_fault_each_actor_is_one_track(sensor):
    expect(film(WALKER, VAN, sensor=sensor), "person", "vehicle")


# Shutter calibration


def shuttered(*actors, frames, closed_seconds, seconds=11, at=4.0, automatic_gain=False):
    sensor = Faults(
        stripes=0.05, shutter_at=(at,), shutter_seconds=closed_seconds, automatic_gain=automatic_gain
    )
    shots = film(*actors, seconds=seconds, sensor=sensor)
    return shots if frames == "repeat" else [shot for shot in shots if not shot.frozen]


SHUTTERS = pytest.mark.parametrize(
    ("frames", "closed_seconds"), [("repeat", 1), ("repeat", 3), ("stop", 1), ("stop", 3)]
)


@SHUTTERS
@pytest.mark.parametrize("automatic_gain", [False, True], ids=["16-bit", "8-bit"])
def test_a_shutter_event_raises_no_alarm(frames, closed_seconds, automatic_gain):
    expect(shuttered(frames=frames, closed_seconds=closed_seconds, automatic_gain=automatic_gain))


@SHUTTERS
def test_targets_that_move_through_a_shutter_event_keep_their_tracks(frames, closed_seconds):
    van = structs.replace(VAN, speed_kmh=10)
    expect(shuttered(WALKER, van, frames=frames, closed_seconds=closed_seconds), "person", "vehicle")


@SHUTTERS
def test_a_target_that_stands_through_a_shutter_event_keeps_its_track_and_leaves_no_ghost(
    frames, closed_seconds
):
    path = ((-10, 205), (70, 205), (330, 200))
    stander = structs.replace(WALKER, path=path, stops=(Stop(point=2, seconds=8),))
    expect(shuttered(stander, frames=frames, closed_seconds=closed_seconds, at=5.0, seconds=17), "person")


@SHUTTERS
def test_the_camera_is_not_blind_while_the_level_settles(frames, closed_seconds):
    latecomer = structs.replace(WALKER, start_seconds=3.5 + closed_seconds)
    seconds = 7 + closed_seconds
    expect(shuttered(latecomer, frames=frames, closed_seconds=closed_seconds, seconds=seconds), "person")


# Gain


def test_when_something_hot_rescales_the_picture_only_it_is_new():
    path = (400, 125), (-80, 125)
    lorry = Role(kind="truck", variant=7103, path=path, speed_kmh=25, start_seconds=3, heat=3)
    shots = film(WALKER, lorry, seconds=9, sensor=AUTOMATIC_GAIN)
    contrast = [shot.frame.pixels[215:].std() for shot in shots]
    assert min(contrast) < 0.6 * min(contrast[0], contrast[-1]), "the gain must fall and come back"
    expect(shots, "person", "vehicle")


@pytest.mark.parametrize(
    ("gain", "kelvin"), [(0.5, 0.5), (1.5, -0.5), (0.7, 2)], ids=["down", "up", "into saturation"]
)
@pytest.mark.parametrize("busy", [False, True], ids=["empty", "busy"])
def test_a_jump_of_gain_in_one_frame_changes_nothing(gain, kelvin, busy):
    jumps = GainJump(at=3.5, gain=gain, offset=kelvin), GainJump(at=6, gain=1 / gain, offset=-kelvin)
    sensor = Faults(automatic_gain=True, gain_jumps=jumps)
    expect(film(*(WALKER, VAN) * busy, sensor=sensor), *("person", "vehicle") * busy)


@pytest.mark.parametrize("grain_px", [0, 1.5], ids=["white noise", "noise smoothed by a codec"])
def test_a_uniform_scene_stretched_to_noise_gives_nothing(grain_px):
    rng, sensor = np.random.default_rng(1), Sensor(Faults(stripes=0.1, shutter_at=(8,), automatic_gain=True))
    wall = 8000 + 0.1 * smooth_noise((HEIGHT, WIDTH), 60, rng)
    shots = []
    for index in range(15 * FPS):
        levels = wall + blur(rng.standard_normal(wall.shape, np.float32), grain_px)
        shots.append(Shot(Frame(sensor.capture(levels, index / FPS, np.uint8), index / FPS, index), []))
    assert np.std(shots[1].frame.pixels.astype(int) - shots[0].frame.pixels) > 30
    expect(shots)


# Palettes


@pytest.mark.parametrize("palette", ["black-hot", "ironbow", "rainbow", "jet"])
def test_a_palette_gives_the_same_objects_as_white_hot(palette):
    shots = film(WALKER, VAN, sensor=AUTOMATIC_GAIN)
    frames = [shot.frame for shot in shots]
    shown = variations.inverted(frames) if palette == "black-hot" else variations.coloured(frames, palette)
    expect(refilm(shots, shown), "person", "vehicle")


# What the camera draws into the picture


def _write(pixels, text, at):
    """White, outlined in black."""
    ink = cv2.putText(np.zeros_like(pixels), text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,))
    outline = cv2.dilate(ink, np.ones((3, 3))) > 100
    pixels[outline] = ink[outline]
    return pixels


def clock(pixels, time):
    now = datetime(2026, 12, 31, 23, 59, 55) + timedelta(seconds=time)
    return _write(pixels, f"{now:%Y-%m-%d %H:%M:%S.%f}"[:-4], (8, 20))


def temperature_label(pixels, time):
    cv2.drawMarker(pixels, (160, 60), (255,), cv2.MARKER_CROSS, 12)
    return _write(pixels, f"{9.9 + np.sin(7 * int(4 * time)):.1f} C", (170, 56))


def colour_bar(pixels, time):
    pixels[30:170, 298:312] = np.linspace(255, 0, 140)[:, None]
    _write(pixels, f"{30 + 2 * np.sin(int(3 * time)):.1f}", (282, 24))
    return _write(pixels, f"{4 + np.cos(int(3 * time)):.1f}", (290, 186))


def side_bars(pixels, time):
    return np.pad(pixels, ((0, 0), (54, 54)))


BURNT_IN = pytest.mark.parametrize("draw", [clock, temperature_label, colour_bar, side_bars])
# What is drawn stays as it is while the scene behind it changes its gain.
JUMPING_GAIN = Faults(automatic_gain=True, gain_jumps=(GainJump(at=4, gain=0.7),))


@BURNT_IN
@pytest.mark.parametrize("sensor", [AUTOMATIC_GAIN, JUMPING_GAIN], ids=["steady", "jumping gain"])
def test_what_is_burnt_in_is_not_reported(draw, sensor):
    expect(spoil(film(seconds=14, sensor=sensor), draw))


@BURNT_IN
def test_a_walker_is_found_beside_what_is_burnt_in(draw):
    shots = spoil(film(WALKER, sensor=JUMPING_GAIN), draw)
    bar = (shots[0].frame.pixels.shape[1] - WIDTH) / 2
    moved = [[replace(s, box=(s.box[0] + bar, *s.box[1:])) for s in shot.sightings] for shot in shots]
    expect([replace(shot, sightings=seen) for shot, seen in zip(shots, moved, strict=True)], "person")


# Other cameras


def test_a_camera_out_of_focus_misses_nothing():
    expect(
        spoil(film(WALKER, VAN), lambda pixels, _: cv2.GaussianBlur(pixels, (0, 0), 2)), "person", "vehicle"
    )


def test_a_quick_car_on_a_slow_camera_is_found_as_it_comes_in():
    car = Role(kind="car", variant=7106, path=((-50, 150), (370, 150)), speed_kmh=30, start_seconds=1)
    shots, pipeline = film(car, seconds=5)[::2], Pipeline()
    found = [(shot, pipeline.process(shot.frame).objects) for shot in shots]
    inside = [objects for shot, objects in found if shot.sightings and shot.sightings[0].inside > 0.99]
    assert len(inside) >= 6
    assert {tuple((one.track, one.category) for one in objects) for objects in inside[2:]} == {
        ((1, "vehicle"),)
    }


def test_8_bits_padded_to_16_give_the_same_detections():
    frames = [shot.frame for shot in film(WALKER, VAN, sensor=AUTOMATIC_GAIN)]
    plain, padded = (
        [[(one.track, one.box) for one in message.objects] for message in map(Pipeline().process, each)]
        for each in (frames, variations.sixteen_bits(frames))
    )
    assert any(plain)
    assert plain == padded


# Defects of the detector

DEFECTS = pytest.mark.parametrize(
    "defects",
    [
        Faults(stuck_pixels=200),
        Faults(stuck_pixels=200, shake_px=1, drift=5),
        Faults(stuck_pixels=200, automatic_gain=True),
        Faults(stripes=0.5, shutter_at=(4,), shutter_seconds=0.5),
    ],
    ids=["stuck", "stuck while the scene shakes and drifts", "stuck in 8 bits", "stripes that change"],
)


@DEFECTS
def test_stuck_pixels_and_stripes_are_not_reported(defects):
    expect(film(seconds=10, sensor=defects))


@DEFECTS
def test_stuck_pixels_and_stripes_hide_nothing(defects):
    expect(film(WALKER, VAN, sensor=defects), "person", "vehicle")


def test_stuck_pixels_leave_the_overlays_contrast_alone():
    shots = film(seconds=1)[:1]
    clean, spoilt = shots[0].frame, through(shots, Faults(stuck_pixels=200))[0].frame
    assert (spoilt.pixels.min(), spoilt.pixels.max()) == (0, 65535)
    pictures = [Painter().draw(frame, Pipeline().process(frame)).astype(int) for frame in (clean, spoilt)]
    assert pictures[0].std() > 15
    assert np.percentile(np.abs(pictures[0] - pictures[1]), 95) <= 5


@pytest.mark.parametrize("end", ["bottom", "middle", "top"])
def test_objects_colder_than_the_ground_are_found_anywhere_in_the_16_bit_range(end):
    shots = film(WALKER, VAN)
    low, high = (int(pick([pick(shot.frame.pixels) for shot in shots])) for pick in (np.min, np.max))
    ground = int(np.median(shots[0].frame.pixels))
    ceiling = {"bottom": high, "middle": 32768 + ground, "top": 65535 + low}[end]
    expect(
        spoil(shots, lambda pixels, _: (ceiling - pixels.astype(int)).astype(np.uint16)), "person", "vehicle"
    )


# Weather

TREES = Planting((60, 185), 6, wind=1), Planting((180, 100), 9, wind=1), Planting((270, 220), 2, wind=1.5)


@pytest.mark.parametrize("shake_px", [1, 2])
@pytest.mark.parametrize("weather", ["night", "sunny"])
def test_a_shaking_mast_gives_no_tracks(shake_px, weather):
    trees = tuple(Planting(tree.foot, tree.height_m, wind=0) for tree in TREES)
    expect(film(seconds=12, sensor=Faults(shake_px=shake_px), trees=trees, weather=weather))


@pytest.mark.parametrize("place", ["crossing", "fence", "motorway"])
def test_a_real_scene_that_shakes_gives_no_tracks(real_data, place):
    expect(Scene(PLACES[place].scenario(real_data, seconds=8, fps=FPS, sensor=Faults(shake_px=2))).shots())


def test_a_shaking_mast_hides_nothing():
    expect(film(WALKER, VAN, sensor=Faults(shake_px=2)), "person", "vehicle")


@pytest.mark.parametrize("weather", ["night", "sunny"])
def test_leaves_in_the_wind_give_no_tracks(weather):
    expect(film(seconds=20, trees=TREES, weather=weather))


@pytest.mark.parametrize(("px_per_second", "seed"), [(2, 2), (8, 2), (5, 31), (12, 32), (15, 33)])
def test_clouds_give_no_tracks(px_per_second, seed):
    """Separate clouds, 12 K warmer than the clear sky, drift over the upper third of the picture."""
    sky_px, rng = 80, np.random.default_rng(seed)
    puffs = smooth_noise((3 * sky_px, 2 * WIDTH), 60, rng) + 0.25 * smooth_noise(
        (3 * sky_px, 2 * WIDTH), 15, rng
    )
    clouds = cv2.resize(np.clip(puffs - 0.6, 0, 1), (2 * WIDTH, sky_px)) * 12 * LEVELS_PER_KELVIN

    def drift(pixels, time):
        shift = np.array([[1, 0, -px_per_second * time], [0, 1, 0]])
        pixels[:sky_px] += cv2.warpAffine(clouds, shift, (WIDTH, sky_px)).astype(np.uint16)
        return pixels

    expect(spoil(film(seconds=20, tilt=3), drift))


def rain():
    """Slanting streaks a kelvin or two colder than the ground, which set in after two seconds."""
    rng = np.random.default_rng(3)

    def fall(pixels, time):
        streaks = np.zeros(pixels.shape, np.float32)
        for x, y, length in rng.integers((0, -20, 6), (WIDTH, HEIGHT, 30), (80 * (time > 2), 3)).tolist():
            cv2.line(streaks, (x, y), (x + length // 5, y + length), (rng.uniform(1, 4),))
        return pixels - (blur(streaks, 0.8) * LEVELS_PER_KELVIN).astype(np.uint16)

    return fall


def test_rain_gives_no_tracks():
    expect(spoil(film(seconds=12), rain()))


def test_rain_hides_nothing():
    expect(spoil(film(WALKER, VAN), rain()), "person", "vehicle")


# Standing and hovering


def test_a_car_that_parks_for_an_hour_arrives_once_and_departs_once():
    scenario = recording("park-for-an-hour")
    watch = Watch(Scene(scenario).shots(), scenario.site)
    assert [(event.type, round(event.time / 60)) for event in watch.events] == [
        ("parked", 1),
        ("departed", 60),
    ]
    assert watch.faults("vehicle") == []


@pytest.mark.parametrize(("heat", "weather"), [(1.0, "night"), (0.0, "sunny")], ids=["warm", "cold"])
def test_a_car_parked_since_start_up_is_tracked_when_it_leaves_and_its_place_is_not(heat, weather):
    path, stops = ((100, 155), (390, 145)), (Stop(point=1, seconds=4),)
    shots = film(
        Role(kind="car", variant=7104, path=path, speed_kmh=12, stops=stops, heat=heat),
        seconds=16,
        weather=weather,
    )
    # Until it has moved, finding it is welcome but not required.
    first = shots[0].sightings[0].box[0]
    shots = [
        replace(
            shot, sightings=[replace(s, inside=s.inside * (s.box[0] > first + 5)) for s in shot.sightings]
        )
        for shot in shots
    ]
    expect(shots, "vehicle")


def test_a_box_that_flickers_across_a_line_crosses_it_once():
    scenario = recording("hover-on-a-line")
    watch = Watch(Scene(scenario).shots(), scenario.site)
    (line_x, _), _ = scenario.site.lines["gate"].points
    sides = [found.foot[0] > line_x for found in watch.due[0] if found]
    assert np.count_nonzero(np.diff(sides)) >= 3, "the box must really flicker"
    assert [(event.type, event.direction) for event in watch.events] == [("line_crossed", "forward")]


# Tampering, from 3 s on. A walker comes once the camera has had time to learn its view again.

AFTERWARDS = structs.replace(WALKER, start_seconds=17)


@pytest.mark.parametrize(
    "sensor", [Faults(noise=0.05), Faults(noise=0.05, automatic_gain=True)], ids=["16-bit", "8-bit"]
)
def test_a_covered_lens_is_one_tamper_event_and_then_the_view_is_learnt_again(sensor):
    cloth = 8200 + 4 * smooth_noise((HEIGHT, WIDTH), 150, np.random.default_rng(4))
    shots = spoil(
        film(AFTERWARDS, seconds=22), lambda p, time: cloth.astype(np.uint16) if 3 <= time < 11 else p
    )
    expect(through(shots, sensor), "person", tampers=1)


@pytest.mark.parametrize("turn_seconds", [0.05, 1.5], ids=["knocked", "panned"])
@pytest.mark.parametrize("turn_px", [40, WIDTH], ids=["a little", "right away"])
def test_a_turned_camera_is_one_tamper_event_and_then_the_new_view_is_learnt(turn_px, turn_seconds):
    trees = tuple(Planting((x, 110), 8, wind=0) for x in (50, 170, 280))
    shots = film(AFTERWARDS, seconds=22, trees=trees)
    beside = film(seconds=22, trees=trees[:2], seed=1)

    def turn(pixels, time):
        start = round(np.interp(time, (3, 3 + turn_seconds), (turn_px, 0)))
        panorama = np.hstack([pixels, beside[round(time * FPS)].frame.pixels])
        return panorama[:, start : start + WIDTH].copy()

    expect(spoil(shots, turn), "person", tampers=1)


def test_a_bus_that_fills_half_the_picture_is_no_tampering():
    bus = Role(kind="bus", variant=7105, path_m=((-14, 13), (14, 13)), speed_kmh=12, start_seconds=1)
    shots = film(bus, seconds=12, tilt=22)
    assert max(s.box[2] * s.box[3] for shot in shots for s in shot.sightings) > 0.4 * WIDTH * HEIGHT
    assert "tamper" not in [event.type for event in Watch(shots).alarms]


# Real footage


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("clip", ["junction", "path"])
def test_an_altered_clip_scores_as_the_plain_one_does(real_data, clip, variation):
    change = score_varied(real_data, clip, variation).named_f1 - score_plain(real_data, clip).named_f1
    assert change >= -0.08 if variation == "10-fps" else abs(change) <= 0.05, f"it moved by {change:+.3f}"


def names_by_track(path):
    """For each track, its usual category and its number of frames."""
    pipeline, names = Pipeline(), defaultdict(Counter)
    with open_source(path) as frames:
        for frame in frames:
            for found in pipeline.process(frame).objects:
                names[found.track][found.category] += 1
    return [(counts.most_common(1)[0][0], counts.total()) for counts in names.values()]


def test_real_pipes_in_a_rainbow_palette_with_text_and_a_colour_bar_give_nothing(real_data):
    assert names_by_track(real_data / "formats" / "thermoeye_video1.mp4") == []


def test_a_real_walker_between_side_bars_and_under_a_watermark_is_all_that_is_reported(real_data):
    tracks = names_by_track(real_data / "formats" / "wizath_test.mp4")
    assert [category for category, _ in tracks] == ["person"]
    assert tracks[0][1] >= 100
