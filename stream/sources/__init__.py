"""Files, cameras and network streams, all as frames.

Names load on first use, so that reading a config imports no decoder. They are listed in `__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
