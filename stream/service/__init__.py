"""Runs cameras through the pipeline and the rules, to the sockets, the store and the files."""

from .camera import Camera
from .lifecycle import Service

__all__ = ["Camera", "Service"]
