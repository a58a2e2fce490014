#!/usr/bin/env python3
"""Time Warpstep and HOOMD-blue 4 or later on the soft-matter cases.

Warpstep has its default plan, once with the built-in Lennard-Jones potential and once with that
typed in as a formula. HOOMD-blue has the best of a few buffers and kinds of list, after its own
tuning. The energies at the end of each run agree to within thermal noise.
"""

import argparse
import itertools
import time
from dataclasses import dataclass

import hoomd
import soft_cases
from soft_cases import FENE, SETTLING_STEPS, Case

TUNING_SECONDS = 5
TIMING_SECONDS = 0.25


class TypedIn(Case):
    def run_file(self, start: str, steps: int) -> str:
        formula = 'potential = "formula"\nformula = "4*epsilon*((sigma/r)^12 - (sigma/r)^6)"'
        return super().run_file(start, steps).replace('potential = "lj"', formula)


@dataclass(order=True)
class Timing:
    steps_per_second: float
    buffer: float
    energy: float  # for each particle
    tuned: bool


def snapshot_of(case: Case) -> hoomd.Snapshot:
    snapshot = hoomd.Snapshot()
    snapshot.configuration.box = [case.side] * 3 + [0] * 3
    particles, bonds = snapshot.particles, snapshot.bonds
    particles.N = len(case.types)
    particles.types = [str(number) for number in range(len(case.masses))]
    particles.typeid[:] = case.types
    particles.mass[:] = [case.masses[kind] for kind in case.types]
    particles.position[:] = case.positions
    particles.velocity[:] = case.velocities()
    if len(case.bonds) > 0:
        bonds.N = len(case.bonds)
        bonds.types = ["bond"]
        bonds.group[:] = case.bonds
    return snapshot


def integrator_of(case: Case, neighbors: hoomd.md.nlist.NeighborList) -> hoomd.md.Integrator:
    pairs = hoomd.md.pair.LJ(neighbors, mode="shift")
    for a, b in itertools.combinations_with_replacement(range(len(case.masses)), 2):
        pairs.params[str(a), str(b)] = {"epsilon": case.epsilon[a][b], "sigma": case.sigma[a][b]}
        pairs.r_cut[str(a), str(b)] = case.cutoff_sigma * case.sigma[a][b]
    forces = [pairs]
    if len(case.bonds) > 0:
        forces.append(hoomd.md.bond.FENEWCA())
        forces[-1].params["bond"] = {**FENE, "delta": 0}

    methods, everyone = hoomd.md.methods, hoomd.filter.All()
    if case.method == "nvt":
        method = methods.ConstantVolume(
            everyone, methods.thermostats.MTTK(case.temperature, case.tau)
        )
    else:
        method = methods.Langevin(everyone, case.temperature, default_gamma=case.gamma)
    return hoomd.md.Integrator(case.dt, methods=[method], forces=forces)


def lists_for(case: Case) -> dict[str, hoomd.md.nlist.NeighborList]:
    """Each excludes bonded pairs. The last two are meant for unequal cutoffs."""
    nlist = hoomd.md.nlist
    lists = {"Cell": nlist.Cell(buffer=0.4)}
    smallest = case.sigma[0][0]
    if case.sigma[-1][-1] > 2 * smallest:
        lists["Stencil"] = nlist.Stencil(cell_width=case.cutoff_sigma * smallest + 0.8, buffer=0.4)
        lists["Tree"] = nlist.Tree(buffer=0.4)
    return lists


def time_hoomd(
    device: hoomd.device.Device,
    case: Case,
    neighbors: hoomd.md.nlist.NeighborList,
    buffers: list[float],
) -> Timing:
    simulation = hoomd.Simulation(device, seed=1)
    simulation.create_state_from_snapshot(snapshot_of(case))
    simulation.operations.integrator = integrator = integrator_of(case, neighbors)
    simulation.run(SETTLING_STEPS)

    def tuned() -> bool:
        parts = [neighbors, *integrator.forces, *integrator.methods]
        return all(part.is_tuning_complete for part in parts)

    deadline = time.perf_counter() + TUNING_SECONDS
    while not tuned() and time.perf_counter() < deadline:
        simulation.run(500)

    timings = []
    for buffer in buffers:
        neighbors.buffer, neighbors.rebuild_check_delay = buffer, 1
        simulation.run(300)
        # This spares it most of its checks, at the risk of a rare missed pair.
        neighbors.rebuild_check_delay = max(1, neighbors.shortest_rebuild - 1)
        simulation.run(max(100, round(simulation.tps * TIMING_SECONDS)))
        rate = simulation.tps
        energy = sum(force.energy for force in integrator.forces) / len(case.types)
        timings.append(Timing(rate, buffer, energy, tuned()))
    return max(timings)


def compare(name: str, case: Case, arguments: argparse.Namespace) -> None:
    def report(program: str, rate: float, energy: float, remark: str) -> None:
        print(f"{name:8} {program:17} {rate:7.0f} steps/s  U/N {energy:7.3f}  {remark}", flush=True)

    rates = []
    for program, model in (("warpstep", case), ("warpstep, typed", TypedIn(**vars(case)))):
        summary, _ = soft_cases.time_warpstep(
            arguments.warpstep, model, arguments.steps, ["--device", arguments.device]
        )
        rates.append(summary["steps_per_second"])
        energy = summary["potential_energy"] / len(case.types)
        report(program, rates[-1], energy, " ".join(f"{k}={v}" for k, v in summary["plan"].items()))

    device = hoomd.device.GPU() if arguments.device == "gpu" else hoomd.device.CPU()
    device.notice_level = 1
    best = 0.0
    for kind, neighbors in lists_for(case).items():
        timing = time_hoomd(device, case, neighbors, arguments.buffers)
        best = max(best, timing.steps_per_second)
        remark = f"buffer={timing.buffer}{'' if timing.tuned else ', still tuning'}"
        report(f"hoomd, {kind}", timing.steps_per_second, timing.energy, remark)
    print(
        f"{name:8} warpstep is {rates[0] / best:.2f} times as fast;",
        f"a typed-in potential costs {rates[0] / rates[1]:.2f} times the built-in one",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    soft_cases.add_arguments(parser)
    parser.add_argument("--device", choices=("gpu", "cpu"), default="gpu")
    parser.add_argument("--steps", type=int, default=50_000, help="of Warpstep's, to time")
    parser.add_argument("--buffers", type=float, nargs="+", default=[0.4, 0.6, 0.8, 1.1, 1.5])
    arguments = parser.parse_args()
    cases = {name: soft_cases.make_case(name, arguments.chains) for name in arguments.cases}
    for name, case in cases.items():
        compare(name, case, arguments)


if __name__ == "__main__":
    main()
