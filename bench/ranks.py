#!/usr/bin/env python3
"""Time each engine on several counts of ranks of one machine, with one thread for each rank.

Efficiency is by the summary's `seconds`, against the first count. Every count must give the same
bits. LAMMPS, if it is installed, makes the same steps of the melt on the last count.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lammps_melt
from lammps_runs import positive, time_loop

ROOT = Path(__file__).resolve().parents[1]

STARS = """\
kind = "cluster"
[system]
model = "plummer"
seed = 1
softening = 1e-4
[[stage]]
eta = 0.02
"""

# The dearest systems take a few hundred times the steps of the cheapest.
UNEQUAL = """\
kind = "ensemble"
[system]
G = 1.0
elements = "jacobi"
angles = "deg"
seed = 1
[[body]]
mass = 1.0
[[body]]
mass = 1e-5
period = { from = 0.05, to = 5, log = true }
e = { from = 0, to = 0.9 }
[[body]]
mass = 1e-4
period = 50
[[stage]]
method = "radau"
"""


@dataclass(frozen=True)
class Case:
    run_file: str
    settings: Callable[[argparse.Namespace, int], dict[str, float]]  # For a part of the work.
    work: str  # The summary's key that counts it.


CASES = {
    "melt": Case(
        (ROOT / "examples/melt.toml").read_text(encoding="utf-8").partition("[output]")[0],
        lambda given, parts: {
            "system.cells": max(4, round(given.cells / parts ** (1 / 3))),
            "stage.0.steps": given.steps,
        },
        "steps",
    ),
    "stars": Case(
        STARS,
        lambda given, parts: {"system.particles": given.stars, "stage.0.time": given.span / parts},
        "pair_evaluations",
    ),
    "ensemble": Case(
        (ROOT / "examples/planets.toml").read_text(encoding="utf-8").partition("[output]")[0],
        lambda given, parts: {
            "system.copies": max(1, given.systems // parts),
            "stage.0.orbits": given.orbits,
        },
        "system_steps",
    ),
    # Nearly all systems stop, after anything from a few orbits to the whole run.
    "survival": Case(
        (ROOT / "examples/survival.toml").read_text(encoding="utf-8").partition("[output]")[0],
        lambda given, parts: {
            "system.copies": max(1, given.systems // 1024 // parts),
            "stage.0.orbits": 200 * given.orbits,
        },
        "system_steps",
    ),
    "adaptive": Case(
        UNEQUAL,
        lambda given, parts: {
            "system.copies": max(1, given.systems // 64 // parts),
            "stage.0.time": given.orbits,
        },
        "system_steps",
    ),
}


class MemoryWatch:
    """Samples the resident memory of the ranks that run a file, in MB."""

    def __init__(self, run_file: Path, ranks: int) -> None:
        self._run_file, self._ranks = run_file, ranks
        self._processes: dict[int, Path] = {}
        self._samples: dict[int, list[tuple[float, float]]] = {}  # Once the log has begun.
        self.peaks: dict[int, float] = {}

    def sample(self) -> None:
        if len(self._processes) < self._ranks:
            self._find_ranks()
        begun = (self._run_file.with_suffix(".out") / "log.csv").exists()
        for rank, process in self._processes.items():
            if sizes := re.findall(rb"Vm(?:HWM|RSS):\s*(\d+)", read(process / "status")):
                self.peaks[rank], now = (int(size) * 1024e-6 for size in sizes)
                if begun:
                    self._samples.setdefault(rank, []).append((time.monotonic(), now))

    def medians(self, seconds: float) -> dict[int, float]:
        """Over the `seconds` of stepping, which the final output follows."""
        return {
            rank: statistics.median(size for at, size in samples if at <= samples[0][0] + seconds)
            for rank, samples in self._samples.items()
        }

    def _find_ranks(self) -> None:
        for process in Path("/proc").glob("[0-9]*"):
            if read(process / "cmdline").split(b"\0")[1:3] == [b"run", bytes(self._run_file)]:
                rank = re.search(rb"PMIX?_RANK=(\d+)", read(process / "environ"))
                self._processes[int(rank[1]) if rank else 0] = process


def read(path: Path) -> bytes:
    """Nothing if its process has ended."""
    try:
        return path.read_bytes()
    except OSError:
        return b""


@dataclass(frozen=True)
class Outcome:
    summary: dict[str, Any]
    messages: str
    memory: MemoryWatch


class Bench:
    def __init__(self, given: argparse.Namespace, scratch: Path) -> None:
        self.given, self.scratch = given, scratch
        self.launcher = shlex.split(given.launcher)

    def command(self, run_file: Path, case: Case, parts: int = 1) -> list[str]:
        run_file.write_text(case.run_file, encoding="utf-8")
        shutil.rmtree(run_file.with_suffix(".out"), ignore_errors=True)
        settings = [f"{key}={value}" for key, value in case.settings(self.given, parts).items()]
        words = [str(self.given.warpstep), "run", str(run_file), "--threads=1"]
        words += [f"--device={self.given.device}"]
        return words + [f"--set={setting}" for setting in settings + self.given.set]

    def launch(self, words: list[str], meanwhile: Callable[[], None] = lambda: None) -> str:
        """Returns what the ranks said on standard error."""
        said = self.scratch / "messages"
        with said.open("wb") as messages:
            process = subprocess.Popen(
                self.launcher + words,
                env={**os.environ, "WARPSTEP_CACHE": str(self.scratch / "cache")},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=messages,
            )
            while process.poll() is None:
                meanwhile()
                time.sleep(0.1)
        text = said.read_text(encoding="utf-8", errors="replace")
        if process.returncode != 0:
            sys.exit(f"{shlex.join(self.launcher + words)} failed:\n{text[-1000:]}")
        return text

    def shared(self, case: Case, ranks: int) -> Outcome:
        run_file = self.scratch / "shared.toml"
        memory = MemoryWatch(run_file, ranks)
        messages = self.launch(["-n", str(ranks), *self.command(run_file, case)], memory.sample)
        return Outcome(summary_of(run_file), messages, memory)

    def slowest_copy(self, case: Case, parts: int, copies: int) -> float:
        """The seconds of independent runs at once, each of one of so many parts of the work."""
        files = [self.scratch / f"copy{copy}.toml" for copy in range(copies)]
        words = [
            word for file in files for word in [":", "-n", "1", *self.command(file, case, parts)]
        ]
        self.launch(words[1:])
        return max(float(summary_of(file)["seconds"]) for file in files)

    def report(self, name: str) -> None:
        case, first = CASES[name], None
        for ranks in self.given.ranks:
            repeats = self.given.repeats if ranks > 1 else 1
            outcomes = [self.shared(case, ranks) for _ in range(repeats)]
            outcomes.sort(key=lambda each: each.summary["seconds"])
            outcome = outcomes[len(outcomes) // 2]
            summary = outcome.summary
            first = first or summary
            if summary["ranks"] != ranks:
                sys.exit(f"{ranks} ranks were started, and the run used {summary['ranks']}.")
            if any(each.summary["state_hash"] != first["state_hash"] for each in outcomes):
                sys.exit(f"The bits of {name} on {ranks} ranks differ from those of its first run.")

            speed = summary[case.work] / summary["seconds"]
            efficiency = first["seconds"] * first["ranks"] / (summary["seconds"] * ranks)
            times = ", ".join(f"{each.summary['seconds']:.3f}" for each in outcomes)
            say(f"{name}, ranks {ranks}: {speed:.4g} {case.work}/s, efficiency {efficiency:.0%}")
            say(f"  seconds {times}; state_hash {summary['state_hash']}; plan {summary['plan']}")
            say(f"  MB while stepping: {by_rank(outcome.memory.medians(summary['seconds']))}")
            say(f"  MB at the peak: {by_rank(outcome.memory.peaks)}")
            for line in outcome.messages.splitlines():
                if "collective" in line:
                    say(f"  {line}")
            if self.given.copies and ranks > 1:
                self.slowest_copy(case, ranks, 1)  # So that the plan is known to both.
                limit = self.slowest_copy(case, ranks, 1) / self.slowest_copy(case, ranks, ranks)
                say(f"  efficiency of {ranks} independent runs, which send nothing: {limit:.0%}")
        if name == "melt" and self.given.skins:
            self.report_lammps(self.given.ranks[-1], speed)

    def report_lammps(self, ranks: int, our_speed: float) -> None:
        if shutil.which(self.given.lammps) is None:
            say(f"  no LAMMPS: {self.given.lammps} was not found")
            return
        command = [*self.launcher, "-n", str(ranks), self.given.lammps]
        rates = {}
        for skin in self.given.skins:
            script = lammps_melt.SCRIPT.format(cells=self.given.cells, skin=skin)
            rates[skin] = self.given.steps / time_loop(command, script, self.given.steps)[0]
        by_skin = ", ".join(f"{rate:.4g} at skin {skin}" for skin, rate in rates.items())
        ratio = our_speed / max(rates.values())
        say(f"  LAMMPS, in steps/s: {by_skin}. Warpstep is {ratio:.2f} times the best")


def summary_of(run_file: Path) -> dict[str, Any]:
    return dict(json.loads((run_file.with_suffix(".out") / "summary.json").read_bytes()))


def by_rank(sizes: dict[int, float]) -> str:
    return " ".join(f"{sizes[rank]:.0f}" for rank in sorted(sizes)) or "too short to see"


def say(line: str) -> None:
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    cores = len(os.sched_getaffinity(0))
    add("--ranks", type=positive, nargs="+", default=sorted({1, cores}), help="the counts")
    add("--only", nargs="+", choices=CASES, default=list(CASES), help="the cases")
    add("--repeats", type=positive, default=3, help="on several ranks; the median counts")
    add("--copies", action="store_true", help="also find what the machine itself allows")
    add("--launcher", default="mpirun", help="with its options, such as those for binding")
    add("--device", default="cpu", help="as for `warpstep run`")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as for `warpstep run`")
    add("--cells", type=positive, default=63, help="of the melt, along an edge")
    add("--steps", type=positive, default=100, help="of the melt, from the lattice on")
    add("--stars", type=positive, default=32768, help="of a Plummer sphere")
    add("--span", type=float, default=1 / 32, help="of the stars, in N-body time")
    add("--systems", type=positive, default=262144, help="of the ensemble, with three planets")
    add("--orbits", type=positive, default=50, help="of the ensemble")
    add("--skins", type=float, nargs="*", default=[0.3, 0.45], help="of LAMMPS; none skips it")
    add("--lammps", default="lmp", help="the program")
    add("--warpstep", type=Path, default=ROOT / "build/bin/warpstep", help="the program")
    given = parser.parse_args()
    for program in (given.warpstep, *shlex.split(given.launcher)[:1]):
        if shutil.which(program) is None:
            parser.error(f"{program} was not found")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            Bench(given, Path(scratch)).report(name)


if __name__ == "__main__":
    main()
