"""The soft-matter cases on which Warpstep is compared with other programs.

Each is a `Case`: arrays and numbers from which a driver sets up its program. All pairs are
Lennard-Jones, shifted to zero at the cutoff. A start must run `SETTLING_STEPS` before it is timed.
"""

import argparse
import gzip
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

NAMES = ("ka1000", "ka32000", "chains", "mixture")
SETTLING_STEPS = 1000
WCA_CUTOFF = 2 ** (1 / 6)
FENE = {"k": 30.0, "r0": 1.5, "epsilon": 1.0, "sigma": 1.0}


@dataclass
class Case:
    side: float  # of a cube about the origin
    positions: np.ndarray
    types: np.ndarray  # from 0
    masses: list[float]  # by type
    epsilon: list[list[float]]
    sigma: list[list[float]]
    cutoff_sigma: float
    dt: float = 0.005
    temperature: float = 1.0
    method: str = "nvt"  # with `tau`, or "langevin" with `gamma`
    tau: float = 0.2
    gamma: float = 0.1
    # Pairs of indices. They have the potential `FENE`, repulsion included, and no pair force.
    bonds: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))

    def velocities(self) -> np.ndarray:
        masses = np.array(self.masses)[self.types, None]
        drawn = np.random.default_rng(2).normal(size=self.positions.shape)
        drawn *= np.sqrt(self.temperature / masses)
        drawn -= (masses * drawn).sum(axis=0) / masses.sum()
        return drawn

    def lammps_data(self) -> str:
        """In the atom style `bond` if there are bonds, and otherwise `atomic`."""
        bonded = len(self.bonds) > 0
        lines = ["A start for a benchmark", "", f"{len(self.types)} atoms"]
        lines += [f"{len(self.masses)} atom types"]
        lines += [f"{len(self.bonds)} bonds", "1 bond types"] if bonded else []
        lines += [f"{-self.side / 2} {self.side / 2} {axis}lo {axis}hi" for axis in "xyz"]

        def section(title: str, rows: list[list[float]]) -> None:
            lines.extend(["", title, ""])
            lines.extend(" ".join(map(str, [n, *row])) for n, row in enumerate(rows, 1))

        section("Masses", [[mass] for mass in self.masses])
        molecule = [1] if bonded else []
        atoms = zip(self.types.tolist(), self.positions.tolist(), strict=True)
        section(
            f"Atoms # {'bond' if bonded else 'atomic'}",
            [[*molecule, kind + 1, *position] for kind, position in atoms],
        )
        section("Velocities", self.velocities().tolist())
        if bonded:
            section("Bonds", [[1, *ends] for ends in (self.bonds + 1).tolist()])
        return "\n".join(lines) + "\n"

    def run_file(self, start: str, steps: int) -> str:
        def table(title: str, **keys: object) -> str:
            return title + "".join(f"\n{k} = {json.dumps(value)}" for k, value in keys.items())

        bonded = len(self.bonds) > 0
        coupling = {"tau": self.tau} if self.method == "nvt" else {"gamma": self.gamma}
        tables = [
            table("[system]", file=start, seed=1, **({"exclude": ["1-2"]} if bonded else {})),
            table(
                "[[pair]]",
                potential="lj",
                epsilon=self.epsilon,
                sigma=self.sigma,
                cutoff_sigma=self.cutoff_sigma,
                shift="energy",
            ),
            *([table("[[bond]]", potential="fene_wca", **FENE)] if bonded else []),
            table(
                "[[stage]]",
                method=self.method,
                temperature=self.temperature,
                dt=self.dt,
                steps=steps,
                **coupling,
            ),
            table("[output]", log_every=0),
        ]
        return "\n\n".join(tables) + "\n"


def cubic_sites(cells: int, side: float) -> np.ndarray:
    return (np.indices((cells,) * 3).reshape(3, -1).T + 0.5) * side / cells - side / 2


def kob_andersen(particles: int) -> Case:
    """The 80:20 liquid at a density of 1.2, from a simple cubic lattice, which melts at once."""
    random = np.random.default_rng(1)
    side = (particles / 1.2) ** (1 / 3)
    sites = cubic_sites(math.ceil(particles ** (1 / 3)), side)
    return Case(
        side,
        sites[np.sort(random.choice(len(sites), particles, replace=False))],
        types=random.permutation(np.arange(particles) < particles // 5).astype(int),
        masses=[1.0, 1.0],
        epsilon=[[1.0, 1.5], [1.5, 0.5]],
        sigma=[[1.0, 0.8], [0.8, 0.88]],
        cutoff_sigma=2.5,
        temperature=0.8,
    )


def size_mixture() -> Case:
    """256 spheres of diameter 5 among 31,744 of diameter 1, which together fill 45% of the box."""
    side = 42.0
    large = cubic_sites(8, side)[np.indices((8,) * 3).sum(axis=0).ravel() % 2 == 0]
    sites = cubic_sites(39, side)
    for centre in large:
        apart = (sites - centre + side / 2) % side - side / 2
        sites = sites[(apart**2).sum(axis=1) > 3.0**2]
    small = sites[np.sort(np.random.default_rng(1).choice(len(sites), 31744, replace=False))]
    return Case(
        side,
        np.concatenate([small, large]),
        types=np.repeat([0, 1], [len(small), len(large)]),
        masses=[1.0, 125.0],
        epsilon=[[1.0, 1.0], [1.0, 1.0]],
        sigma=[[1.0, 3.0], [3.0, 5.0]],
        cutoff_sigma=WCA_CUTOFF,
    )


def kremer_grest(file: Path) -> Case:
    """The melt of LAMMPS's chain benchmark, with its time step and its drag."""
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt") as text:
        lines = [line.split() for line in text]

    def section(title: str, counted_as: str) -> np.ndarray:
        count = next(int(words[0]) for words in lines if words[1:] == [counted_as])
        first = lines.index([title]) + 2
        rows = np.array(lines[first : first + count], float)
        return rows[rows[:, 0].argsort()]

    side = next(float(w[1]) - float(w[0]) for w in lines if w[2:] == ["xlo", "xhi"])
    positions = section("Atoms", "atoms")[:, 3:6]
    return Case(
        side,
        (positions + side / 2) % side - side / 2,
        types=np.zeros(len(positions), int),
        masses=[1.0],
        epsilon=[[1.0]],
        sigma=[[1.0]],
        cutoff_sigma=WCA_CUTOFF,
        dt=0.012,
        method="langevin",
        bonds=section("Bonds", "bonds")[:, 2:].astype(int) - 1,
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cases", nargs="+", choices=NAMES)
    parser.add_argument(
        "--chains", type=Path, help="bench/data.chain from LAMMPS's sources, plain or gzipped"
    )
    parser.add_argument("--warpstep", default="build/bin/warpstep", help="the program to compare")


def make_case(name: str, chains: Path | None) -> Case:
    if name == "mixture":
        return size_mixture()
    if name != "chains":
        return kob_andersen(int(name.removeprefix("ka")))
    if chains is None or not chains.is_file():
        sys.exit("The case `chains` needs --chains, with bench/data.chain from LAMMPS's sources.")
    return kremer_grest(chains)


def time_warpstep(
    program: str, case: Case, steps: int, flags: list[str]
) -> tuple[dict[str, Any], float]:
    """The summary of a settled run with no earlier tuning, and the share of a core that it had."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "start.data").write_text(case.lammps_data())
        for run, start, count in (
            ("settle", "start.data", SETTLING_STEPS),
            ("timed", "settle.out/final.gsd", steps),
        ):
            (folder / f"{run}.toml").write_text(case.run_file(start, count))
            clock, spent = time.perf_counter(), sum(os.times()[2:4])
            done = subprocess.run(
                [program, "run", folder / f"{run}.toml", "--json", "--quiet", *flags],
                env={**os.environ, "WARPSTEP_CACHE": str(folder / f"{run}.cache")},
                capture_output=True,
                text=True,
                check=False,
            )
            share = (sum(os.times()[2:4]) - spent) / (time.perf_counter() - clock)
            if done.returncode != 0:
                sys.exit(f"{program} failed:\n{done.stderr[-600:]}")
    return json.loads(done.stdout), share
