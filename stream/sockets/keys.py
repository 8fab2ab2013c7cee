"""CURVE key files.

A key folder holds the service's own `server.key`, and `allowed/NAME.public` for each client that may
connect. A client's `NAME.key` holds all that it needs: its own pair and the server's public key.
"""

import os
from pathlib import Path

import msgspec
import zmq

from ...errors import InputError
from ..names import check_name

VERSION = 1


class Key(msgspec.Struct, frozen=True):
    """Keys in ZeroMQ's Z85 text form."""

    public: str
    secret: str
    server: str
    version: int = VERSION

    def __repr__(self) -> str:
        return f"Key(public={self.public!r})"

    @classmethod
    def load(cls, path: Path) -> "Key":
        try:
            key = msgspec.json.decode(path.read_bytes(), type=cls)
            if len(key.server) != 40 or zmq.curve_public(key.secret.encode()).decode() != key.public:
                raise ValueError
        except (ValueError, zmq.ZMQError):
            raise InputError(f"{path} is not a key file: make one with `irwatch keys`") from None
        if key.version > VERSION:
            raise InputError(f"{path} was made by a newer irwatch: upgrade this one")
        return key


def server_key_file(folder: Path) -> Path:
    return folder / "server.key"


def allowed_keys(folder: Path) -> dict[str, str]:
    """Each allowed client's name and public key."""
    files = sorted((folder / "allowed").glob("*.public"))
    return {file.stem: file.read_text("utf-8-sig", errors="replace").strip() for file in files}


def create_server_key(folder: Path) -> Key:
    """The folder's server key, made if there is none."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "allowed").mkdir(mode=0o700, exist_ok=True)
    if not server_key_file(folder).exists():
        _write_new_key(server_key_file(folder), server=None)
    return Key.load(server_key_file(folder))


def allow_client(folder: Path, name: str) -> Path:
    """Make a key for a new client, allow it, and return the file to hand over."""
    check_name(name, "client")
    server = create_server_key(folder)
    path = folder / f"{name}.key"
    if path.exists() or name in allowed_keys(folder):
        raise InputError(
            f"{folder} already has a key named {name!r}: choose another name, or revoke it first"
        )
    key = _write_new_key(path, server=server.public)
    (folder / "allowed" / f"{name}.public").write_text(key.public + "\n", "ascii")
    return path


def revoke_client(folder: Path, name: str) -> None:
    if name not in allowed_keys(folder):
        raise InputError(f"{folder} allows no client named {name!r}: `irwatch keys {folder}` lists them")
    (folder / "allowed" / f"{name}.public").unlink()
    if (path := folder / f"{name}.key") != server_key_file(folder):
        path.unlink(missing_ok=True)


def _write_new_key(path: Path, server: str | None) -> Key:
    public, secret = (part.decode() for part in zmq.curve_keypair())
    key = Key(public, secret, server or public)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(msgspec.json.format(msgspec.json.encode(key)) + b"\n")
    return key
