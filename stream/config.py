"""The site file: cameras with their rules, and where the results go."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from msgspec import Meta, Struct, field, structs

from ..errors import InputError
from .names import check_name
from .rules.definitions import CameraRules
from .sockets.endpoints import DEFAULT_ENDPOINT, Endpoint
from .sockets.security import Security
from .sources.options import SourceOptions, is_path
from .toml_file import convert_table, read_table

MAX_CAMERAS = 64

Port = Annotated[int, Meta(ge=0, le=65535)]


def user_data_folder() -> Path:
    return platformdirs.user_data_path("irwatch", appauthor=False)


class _Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in structs.asdict(self).items() if name != "password")
        return f"{type(self).__name__}({', '.join(shown)})"


class StoreConfig(_Section, frozen=True, kw_only=True):
    folder: Path = field(default_factory=lambda: user_data_folder() / "events")
    keep_days: Annotated[float, Meta(gt=0)] = 30
    max_gigabytes: Annotated[float, Meta(gt=0)] = 10
    """Fits beside the system on a small board's memory card."""


class ViewerConfig(_Section, frozen=True, kw_only=True):
    host: str = "127.0.0.1"
    port: Port = 8560
    password: str | None = None
    host_names: list[str] = []
    corrections: Path | None = None
    certificate: Path | None = None
    private_key: Path | None = None


class MqttConfig(_Section, frozen=True, kw_only=True):
    host: str
    port: Port | None = None
    username: str | None = None
    password: str | None = None
    tls: bool = False
    ca_file: Path | None = None
    prefix: str = "irwatch"
    home_assistant: bool = True


class CameraConfig(CameraRules, frozen=True, kw_only=True):
    source: str
    options: SourceOptions = field(default_factory=SourceOptions)
    """In the file, these keys stand directly in the camera's table."""
    model: Path | None = None

    def __repr__(self) -> str:
        return f"CameraConfig({self.rules!r})"  # The source's address may hold a password.

    @property
    def rules(self) -> CameraRules:
        return CameraRules(**{name: getattr(self, name) for name in CameraRules.__struct_fields__})


class Site(_Section, frozen=True, kw_only=True):
    cameras: dict[str, CameraConfig] = {}
    publish: str | Literal[False] = DEFAULT_ENDPOINT
    model: Path | None = None
    store: StoreConfig | Literal[False] | None = None
    """When unset, live cameras use the default store, and recordings none."""
    security: Security = Security()
    viewer: ViewerConfig | None = None
    mqtt: MqttConfig | None = None

    def __post_init__(self) -> None:
        if self.publish is not False:
            Endpoint.parse(self.publish)
        if len(self.cameras) > MAX_CAMERAS:
            raise InputError(f"one process takes {MAX_CAMERAS} cameras at most: split them over several")
        for name in self.cameras:
            check_name(name, "camera")


def load_config(path: Path, secrets: bool = True) -> Site:
    """Read a site file. Paths in it are relative to it, and `${NAME}` is an environment variable.

    Without `secrets`, a variable that is not set stays as written, for callers that open no camera.
    """
    table = _expand(read_table(path), path, secrets)
    cameras = table.get("cameras")
    for name, camera in cameras.items() if isinstance(cameras, dict) else ():
        if isinstance(camera, dict):
            if "options" in camera:
                raise InputError(f"{path}: cameras.{name}: unknown key `options`")
            camera["options"] = {
                key: camera.pop(key) for key in SourceOptions.__struct_fields__ if key in camera
            }
            if isinstance(source := camera.get("source"), str) and is_path(source):
                camera["source"] = str(path.parent / Path(source).expanduser())
    return convert_table(table, Site, path, hidden=".options")


def _expand(value: Any, path: Path, secrets: bool, depth: int = 0) -> Any:
    def look_up(found: re.Match[str]) -> str:
        if secrets and found[1] not in os.environ:
            raise InputError(f"{path} uses ${{{found[1]}}}, which is not set: set that environment variable")
        return os.environ.get(found[1], found[0])

    if isinstance(value, dict) and depth < 8:  # Anything deeper is no setting, and is refused later.
        return {key: _expand(entry, path, secrets, depth + 1) for key, entry in value.items()}
    return re.sub(r"\$\{(\w+)\}", look_up, value) if isinstance(value, str) else value
