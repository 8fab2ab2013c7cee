"""From a source's frames to published messages.

Names load on first use, so that a subscriber imports neither Numba nor OpenCV. They are listed in
`__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
