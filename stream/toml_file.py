"""Strict reading of the TOML files that users write."""

import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import InputError
from .toml_lines import place

MAX_BYTES = 4_000_000

T = TypeVar("T")


def read_toml(path: Path, kind: type[T]) -> T:
    """The file as a `kind`. Unknown keys are refused, and `Path` fields are relative to the file."""
    return convert_table(read_table(path), kind, path)


def read_table(path: Path) -> dict[str, Any]:
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB: is it the right file?")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        hint = "; put Windows paths in 'single quotes'" if re.search(r"\\|hex value", str(error)) else ""
        if "\N{NO-BREAK SPACE}".encode() in content:
            hint += "; it holds no-break spaces, as text copied from a web page can: retype them"
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None


def convert_table(table: dict[str, Any], kind: type[T], path: Path, hidden: str = "") -> T:
    """`hidden` is a level that the caller added to the table, and that errors must not mention."""

    def resolve(_: type, value: object) -> Path:
        if not isinstance(value, str):
            raise TypeError("Expected a path in quotes")
        return path.parent / Path(value).expanduser()

    def convert() -> T:
        return msgspec.convert(table, kind, dec_hook=resolve)

    try:
        return convert()
    except msgspec.ValidationError as error:
        cause, _, where = str(error).replace("`key` in ", "").partition(" - at `$")
        key = _name_place(table, where.rstrip("`"), convert).replace(hidden, "")
        if unknown := re.fullmatch("Object contains unknown field `(.*)`", cause):
            key, cause = f"{key}.{unknown[1]}".lstrip("."), f"unknown key `{unknown[1]}`"
        cause = cause.replace("Object missing required field", "missing key")
        raise InputError(f"{place(path, key) if key else path}: {cause}") from None


def _name_place(node: Any, where: str, convert: Callable[[], object]) -> str:
    """msgspec writes `[...]` for a key of the user's choosing. Find it by trying each entry alone."""
    named = ""
    for field, index in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)\]", where):
        if index == "...":
            for field, entry in list(node.items()):
                node.clear()
                node[field] = entry
                try:
                    convert()
                except msgspec.ValidationError as error:
                    if str(error).endswith(f"{where}`"):
                        break
        named += f".{field}" if field else f"[{index}]"
        node = node[field or int(index)]
    return named.lstrip(".")
