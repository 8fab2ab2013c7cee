from .definitions import CameraRules as CameraRules
from .definitions import Line as Line
from .definitions import Parking as Parking
from .definitions import Zone as Zone
from .judge import Rules as Rules
