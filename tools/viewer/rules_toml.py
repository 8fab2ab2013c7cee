"""Writes a camera's zones and lines as they stand in a site file."""

import re
from typing import Any

import msgspec

from ...stream.rules.definitions import CameraRules


def rules_toml(camera: str, rules: CameraRules) -> str:
    """TOML to go below the camera's own keys. Settings at their defaults are left out."""
    table = f"cameras.{_key(camera)}"
    blocks = [f"# In [{table}]:\nignore = {_value(rules.ignore)}\n"] if rules.ignore else []
    for kind in ("zones", "lines", "parking"):
        for name, rule in getattr(rules, kind).items():
            fields = msgspec.structs.fields(rule)
            changed = {f.name: value for f in fields if (value := getattr(rule, f.name)) != f.default}
            shape_first = sorted(changed, key=lambda key: key not in ("polygon", "points"))
            lines = "".join(f"{key} = {_value(changed[key])}\n" for key in shape_first)
            blocks.append(f"[{table}.{kind}.{_key(name)}]\n{lines}")
    return "\n".join(blocks)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return msgspec.json.encode(value).decode()  # TOML reads JSON's strings and numbers.
