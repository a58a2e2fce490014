#!/usr/bin/env python3
"""Time the reading of each text format, in megabytes of text for each second of CPU time.

The files have the digits that their programs write by default, and LAMMPS's have shuffled ids. The
time is that of the whole of `warpstep inspect`, which reads every row as a run would. For a gzipped
file, the megabytes are those of the text inside.
"""

import argparse
import gzip
import json
import random
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EDGE = 60.0

Writer = Callable[[int], str]


def positions(form: str, between: str = " ") -> str:
    return between.join(format(EDGE * random.random(), form) for _ in range(3))


def velocities(form: str, between: str = " ") -> str:
    return between.join(format(random.gauss(0, 1), form) for _ in range(3))


def shuffled_ids(count: int) -> list[int]:
    return random.sample(range(1, count + 1), count)


def plain_xyz(count: int) -> str:
    return f"{count}\n\n" + "".join(f"Ar {positions('.5f')}\n" for _ in range(count))


def extended_xyz(count: int) -> str:
    header = f'Lattice="{EDGE} 0 0 0 {EDGE} 0 0 0 {EDGE}" Properties=species:S:1:pos:R:3:velo:R:3'
    rows = (f"Ar {positions('16.8f')} {velocities('16.8f')}\n" for _ in range(count))
    return f"{count}\n{header}\n" + "".join(rows)


def rumd_xyz(count: int) -> str:
    header = (
        f"ioformat=2 numTypes=2 sim_box=RectangularSimulationBox,{EDGE},{EDGE},{EDGE} mass=1,1 "
        "columns=type,x,y,z,imx,imy,imz,vx,vy,vz"
    )
    rows = (f"{k % 2} {positions('.9f')} 0 -1 2 {velocities('.9f')}\n" for k in range(count))
    return f"{count}\n{header}\n" + "".join(rows)


def lammps_dump(count: int) -> str:
    header = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS pp pp pp\n"
    header += f"0 {EDGE}\n" * 3 + "ITEM: ATOMS id type x y z ix iy iz\n"
    return header + "".join(
        f"{k} {1 + k % 2} {positions('g')} 0 -1 2\n" for k in shuffled_ids(count)
    )


def lammps_data(count: int) -> str:
    ids = shuffled_ids(count)
    header = f"Chains\n\n{count} atoms\n1 atom types\n{count - 1} bonds\n1 bond types\n\n"
    header += "".join(f"0 {EDGE} {axis}lo {axis}hi\n" for axis in "xyz")
    sections = {
        "Atoms # bond": (f"{k} 1 1 {positions('')} 0 -1 2\n" for k in ids),
        "Velocities": (f"{k} {velocities('')}\n" for k in ids),
        "Bonds": (f"{n} 1 {k} {k - 1}\n" for n, k in enumerate(ids, 1) if k > 1),
    }
    return header + "".join(f"\n{name}\n\n" + "".join(rows) for name, rows in sections.items())


def table(first: str, value: str, between: str) -> Writer:
    def write(count: int) -> str:
        rows = (
            between.join([value, positions(".8g", between), velocities(".8g", between)]) + "\n"
            for _ in range(count)
        )
        return between.join([first, "x", "y", "z", "vx", "vy", "vz"]) + "\n" + "".join(rows)

    return write


WRITERS: dict[str, Writer] = {
    "plain XYZ": plain_xyz,
    "extended XYZ": extended_xyz,
    "RUMD XYZ": rumd_xyz,
    "LAMMPS dump": lammps_dump,
    "LAMMPS data": lammps_data,
    "CSV of particles": table("type", "A", ","),
    "table of particles": table("type", "A", " "),
    "CSV of bodies": table("mass", "0.001", ","),
}


def cpu_seconds(program: Path, path: Path, particles: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([program, "inspect", "--json", path], capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if json.loads(done.stdout)["particles"] != particles:
        raise SystemExit(f"{path} was misread")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warpstep", type=Path, default=ROOT / "build/bin/warpstep")
    parser.add_argument("--particles", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    random.seed(1)

    print(f"{'format':<20}{'MB':>8}{'MB/s':>8}{'gzipped':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample"
        for name, write in WRITERS.items():
            text = write(options.particles).encode()
            rates = []
            for contents in (text, gzip.compress(text, compresslevel=6)):
                path.write_bytes(contents)
                seconds = min(
                    cpu_seconds(options.warpstep, path, options.particles)
                    for _ in range(options.repeats)
                )
                rates.append(len(text) / 1e6 / seconds)
            print(f"{name:<20}{len(text) / 1e6:8.1f}{rates[0]:8.0f}{rates[1]:9.0f}", flush=True)


if __name__ == "__main__":
    main()
