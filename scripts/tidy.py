#!/usr/bin/env python3
"""Runs clang-tidy on every host file of a configured build.

Most of its time goes into the standard, fmt and GoogleTest headers, so the files of one target are
checked together, in batches that include those headers once. A batch that fails is split, so names
that clash between files cost only time, and each finding comes from its file checked alone.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[1] / ".clang-tidy"
LARGEST_BATCH = 16
# Macros' names and unused aliases are checked in a main file only. Highway's files, which include
# themselves, all define a macro.
NEEDS_TO_BE_ALONE = re.compile(r"^\s*(#\s*define|namespace \w+ =)", re.MULTILINE)
FILE_OF_ERROR = re.compile(r"^(.+?):\d+:\d+: (?:fatal )?error:", re.MULTILINE)


@dataclass(frozen=True)
class Batch:
    flags: tuple[str, ...]
    files: list[Path]


def batches(build: Path, pattern: str) -> list[Batch]:
    """The matching C++ files of the build, largest batch first."""
    groups: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file = Path(entry["file"])
        if file.suffix != ".cpp" or not re.search(pattern, str(file)):
            continue
        words = shlex.split(entry["command"])
        output = words.index("-o")
        target = words[output + 1].partition(".dir/")[0]
        alone = NEEDS_TO_BE_ALONE.search(file.read_text(encoding="utf-8"))
        groups[str(file) if alone else target, tuple(words[:output])].append(file)

    found = []
    for (_, flags), files in groups.items():
        count = -(-len(files) // LARGEST_BATCH)
        found += [Batch(flags, files[first::count]) for first in range(count)]
    return sorted(found, key=lambda batch: -len(batch.files))


def run_clang_tidy(batch: Batch) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        main = batch.files[0]
        if len(batch.files) > 1:
            main = Path(folder, "batch.cpp")
            main.write_text("".join(f'#include "{f}"\n' for f in batch.files), encoding="utf-8")
        # The compiler's warnings are the build's business.
        command = [*batch.flags, "-w", "-c", str(main)]
        database = [{"directory": folder, "file": str(main), "arguments": command}]
        Path(folder, "compile_commands.json").write_text(json.dumps(database), encoding="utf-8")
        return subprocess.run(
            ["clang-tidy", "--quiet", f"--config-file={CONFIG}", "-p", folder, main],
            capture_output=True,
            text=True,
        )


def passes(batch: Batch) -> bool:
    """Checks a batch, and prints its findings."""
    result = run_clang_tidy(batch)
    if result.returncode == 0:
        return True
    if len(batch.files) == 1:
        print(f"{batch.files[0]}:\n{result.stdout}{result.stderr}", flush=True)
        return False
    named = set(FILE_OF_ERROR.findall(result.stdout))
    suspects = [file for file in batch.files if str(file) in named]
    if len(suspects) in (0, len(batch.files)):
        suspects = batch.files[::2]
    others = [file for file in batch.files if file not in suspects]
    outcomes = [passes(Batch(batch.flags, files)) for files in (suspects, others)]
    return all(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("pattern", nargs="?", default="", help="only paths that match this")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_intermixed_args()

    work = batches(arguments.build, arguments.pattern)
    if not work:
        parser.error("the build has no such file")
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(passes, work))
    print(f"{sum(len(batch.files) for batch in work)} files in {len(work)} batches")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
