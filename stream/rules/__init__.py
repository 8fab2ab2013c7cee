"""Detections in, events out. Needs no socket, store or clock: time comes from the frames."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
