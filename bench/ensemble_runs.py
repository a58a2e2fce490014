"""What the ensemble drivers share: running Warpstep, and reading its tables."""

import argparse
import csv
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    device: str
    seconds: float  # Of stepping, tuning included.
    wall_seconds: float  # Of the whole process: reading, starting the device and writing too.
    folder: Path  # The next run replaces what it holds.

    def table(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


@dataclass(frozen=True)
class Warpstep:
    program: str
    scratch: Path

    def call(self, *words: str) -> str:
        done = subprocess.run([self.program, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{self.program} failed:\n{done.stderr[-600:]}")
        return done.stdout

    def run(self, run_file: str, device: str = "cpu", threads: int = 1) -> Result:
        path = self.scratch / "case.toml"
        path.write_text(run_file, encoding="utf-8")
        options = ["--json", "--quiet", "--overwrite", "--device", device, f"--threads={threads}"]
        started = time.perf_counter()
        summary = json.loads(self.call("run", str(path), *options))
        wall_seconds = time.perf_counter() - started
        return Result(summary["device"], summary["seconds"], wall_seconds, path.with_suffix(".out"))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)
