"""Fails unless a wheel holds exactly the product's files: setuptools leaves out unlisted ones in silence."""

import sys
import zipfile
from pathlib import Path

FOLDERS = ("recognizer", "recordings", "segmentation", "stream", "tools")

files = [
    *Path().glob("*.py"),
    Path("py.typed"),
    *(path for name in FOLDERS for path in Path(name).rglob("*")),
]
wanted = {
    f"irwatch/{path.as_posix()}" for path in files if path.is_file() and "__pycache__" not in path.parts
}
with zipfile.ZipFile(sys.argv[1]) as wheel:
    held = {name for name in wheel.namelist() if ".dist-info/" not in name}
faults = [f"the wheel lacks {name}" for name in sorted(wanted - held)]
faults += [f"the wheel has a stray {name}" for name in sorted(held - wanted)]
sys.exit("\n".join(faults) or None)
