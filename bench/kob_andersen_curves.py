#!/usr/bin/env python3
"""Run the Kob-Andersen mixture at T = 0.45, and compare its curves with those of RUMD.

The reference is that of Phys. Rev. Lett. 129, 245501 (2022): 10,000 particles at density 1.2. The
run starts from its last configuration and stores frames in logarithmic blocks, by default 16 that
each reach a time of 1,049.

A curve's noise is its scatter from block to block, and that of the log's quantities is the error
that `analyze log` gives. The reference is taken to be as noisy as 16 blocks. The exit status is 1
if any point is over 4 times the noise of the difference away from the reference.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
PARTICLES = 10_000
REFERENCE_BLOCKS = 16
LIMIT = 4.0

RUN = """
[system]
file = {start}
types = ["0", "1"]

[[pair]]
potential = "lj"
epsilon = [[1.0, 1.5], [1.5, 0.5]]
sigma = [[1.0, 0.8], [0.8, 0.88]]
cutoff_sigma = 2.5
shift = "energy"

[[stage]]
method = "nvt"
temperature = 0.45
tau = 0.2
dt = 0.004
steps = {steps}

[output]
log_every = {log_every}
frames_every = {block}
frames_spacing = "log"
"""


def call(program: Path, *words: object) -> dict[str, Any]:
    command = [str(program), *map(str, words), "--json", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr[-600:]}")
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def agrees(name: str, places: Array, found: Array, expected: Array, noise: Array) -> bool:
    """Prints the point that is furthest off."""
    deviations = np.abs(found - expected) / noise
    worst = int(np.argmax(deviations))
    good = bool(deviations[worst] <= LIMIT)
    place = f" at {places[worst]:g}, the worst of {len(places)}" if len(places) else ""
    print(
        f"{'ok  ' if good else 'FAIL'} {name}: {found[worst]:.6g} against {expected[worst]:.6g}"
        f" +- {noise[worst]:.2g}{place} ({deviations[worst]:.1f} times the noise)"
    )
    return good


class Comparison:
    def __init__(self, program: Path, output: Path, data: Path, blocks: int, power: int) -> None:
        self.program = program
        self.output = output
        self.data = data
        self.blocks = blocks
        self.lags = power + 1

    def reference(self, name: str) -> Array:
        return np.loadtxt(self.data / f"kablj_prl_2022_{name}.dat")

    def curves(self, words: list[object], expected: dict[str, Array], floor: float) -> list[bool]:
        """`floor` is the noise where every block gives the same, such as g(r) = 0."""
        command = ["analyze", words[0], self.output / "frames.gsd", *words[1:]]
        whole = call(self.program, *command)
        parts = [
            call(self.program, *command, "--first", first, "--last", first + self.lags)
            for first in range(0, self.blocks * self.lags, self.lags)
        ]
        results = []
        for column, values in expected.items():
            rows = len(values)
            scatter = np.std([part[column][:rows] for part in parts], axis=0, ddof=1)
            noise = np.hypot(scatter * np.sqrt(1 / self.blocks + 1 / REFERENCE_BLOCKS), floor)
            places = np.array(whole["time" if "time" in whole else "r"][:rows])
            results.append(agrees(column, places, np.array(whole[column][:rows]), values, noise))
        return results

    def structure(self) -> list[bool]:
        fine = self.reference("rdf")[:750]
        shells = np.diff(np.arange(len(fine) + 1.0) ** 3).reshape(-1, 5)
        expected = {
            name: np.average(fine[:, column].reshape(-1, 5), weights=shells, axis=1)
            for name, column in (("g_0_0", 1), ("g_0_1", 2), ("g_1_1", 4))
        }
        reach = fine[-1, 0] + fine[0, 0]
        return self.curves(["rdf", "--rmax", reach, "--bins", len(shells)], expected, floor=0.002)

    def dynamics(self) -> list[bool]:
        msd, fs = self.reference("msd")[: self.lags], self.reference("Fs")[: self.lags]
        return [
            *self.curves(["msd"], {"msd_0": msd[:, 1], "msd_1": msd[:, 2]}, floor=0),
            *self.curves(["fs", "--q", "7.25,5.5"], {"fs_0": fs[:, 1], "fs_1": fs[:, 2]}, 1e-6),
        ]

    def thermodynamics(self) -> list[bool]:
        log = call(self.program, "analyze", "log", self.output / "log.csv")["stages"]["0"]
        # The reference's temperature is its thermostat's target and no measurement. Both codes hold
        # that at the half steps, and the log's, at whole steps, is lower by a term in dt^2.
        print(f"     temperature: {log['temperature']['mean']:.6g} at whole steps")
        names = ["potential_energy", "W", "gamma", "R", "excess_heat_capacity"]
        extents = [PARTICLES, PARTICLES, 1, 1, PARTICLES]
        results = []
        for name, extent, value in zip(
            names, extents, self.reference("NRhoTUWgammaRCvex")[3:], strict=True
        ):
            found = np.array([log[name]["mean"] / extent])
            noise = log[name]["error"] / extent * np.sqrt([1 + self.blocks / REFERENCE_BLOCKS])
            results.append(agrees(name, np.empty(0), found, np.array([value]), noise))
        return results


def main() -> None:
    data = Path(os.environ.get("WARPSTEP_DATA", ROOT / "../shared/data")) / "md/glass"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="as for `warpstep run`")
    parser.add_argument("--blocks", type=int, default=16, help="at least 4")
    parser.add_argument("--power", type=int, default=18, help="a block has 2^POWER steps; 4 to 29")
    parser.add_argument("--data", type=Path, default=data, help="the reference files' folder")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/warpstep")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the run in")
    arguments = parser.parse_args()
    if arguments.blocks < 4 or not 4 <= arguments.power <= 29:
        parser.error("give at least 4 blocks, and a power from 4 to 29")

    block = 2**arguments.power
    start = (arguments.data / "kablj_prl_2022_end.xyz.gz").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        text = RUN.format(
            start=json.dumps(str(start), ensure_ascii=False),
            steps=arguments.blocks * block,
            block=block,
            log_every=min(128, block // 16),
        )
        (folder / "glass.toml").write_text(text, encoding="utf-8")
        run = call(arguments.program, "run", folder / "glass.toml", "--device", arguments.device)
        print(
            f"{arguments.blocks} blocks of {block} steps, {run['seconds']:.0f} s on {run['device']}"
        )
        comparison = Comparison(
            arguments.program,
            folder / "glass.out",
            arguments.data,
            arguments.blocks,
            arguments.power,
        )
        results = [*comparison.structure(), *comparison.dynamics(), *comparison.thermodynamics()]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
