"""From a command line and a site file to open cameras."""

import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from ...errors import InputError
from ...recognizer import Model
from ...stream.config import CameraConfig, Site
from ...stream.messages import CATEGORIES
from ...stream.names import name_from
from ...stream.pipeline import Pipeline
from ...stream.service import Camera
from ...stream.sources import SourceOptions, is_path
from .session import announce_compiling
from .source_options import open_source_or_scenario


def choose_cameras(
    site: Site, source: str | None, name: str | None, options: dict[str, Any], model: Path | None
) -> dict[str, CameraConfig]:
    """The site's cameras with the command line's overrides. A `source` stands in for one camera's own."""
    cameras = site.cameras
    if name and cameras:
        if name not in cameras:
            raise InputError(f"the site file has no camera {name!r}: choose from {', '.join(cameras)}")
        cameras = {name: cameras[name]}
    if source is not None:
        if len(cameras) > 1:
            raise InputError(f"say with --name whose rules apply to the source: {', '.join(cameras)}")
        cameras = {
            own_name: replace(
                camera, source=source, options=SourceOptions(calibration=camera.options.calibration)
            )
            for own_name, camera in cameras.items()
        } or {name or _name_for(source): CameraConfig(source=source)}
    if not cameras:
        raise InputError(
            "there is nothing to watch: name a source, or give --config a file with [cameras.NAME]"
        )
    return {
        own_name: replace(
            camera,
            options=SourceOptions(**asdict(camera.options) | options),
            model=model or camera.model or site.model,
        )
        for own_name, camera in cameras.items()
    }


def open_cameras(
    site: Site, stack: ExitStack, *, stills: bool, overlay: Path | None, record: Path | None
) -> list[Camera]:
    """The site's cameras, whose sources close with the stack."""
    load = cache(lambda path: Model.load(path) if path else Model.default())
    for name, config in site.cameras.items():
        _check_filters(name, config, load(config.model))
        if not is_path(config.source):  # A camera sends from the moment that it is opened.
            with announce_compiling():
                Pipeline(model=load(config.model)).warm_up()

    def own(path: Path | None, name: str) -> Path | None:
        return path.with_name(f"{path.stem}-{name}{path.suffix}") if path and len(site.cameras) > 1 else path

    cameras = []
    for name, config in site.cameras.items():
        source = stack.enter_context(
            open_source_or_scenario(config.source, site.security, **asdict(config.options))
        )
        cameras.append(
            Camera(
                name,
                source,
                config.rules,
                load(config.model),
                stills=stills or source.frame_count == 1,
                overlay=own(overlay, name),
                record=own(record, name),
            )
        )
    return cameras


def _name_for(source: str) -> str:
    if not is_path(source):
        return "camera"
    path = Path(source).absolute()
    return name_from(path.parent.name if re.search(r"[*?]", path.name) else path.stem)


def _check_filters(camera: str, config: CameraConfig, model: Model) -> None:
    """A misspelt name would match nothing, and silence the alarm."""
    known = {"categories": {*CATEGORIES, *model.categories}, "labels": set(model.labels)}
    for place, rule in [
        (camera, config),
        *((f"{camera}, rule {name}", rule) for name, rule in config.named()),
    ]:
        for field, names in known.items():
            if unknown := set(getattr(rule, field) or ()) - names:
                raise InputError(
                    f"camera {place}: {min(unknown)!r} is none of the model's {field}: "
                    f"choose from {', '.join(sorted(names))}"
                )
