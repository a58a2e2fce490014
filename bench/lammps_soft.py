#!/usr/bin/env python3
"""Time Warpstep and LAMMPS on the soft-matter cases, on one core, by processor time.

Warpstep has its default plan, and LAMMPS the best of a few skins.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import soft_cases
from lammps_runs import parse_arguments, steps_per_second
from soft_cases import FENE, SETTLING_STEPS, Case


def script(case: Case, start: str, skin: float) -> str:
    """`start` is the command that reads the particles."""
    bonded = len(case.bonds) > 0
    lines = ["units lj", f"atom_style {'bond' if bonded else 'atomic'}"]
    lines += ["special_bonds fene"] if bonded else []
    lines += [start, "pair_style lj/cut 1.0", "pair_modify shift yes"]
    for a, b in itertools.combinations_with_replacement(range(len(case.masses)), 2):
        epsilon, sigma = case.epsilon[a][b], case.sigma[a][b]
        lines += [f"pair_coeff {a + 1} {b + 1} {epsilon} {sigma} {case.cutoff_sigma * sigma}"]
    if bonded:
        lines += ["bond_style fene", f"bond_coeff 1 {' '.join(map(str, FENE.values()))}"]
    if case.sigma[-1][-1] > 2 * case.sigma[0][0]:
        lines += [f"neighbor {skin} multi", "comm_modify mode multi reduce/multi"]
    else:
        lines += [f"neighbor {skin} bin"]
    lines += ["neigh_modify delay 0 every 1 check yes", f"timestep {case.dt}"]
    target = f"{case.temperature} {case.temperature}"
    if case.method == "nvt":
        lines += [f"fix 1 all nvt temp {target} {case.tau} tchain 1"]
    else:
        lines += ["fix 1 all nve", f"fix 2 all langevin {target} {1 / case.gamma} 1"]
    return "\n".join(lines)


def lammps_rates(program: str, case: Case, skins: list[float], steps: int) -> dict[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        start, settled = Path(folder, "start.data"), Path(folder, "settled")
        start.write_text(case.lammps_data())
        settling = script(case, f'read_data "{start}"', 0.4)
        steps_per_second(
            program, f'{settling}\nrestart {SETTLING_STEPS} "{settled}"', SETTLING_STEPS
        )
        read = f'read_restart "{settled}.{SETTLING_STEPS}"'
        return {
            skin: round(steps_per_second(program, script(case, read, skin), steps), 1)
            for skin in skins
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    soft_cases.add_arguments(parser)
    arguments = parse_arguments(parser)
    cases = {name: soft_cases.make_case(name, arguments.chains) for name in arguments.cases}

    for name, case in cases.items():
        steps = arguments.steps or 10_000_000 // len(case.types)
        summary, share = soft_cases.time_warpstep(
            arguments.warpstep, case, 4 * steps, ["--device", "cpu", "--threads", "1"]
        )
        ours = summary["steps_per_second"] / min(share, 1)
        rates = lammps_rates(arguments.program, case, arguments.skins, steps)
        best = max(rates.values())
        print(
            f"{name} steps/s: warpstep {ours:.1f} with {summary['plan']},",
            f"lammps {best} by skin {rates}, ratio {ours / best:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
