#!/usr/bin/env python3
"""Time LAMMPS on the melt, on one core, at the best of a few skins.

LAMMPS uses its `opt` styles and checks its lists every step, so that, like Warpstep, it misses no
pair. The clock starts once the lattice has melted.
"""

import argparse
import re
import shutil
import subprocess
import sys

SCRIPT = """
units lj
lattice fcc 0.8442
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 dist gaussian
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neighbor {skin} bin
neigh_modify delay 0 every 1 check yes
timestep 0.005
fix 1 all nve
run 200
run {steps}
"""


def steps_per_second(program: str, cells: int, skin: float, steps: int) -> float:
    """LAMMPS's own timing of the script's last run."""
    done = subprocess.run(
        [program, "-suffix", "opt", "-log", "none", "-nocite"],
        input=SCRIPT.format(cells=cells, skin=skin, steps=steps),
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = re.findall(r"^Loop time of (\S+)", done.stdout, flags=re.MULTILINE)
    if done.returncode != 0 or not seconds:
        sys.exit(f"{program} failed:\n{(done.stdout + done.stderr)[-600:]}")
    return steps / float(seconds[-1])


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cells", type=positive, nargs="+", help="fcc cells along an edge: 10 is 4,000 particles"
    )
    parser.add_argument("--skins", type=float, nargs="+", default=[0.3, 0.45, 0.6, 0.8])
    parser.add_argument("--steps", type=positive, help="steps to time (default: a few seconds)")
    parser.add_argument("--program", default="lmp", help="the LAMMPS executable (default: lmp)")
    arguments = parser.parse_args()
    if shutil.which(arguments.program) is None:
        parser.error(f"{arguments.program} was not found; install LAMMPS or give --program")

    for cells in arguments.cells:
        particles = 4 * cells**3
        steps = arguments.steps or max(200, 6_000_000 // particles)
        rates = {
            skin: round(steps_per_second(arguments.program, cells, skin, steps), 1)
            for skin in arguments.skins
        }
        print(f"lammps N={particles} steps/s={max(rates.values())} by skin {rates}", flush=True)


if __name__ == "__main__":
    main()
