#!/usr/bin/env python3
"""Time LAMMPS on the melt, on one core, at the best of a few skins.

The clock starts once the lattice has melted.
"""

import argparse

from lammps_runs import parse_arguments, positive, steps_per_second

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
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cells", type=positive, nargs="+", help="fcc cells along an edge: 10 is 4,000 particles"
    )
    arguments = parse_arguments(parser)

    for cells in arguments.cells:
        particles = 4 * cells**3
        steps = arguments.steps or max(200, 6_000_000 // particles)
        rates = {}
        for skin in arguments.skins:
            script = SCRIPT.format(cells=cells, skin=skin) + "run 200"
            rates[skin] = round(steps_per_second(arguments.program, script, steps), 1)
        print(f"lammps N={particles} steps/s={max(rates.values())} by skin {rates}", flush=True)


if __name__ == "__main__":
    main()
