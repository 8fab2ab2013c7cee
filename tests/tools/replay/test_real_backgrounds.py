"""Simulated vehicles in real pictures and recordings, and the benchmarks built on them."""

import importlib
import re

import pytest
from msgspec.structs import replace

from irwatch.tools.benchmarks.real_scenes import MESHES, PLACES
from irwatch.tools.replay.runner import Replay
from irwatch.tools.simulator.scenario import Background, Role, Scenario
from irwatch.tools.simulator.scene import Scene


@pytest.mark.parametrize(
    ("place", "recording"),
    [*((name, None) for name in PLACES), ("night-road", "night-road.mp4"), ("fence", "fence")],
)
def test_an_embedded_van_is_found(real_data, place, recording):
    distance_m = 70 if place == "motorway" else 22
    van = Role(kind="van", path_m=((0.5 * distance_m + 2, distance_m), (0, distance_m)), start_seconds=1)
    scenario = PLACES[place].scenario(real_data, actors=(van,), seconds=3 + distance_m // 50 * 3)
    if recording:
        scenario = replace(
            scenario, background=replace(scenario.background, file=real_data / "footage" / recording)
        )
    (target,) = Replay(place, Scene(scenario)).run().scores.targets
    assert target.recall > 0.7
    assert target.seen_category == "vehicle"


@pytest.mark.parametrize(("place", "kind"), [("fence", "car"), ("fence", "pickup")])
def test_a_slow_vehicle_on_the_horizon_is_not_taken_for_a_cloud(real_data, place, kind):
    slow = Role(kind=kind, heat=0.2, path_m=((17, 40), (5, 40)), speed_kmh=5, start_seconds=1)
    scenario = PLACES[place].scenario(real_data, actors=(slow,), fps=10)
    assert Replay(place, Scene(scenario)).run().scores.targets[0].recall > 0.8


@pytest.mark.parametrize("fps", [9, 25])
def test_a_distant_runner_is_found(real_data, fps):
    runner = Role(kind="person", path_m=((-13, 31), (11, 27)), speed_kmh=14, start_seconds=1.5)
    scenario = PLACES["night-road"].scenario(real_data, actors=(runner,), fps=fps)
    assert Replay("runner", Scene(scenario)).run().scores.targets[0].recall > 0.7


@pytest.mark.parametrize("file", [*MESHES, "Bicycle.glb"])
def test_a_mesh_drives_at_its_real_size(real_data, file):
    length_m, up, forward = MESHES.get(file, (1.8, "+y", "-z"))
    mesh = Role(
        mesh=real_data / "meshes" / file, length_m=length_m, up=up, forward=forward, path_m=((0, 60), (9, 60))
    )
    scene = Scene(Scenario(actors=(mesh,), background=Background(weather="overcast")))
    (seen,) = next(scene.shots()).sightings
    assert seen.azimuth == pytest.approx(90)
    assert seen.box[2] == pytest.approx(length_m * scene.camera.focal_px / 59, rel=0.06)


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("embedded", "DATA --trips 1 --places fence --html r.html", r"hidden 0\.[23]\d"),
        ("standing", "DATA --pictures 1 --folder out", r"all \(simulated\) +5 vehicles"),
        (
            "empty_scenes",
            "DATA --minutes 0.03 --places fence --html r.html",
            r"\d+ vehicle or person tracks in",
        ),
        ("rendering", "--frames 5", r"frames a second; actors of (\d+x\d+,? ){3}px"),
    ],
)
def test_a_benchmark_runs(real_data, monkeypatch, tmp_path, capsys, name, arguments, printed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "sys.argv", [name, *(str(real_data) if word == "DATA" else word for word in arguments.split())]
    )
    importlib.import_module(f"irwatch.tools.benchmarks.{name}").main()
    assert re.search(printed, capsys.readouterr().out)
