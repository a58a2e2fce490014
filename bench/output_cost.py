#!/usr/bin/env python3
"""Time the melt with no output, and with a row every 100 steps and a frame every 1,000.

A run's time is from the writing of its run.toml to that of its summary, so it leaves out the set-up
and holds all of the output. The two kinds of run take turns, and the best of each is reported.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def seconds(arguments: argparse.Namespace, cells: int, log_every: int, frames_every: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "out")
        settings = {
            "system.cells": cells,
            "stage.0.steps": max(1000, arguments.particle_steps // (4000 * cells**3) * 1000),
            "output.folder": folder,
            "output.log_every": log_every,
            "output.frames_every": frames_every,
        }
        command = [arguments.warpstep, "run", ROOT / "examples/melt.toml", "--quiet"]
        command += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        subprocess.run([*command, "--device", arguments.device], check=True, capture_output=True)
        return (folder / "summary.json").stat().st_mtime - (folder / "run.toml").stat().st_mtime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cells", type=int, nargs="+", help="a melt has 4 CELLS^3 particles")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--particle-steps", type=int, default=6_400_000_000, help="in each run")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--warpstep", type=Path, default=ROOT / "build/bin/warpstep")
    arguments = parser.parse_args()
    for cells in arguments.cells:
        turns = [
            (seconds(arguments, cells, 0, 0), seconds(arguments, cells, 100, 1000))
            for _ in range(arguments.repeats)
        ]
        quiet, writing = map(min, zip(*turns, strict=True))
        print(f"N={4 * cells**3} quiet={quiet:.3f} s writing={writing:.3f} s", end=" ")
        print(f"cost={writing / quiet - 1:.1%}", flush=True)


if __name__ == "__main__":
    main()
