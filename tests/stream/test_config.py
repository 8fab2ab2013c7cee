import pytest

from irwatch.errors import InputError
from irwatch.stream.config import load_config

SITE = """
model = "models/site.npz"

[store]
keep_days = 7

[mqtt]
host = "broker.example"
password = "${GATE_PASSWORD}"

[cameras.gate]
source = "rtsp://camera.example/thermal"
username = "viewer"
password = "${GATE_PASSWORD}"
ignore = [[[0, 0], [200, 0], [200, 20], [0, 20]]]

[cameras.gate.zones.yard]
polygon = [[40, 300], [600, 300], [600, 500], [40, 500]]
categories = ["vehicle", "person"]
loiter_seconds = 30

[cameras."Hof Süd"]
source = "clips/yard.mp4"
"""
CAMERA = '[cameras.first]\nsource = "a.mp4"\n[cameras.gate]\nsource = "b.mp4"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **keywords):
        (tmp_path / "site.toml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "site.toml", **keywords)

    return load


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_whole_site(load, tmp_path, monkeypatch, encoding, newline):
    monkeypatch.setenv("GATE_PASSWORD", 'p@#/:%!"${HOME}')
    site = load(SITE.replace("\n", newline), encoding)
    gate = site.cameras["gate"]
    assert gate.options.password == site.mqtt.password == 'p@#/:%!"${HOME}'
    assert "p@#" not in repr(site)
    assert gate.source == "rtsp://camera.example/thermal"
    assert gate.rules.zones["yard"].loiter_seconds == 30
    assert site.cameras["Hof Süd"].source == str(tmp_path / "clips" / "yard.mp4")
    assert site.model == tmp_path / "models" / "site.npz"
    assert (site.store.keep_days, site.publish, site.viewer) == (7, "tcp://127.0.0.1:5560", None)


def test_a_missing_variable_matters_only_to_those_who_need_it(load, monkeypatch):
    monkeypatch.delenv("GATE_PASSWORD", raising=False)
    assert "yard" in load(SITE, secrets=False).cameras["gate"].zones
    with pytest.raises(InputError, match=r"GATE_PASSWORD.*not set"):
        load(SITE)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (CAMERA + "sorce = 1", "line 5: cameras.gate.sorce: unknown key"),
        (CAMERA + 'fps = "fast"', r"line 5: cameras.gate.fps: Expected `float"),
        (CAMERA + "fps = 0", "cameras.gate: fps is 0"),
        (CAMERA + '"a\\nb" = 1', "unknown .*`a b`"),
        (CAMERA + "options = {}", "unknown key"),
        (CAMERA + 'hours = "10pm-6am"', "22:00-06:00"),
        (CAMERA + "min_confidence = 80", "min_confidence.*<= 1"),
        (CAMERA + "zones.yard.polygon = [[0, 0], [5, 5]]", "zones.yard.polygon.*>= 3"),
        (CAMERA + "zones.yard.polygon = [[0, 0], [5, 5], [9, 9]]", "zones.yard: .*one line"),
        (CAMERA + "zones.yard.polygon = [[0, 0], [5, nan], [9, 0]]", r"polygon\[1\]\[1\]"),
        (CAMERA + f"zones.yard.polygon = {[[n, n * n % 97] for n in range(1001)]}", "<= 1000"),
        (CAMERA + "lines.a.points = [[1, 1], [1, 1]]", "two different points"),
        ("[cameras.gate]", "missing key `source`"),
        ('[cameras."../gate"]\nsource = "a"', "'../gate' cannot name a camera"),
        ("".join(f'cameras.c{n}.source = "a"\n' for n in range(65)), "64 cameras"),
        ('publish = "5560"', "not an endpoint"),
        ("cameras = 3", "cameras: Expected"),
        ('model = "C:\\Users\\me"', "single quotes"),
        ("publish =\N{NO-BREAK SPACE}false", "no-break spaces"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[-30:],
)
def test_mistakes_are_named(load, text, complaint):
    with pytest.raises(InputError, match=complaint) as refusal:
        load(text)
    assert "site.toml" in str(refusal.value)
