"""Runs LAMMPS for the benchmarks.

It uses its `opt` styles and checks its lists every step, so that, like Warpstep, it misses no pair.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence


def time_loop(command: Sequence[str], script: str, steps: int) -> tuple[float, float]:
    """Runs a script and then `steps` more steps. Returns their wall time and processor time."""
    done = subprocess.run(
        [*command, "-suffix", "opt", "-log", "none", "-nocite"],
        input=f"{script}\nrun {steps}\n",
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = re.findall(r"^Loop time of (\S+)", done.stdout, flags=re.MULTILINE)
    percent = re.findall(r"^(\S+)% CPU use", done.stdout, flags=re.MULTILINE)
    if done.returncode != 0 or not seconds:
        sys.exit(f"{command[-1]} failed:\n{(done.stdout + done.stderr)[-600:]}")
    return float(seconds[-1]), float(seconds[-1]) * float(percent[-1]) / 100


def steps_per_second(program: str, script: str, steps: int) -> float:
    """On one core, by processor time."""
    return steps / time_loop([program], script, steps)[1]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def parse_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """With the options that every driver has."""
    parser.add_argument("--skins", type=float, nargs="+", default=[0.3, 0.45, 0.6, 0.8])
    parser.add_argument("--steps", type=positive, help="steps to time (default: a few seconds)")
    parser.add_argument("--program", default="lmp", help="the LAMMPS executable (default: lmp)")
    arguments = parser.parse_args()
    if shutil.which(arguments.program) is None:
        parser.error(f"{arguments.program} was not found; install LAMMPS or give --program")
    return arguments
