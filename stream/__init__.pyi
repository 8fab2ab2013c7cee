from .frame import Frame as Frame
from .messages import DetectedObject as DetectedObject
from .messages import Detections as Detections
from .pipeline import Pipeline as Pipeline
from .settings import Settings as Settings
from .sources import open_source as open_source
from .subscriber import Subscriber as Subscriber
