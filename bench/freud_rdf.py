#!/usr/bin/env python3
"""Time the radial distribution against freud's, on the same frames and threads.

The frames are random points at the density of the melt. Warpstep's time is that of the whole
command, reading the file included; freud's is that of `compute` alone, on arrays in memory, with
its default neighbour search. Needs the packages freud-analysis and gsd.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import freud
import gsd.hoomd
import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
DENSITY = 0.8442
BINS = 200


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_of(repeats: int, clock: Callable[[], float], work: Callable[[], Any]) -> tuple[float, Any]:
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return min(seconds), result


def write(path: Path, edge: float, frames: NDArray[np.float32]) -> None:
    with gsd.hoomd.open(path, "w") as file:
        for positions in frames:
            frame = gsd.hoomd.Frame()
            frame.configuration.box = [edge, edge, edge, 0, 0, 0]
            frame.particles.N = len(positions)
            frame.particles.position = positions
            file.append(frame)


def compare(particles: int, reach: float, path: Path, arguments: argparse.Namespace) -> None:
    edge = (particles / DENSITY) ** (1 / 3)
    count = max(1, arguments.points // particles)
    frames = ((np.random.default_rng(1).random((count, particles, 3)) - 0.5) * edge).astype("f4")
    write(path, edge, frames)
    box = freud.box.Box.cube(edge)

    def ours() -> list[float]:
        options = ["--rmax", reach, "--bins", BINS, "--threads", arguments.threads, "--json"]
        command = [arguments.program, "analyze", "rdf", path, *options]
        done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True)
        return list(json.loads(done.stdout)["g"])

    def theirs() -> list[float]:
        rdf = freud.density.RDF(BINS, reach)
        for positions in frames:
            rdf.compute((box, positions), reset=False)
        return list(rdf.rdf)

    clock = cpu_seconds if arguments.cpu_time else time.perf_counter
    seconds, found = best_of(arguments.repeats, clock, ours)
    peer, expected = best_of(arguments.repeats, clock, theirs)
    # Single precision moves a few of freud's pairs into the next bin.
    if not np.allclose(found[BINS // 4 :], expected[BINS // 4 :], atol=0.01):
        sys.exit(f"The two differ at N={particles}, range {reach}")
    print(
        f"N={particles} range={reach} frames={count} threads={arguments.threads} ns/particle:"
        f" warpstep {1e9 * seconds / frames[..., 0].size:.0f},"
        f" freud {1e9 * peer / frames[..., 0].size:.0f},"
        f" ratio {peer / seconds:.1f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, nargs="+", default=[4000, 32_000, 1_000_000])
    parser.add_argument("--ranges", type=float, nargs="+", default=[2.5, 5.0])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--points", type=int, default=1_000_000, help="in all frames together")
    parser.add_argument("--repeats", type=int, default=3, help="the best is reported")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/warpstep")
    arguments = parser.parse_args()

    freud.parallel.set_num_threads(arguments.threads)
    with tempfile.TemporaryDirectory() as folder:
        for reach in arguments.ranges:
            for particles in arguments.particles:
                compare(particles, reach, Path(folder) / "frames.gsd", arguments)


if __name__ == "__main__":
    main()
