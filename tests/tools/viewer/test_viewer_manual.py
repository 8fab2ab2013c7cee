"""The commands and examples of docs/viewer.md and docs/integrations.md, on free ports."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from irwatch.recognizer import Model
from irwatch.stream.config import load_config
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.stream.sockets.keys import allow_client
from irwatch.stream.sockets.security import Security
from irwatch.tools.benchmarks.staged_camera import staged_service

DOCS = Path(__file__).parents[3] / "docs"
IRWATCH = [sys.executable, "-m", "irwatch.tools.cli"]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def run_viewer(stack, tmp_path, viewer_at):
    def run(*arguments):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = stack.enter_context(subprocess.Popen([*IRWATCH, *arguments], cwd=tmp_path, **output))
        stack.callback(process.kill)
        for line in process.stdout:
            if line.startswith("Viewer: "):
                return process, viewer_at(line.split()[1])
        pytest.fail("the viewer did not start")

    return run


def test_view_follows_two_services_with_a_key_and_stops_cleanly(stack, run_viewer, eventually, tmp_path):
    allow_client(tmp_path, "laptop")
    plain, command, _ = blocks("viewer.md", "sh")
    assert command.startswith(plain.strip())
    for name in ("north", "south"):
        endpoint = free_endpoint()
        stack.enter_context(staged_service(endpoint, tmp_path / name, [name], Security(keys=tmp_path)))
        command = command.replace(f"tcp://{name}:5560", endpoint)
    process, viewer = run_viewer(*shlex.split(command)[1:], "--port", "0")
    eventually(lambda: list(viewer.states().values()) == ["online", "online"])
    process.terminate()
    assert process.stdout.read() == ""
    assert process.wait() == 0 or sys.platform == "win32"


def test_train_takes_the_corrections(start_site, eventually, tmp_path):
    viewer, cameras = start_site("gate")
    cameras["gate"].drive(3)
    eventually(lambda: len(viewer.events()) == 3)
    for entry, label in zip(viewer.events(), ["staff car", "staff car", "clutter"], strict=True):
        event = {key: entry["event"][key] for key in ("camera", "id", "store")}
        viewer.post(
            "/api/correction", **event, label=label, category=None if label == "clutter" else "vehicle"
        )
    subprocess.run([*IRWATCH, *shlex.split(blocks("viewer.md", "sh")[2])[1:]], cwd=tmp_path, check=True)
    assert {"staff car", "person"} <= set(Model.load(tmp_path / "site.npz").labels)


def test_the_viewer_section_demands_its_password(run_viewer, tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWER_PASSWORD", "open sesame")
    (tmp_path / "site.toml").write_text(f'publish = "{free_endpoint()}"\n{blocks("viewer.md", "toml")[0]}')
    assert load_config(tmp_path / "site.toml").viewer.host == "0.0.0.0"
    _, viewer = run_viewer("view", "--config", "site.toml", "--host", "127.0.0.1", "--port", "0")
    assert viewer.get("/", {"Host": "cameras.example"}).status == 401
    assert viewer.get("/", {"Authorization": "Basic YTpvcGVuIHNlc2FtZQ=="}).status == 200


def test_another_address_without_a_password_is_one_line():
    result = subprocess.run(
        [*IRWATCH, "view", free_endpoint(), "--host", "0.0.0.0"], capture_output=True, text=True
    )
    assert result.returncode == 1
    assert re.fullmatch(r"irwatch: .*needs a password.*\n", result.stderr)


def test_the_health_check_and_every_metric_are_as_listed(start_site, program, eventually):
    viewer, cameras = start_site("gate")
    (command,) = blocks("integrations.md", "sh")
    arguments = shlex.split(command.replace("http://127.0.0.1:8560/", viewer.url))[1:]
    check = [program("curl"), "--noproxy", "*", *arguments]
    assert subprocess.run(check, capture_output=True).returncode == 0
    cameras["gate"].online = False
    eventually(lambda: subprocess.run(check, capture_output=True).returncode == 22)

    listed = set(re.findall(r"`(irwatch_\w+)`", (DOCS / "integrations.md").read_text("utf-8")))
    assert set(re.findall(r"# TYPE (\w+)", viewer.get("/metrics").body.decode())) == listed


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
def test_the_unit_is_valid_and_its_command_stores_where_the_manual_says(
    run_viewer, program, eventually, tmp_path, monkeypatch
):
    (unit,) = blocks("integrations.md", "ini")
    unit = unit.replace("/opt/irwatch/bin/irwatch", sys.executable).replace("/etc/irwatch", str(tmp_path))
    (tmp_path / "irwatch.service").write_text(unit)
    verdict = subprocess.run(
        [program("systemd-analyze"), "verify", tmp_path / "irwatch.service"], capture_output=True
    )
    assert verdict.returncode == 0 and b"irwatch.service" not in verdict.stderr

    monkeypatch.setenv(re.search(r"(\w+)=/var/lib ", unit)[1], str(tmp_path / "lib"))
    source = free_endpoint().replace("tcp", "imagezmq")
    site = f'publish = "{free_endpoint()}"\nviewer.port = 0\ncameras.gate.source = "{source}"\n'
    (tmp_path / "site.toml").write_text(site)
    _, viewer = run_viewer(*shlex.split(re.search("ExecStart=(.*)", unit)[1])[1:])
    eventually(lambda: "gate" in viewer.states())
    assert (tmp_path / "lib" / "irwatch" / "events").is_dir()
