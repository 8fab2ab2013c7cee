from .opening import open_source as open_source
from .options import SourceOptions as SourceOptions
from .options import is_path as is_path
from .recording import Recorder as Recorder
from .source import Health as Health
from .source import Source as Source
