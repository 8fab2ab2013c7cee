"""What the service is told about one camera."""

from dataclasses import dataclass, field
from pathlib import Path

from ...recognizer import Model
from ..names import check_name
from ..rules import CameraRules
from ..settings import Settings
from ..sources import Source


@dataclass(frozen=True)
class Camera:
    name: str
    source: Source
    rules: CameraRules = field(default_factory=CameraRules)
    model: Model | None = None
    settings: Settings = field(default_factory=Settings)
    stills: bool = False
    """The frames are unrelated pictures, each to be searched whole."""
    overlay: Path | None = None
    """An MP4 to write, with the detections drawn in."""
    record: Path | None = None
    """A lossless recording to write, of the frames that the pipeline takes."""

    def __post_init__(self) -> None:
        check_name(self.name, "camera")
