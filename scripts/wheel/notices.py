#!/usr/bin/env python3
"""Usage: notices.py TOOLS FOLDER

Copies into FOLDER the licences of what a wheel holds from the conda environment TOOLS, and of
nanobind from this interpreter.
"""

import json
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

BUNDLED = [
    "cli11",
    "cuda-cudart-static",
    "fmt",
    "libgomp",
    "libhwy",
    "libstdcxx",
    "muparser",
    "nlohmann_json",
    "tomlplusplus",
]


def copy_notices(tools: Path, folder: Path) -> None:
    records = [json.loads(path.read_bytes()) for path in tools.glob("conda-meta/*.json")]
    unpacked = {record["name"]: Path(record["extracted_package_dir"]) for record in records}
    shutil.rmtree(folder, ignore_errors=True)
    for name in BUNDLED:
        places = [unpacked[name] / part / "licenses" for part in ("info", "share")]
        shutil.copytree(next(filter(Path.is_dir, places), places[0]), folder / name)
    (folder / "nanobind").mkdir()
    (folder / "nanobind/LICENSE").write_text(
        distribution("nanobind").read_text("licenses/LICENSE")
        or sys.exit("nanobind has no licence"),
        encoding="utf-8",
    )


if __name__ == "__main__":
    copy_notices(Path(sys.argv[1]), Path(sys.argv[2]))
