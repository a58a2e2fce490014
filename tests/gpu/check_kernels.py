"""Launches every kernel in short runs, under compute-sanitizer's three tools. It needs a card.

python3 tests/gpu/check_kernels.py --jobs 8
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ("memcheck", "racecheck", "initcheck")

MELT = "melt system.cells=6 stage.0.steps=20 output.frames_every=10"
CHAINS = "kremer-grest system.chains=8 stage.0.steps=20 stage.1.steps=0 stage.2.time=0"
CHAINS += " pair.1.potential=soft pair.1.epsilon=1 bond.0.r0=3"
CLUSTER = "comets system.particles=64 stage.0.time=500"
PLANETS = "planets system.copies=40 stage.0.orbits=1"
# Each of these is run in both precisions.
EITHER = [
    f"{MELT} plan.launch=persistent plan.list=binned plan.audit=true plan.skin=0.2",
    f"{MELT} plan.launch=graph plan.list=all_pairs",
    f"{MELT} scan.replicas=3",
    f"{MELT} scan.replicas=3 plan.lanes=1 plan.list=all_pairs plan.block_size=512",
    CHAINS,
    f"{CHAINS} scan.replicas=2",
    f"{CLUSTER} plan.launch=persistent",
    f"{CLUSTER} plan.launch=graph",
]
RUNS = [f"{run} precision={name}" for run, name in product(EITHER, ("mixed", "double"))]
RUNS += [
    f"{PLANETS} plan.storage=registers",
    *(
        f"{PLANETS} stage.0.method={method} plan.storage=shared plan.lanes=4"
        for method in ("wh", "hermite", "radau")
    ),
]
# For the kernels that no run on one rank launches.
TESTS = {
    "grape6": ("test_grape6", "*AnyInt*:*Fresh*:*InDouble"),
    "cluster ranks": ("test_cluster", "*MoreThanTheBodies/GPU*:*FromSeveralThreadBlocks/GPU*"),
    "md ranks": ("test_md", "*OnRanks.KernelsOfAPart/GPU*"),
}


def command_of(run: str, programs: Path) -> list[str]:
    if run in TESTS:
        program, tests = TESTS[run]
        return [str(programs / program), f"--gtest_filter={tests}"]
    example, *settings = run.split()
    words = [str(programs / "warpstep"), "run", str(ROOT / f"examples/{example}.toml"), "--quiet"]
    return [*words, "--device", "gpu", *(f"--set={setting}" for setting in settings)]


def is_clean(tool: str, run: str, programs: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = command_of(run, programs)
        if run not in TESTS:
            command.append(f"--set=output.folder={folder}/out")
        if run == "md ranks":
            # Its ranks are threads, each with a pool of memory. If their launches overlap,
            # initcheck now and then takes an array that has been written for one that has not.
            command.insert(0, "--force-blocking-launches")
        done = subprocess.run(
            ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9", *command],
            env={**os.environ, "WARPSTEP_CACHE": folder, "WARPSTEP_REQUIRE_GPU": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    outcome = "clean" if done.returncode == 0 else f"\n{done.stdout[:1500]}"
    print(f"{tool}, {run}: {outcome}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the runs, like 'melt|grape6'")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        runs = [run for run in (*RUNS, *TESTS) if re.search(arguments.pattern, run)]
        cases = product(TOOLS, runs)
        clean = list(pool.map(lambda case: is_clean(*case, arguments.programs), cases))
    print(f"{sum(clean)} of {len(clean)} are clean")
    return 0 if clean and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
