#!/usr/bin/env python3
"""Time TTVFast and Warpstep on copies of one system with transits, at equal accuracy.

TTVFast (Deck et al. 2014, ApJ 787, 132) is given as a shared library built from its TTVFast.c, and
the system as its setup file, with Jacobi elements. An error is the largest difference of any
transit time from `radau`'s. Warpstep takes the longest step whose error is no more than TTVFast's.
Each side's best time counts. TTVFast keeps global state, so each of its cores has a process.
"""

import argparse
import ctypes
import math
import multiprocessing
import tempfile
import time
from dataclasses import dataclass
from multiprocessing.pool import Pool
from pathlib import Path

from ensemble_runs import Result, Warpstep, positive

ELEMENTS = ("mass", "period", "e", "inc", "node", "omega", "mean_anomaly")
SECONDS_IN_A_DAY = 86_400

Transits = dict[tuple[int, int], float]  # The time of each planet and epoch.


class Transit(ctypes.Structure):
    _fields_ = (
        ("planet", ctypes.c_int),
        ("epoch", ctypes.c_int),
        ("time", ctypes.c_double),
        ("rsky", ctypes.c_double),
        ("vsky", ctypes.c_double),
    )


@dataclass(frozen=True)
class Problem:
    start: float
    step: float
    end: float
    numbers: list[float]  # G, the star's mass, and ELEMENTS for each planet.

    @staticmethod
    def read(setup: Path) -> "Problem":
        name, start, step, end, _, kind = setup.read_text(encoding="utf-8").split()
        if kind != "0":
            raise ValueError("its input is not Jacobi elements (kind 0)")
        numbers = (setup.parent / name).read_text(encoding="utf-8").split()
        return Problem(float(start), float(step), float(end), [float(word) for word in numbers])

    @property
    def planets(self) -> list[dict[str, float]]:
        starts = range(2, len(self.numbers), len(ELEMENTS))
        return [dict(zip(ELEMENTS, self.numbers[first:], strict=False)) for first in starts]

    def run_file(self, copies: int, stage: str) -> str:
        bodies = "".join(
            "[[body]]\n" + "".join(f"{key} = {value!r}\n" for key, value in body.items())
            for body in [{"mass": self.numbers[1]}, *self.planets]
        )
        return f"""kind = "ensemble"
[system]
G = {self.numbers[0]!r}
elements = "jacobi-wh"
angles = "deg"
time = {self.start}
copies = {copies}
{bodies}[[stage]]
{stage}
until = {self.end}
[output]
transits = true
"""


def run_ttvfast(library: Path, problem: Problem, copies: int) -> tuple[float, Transits]:
    """The seconds for so many copies, and the transits of one."""
    integrate = ctypes.CDLL(str(library.resolve())).TTVFast
    integrate.restype = None
    span = problem.end - problem.start
    room = sum(math.ceil(2 * span / planet["period"]) + 2 for planet in problem.planets)
    transits = (Transit * room)()
    numbers = (ctypes.c_double * len(problem.numbers))(*problem.numbers)
    times = [ctypes.c_double(value) for value in (problem.step, problem.start, problem.end)]
    planets = len(problem.planets)
    started = time.perf_counter()
    for _ in range(copies):
        integrate(numbers, *times, planets, transits, None, 0, room, 0)
    seconds = time.perf_counter() - started
    return seconds, {(each.planet, each.epoch): each.time for each in transits if each.vsky != 0}


def time_ttvfast(pool: Pool, cores: int, library: Path, problem: Problem, copies: int) -> float:
    shares = [(library, problem, len(range(core, copies, cores))) for core in range(cores)]
    return max(seconds for seconds, _ in pool.starmap(run_ttvfast, shares, chunksize=1))


def transits_of(result: Result) -> Transits:
    rows = result.table("transits.csv")
    return {(int(row["planet"]), int(row["epoch"])): float(row["time"]) for row in rows}


def error_seconds(found: Transits, exact: Transits) -> float:
    return SECONDS_IN_A_DAY * max(abs(found.get(key, math.inf) - exact[key]) for key in exact)


def match_accuracy(warpstep: Warpstep, library: Path, problem: Problem) -> str:
    """The keys of a stage that is at least as accurate as TTVFast."""
    exact = transits_of(warpstep.run(problem.run_file(1, 'method = "radau"')))
    allowed = error_seconds(run_ttvfast(library, problem, 1)[1], exact)
    print(f"{len(exact)} transits. TTVFast: step {problem.step:g}, error {allowed:.3g} s")
    for rung in range(8, -17, -1):
        step = problem.step * 2 ** (rung / 8)
        stage = f'method = "wh"\ndt = {step!r}\ncorrector = 3'
        error = error_seconds(transits_of(warpstep.run(problem.run_file(1, stage))), exact)
        if error <= allowed:
            print(f"Warpstep: wh with corrector 3, step {step:.3g}, error {error:.3g} s")
            return stage
    raise SystemExit("Warpstep does not reach TTVFast's accuracy with a quarter of its step.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="TTVFast.c, compiled with -shared -fPIC")
    parser.add_argument("setup", type=Path, help="TTVFast's setup_file, beside the input it names")
    parser.add_argument("--program", default="warpstep", help="the Warpstep executable")
    parser.add_argument("--copies", type=positive, nargs="+", default=[128], help="batch sizes")
    parser.add_argument("--cores", type=positive, nargs="+", default=[1])
    parser.add_argument("--gpu", action="store_true", help="time Warpstep on the GPU too")
    parser.add_argument("--repeats", type=positive, default=3)
    arguments = parser.parse_args()
    try:
        problem = Problem.read(arguments.setup)
    except (OSError, ValueError) as error:
        parser.error(f"{arguments.setup} cannot be used: {error}")
    repeats = range(arguments.repeats)

    with tempfile.TemporaryDirectory() as scratch:
        warpstep = Warpstep(arguments.program, Path(scratch))
        stage = match_accuracy(warpstep, arguments.library, problem)

        def report(copies: int, device: str, cores: int, theirs: float) -> None:
            runs = [warpstep.run(problem.run_file(copies, stage), device, cores) for _ in repeats]
            ours = min(run.seconds for run in runs)
            wall = min(run.wall_seconds for run in runs)
            print(
                f"{copies:>7}{cores:>6}{1e3 * theirs:>12.1f}{1e3 * ours:>13.1f}"
                f"{theirs / ours:>8.2f}{1e3 * wall:>14.1f}  {runs[0].device}",
                flush=True,
            )

        print(" copies cores  TTVFast ms  Warpstep ms   ratio  whole run ms")
        for copies in arguments.copies:
            for cores in arguments.cores:
                with multiprocessing.Pool(cores) as pool:
                    theirs = min(
                        time_ttvfast(pool, cores, arguments.library, problem, copies)
                        for _ in repeats
                    )
                report(copies, "cpu", cores, theirs)
            if arguments.gpu:
                report(copies, "gpu", cores, theirs)


if __name__ == "__main__":
    main()
