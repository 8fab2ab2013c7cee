"""The web viewer, with its metrics and health check. It reads the same sockets as any user's program."""

from .server import serve_viewer

__all__ = ["serve_viewer"]
