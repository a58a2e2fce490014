#!/usr/bin/env python3
"""Time a scan of uneven runs on several ranks, against one core with a rank's share of them.

Times are of whole commands, mpirun included. Independent copies of the one core's scan, all at
once, show what the machine allows when nothing is communicated.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAST_STAGE_TIMES = [40, 2, 20, 10]


def time_scans(warpstep: Path, launchers: list[list[str]], replicas: int) -> float:
    """The seconds until a scan under each launcher has ended, with an empty tuning cache."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(warpstep), "run", str(ROOT / "examples/kob-andersen.toml"), "--json"]
        command += ["--quiet", "--device", "cpu", "--threads", "1", "--set", "system.cells=5"]
        command += ["--set", f"scan={{ grid.t = {LAST_STAGE_TIMES}, replicas = {replicas} }}"]
        command += ["--set", "stage.2.time=$t"]
        start = time.perf_counter()
        processes = [
            subprocess.Popen(
                [*launcher, *command, "--set", f"output.folder={folder}/{number}"],
                env={**os.environ, "WARPSTEP_CACHE": f"{folder}/cache"},
                stdout=subprocess.PIPE,
            )
            for number, launcher in enumerate(launchers)
        ]
        reports = [json.loads(process.communicate()[0]) for process in processes]
        seconds = time.perf_counter() - start
    if any(report.get("finished_runs") != len(LAST_STAGE_TIMES) * replicas for report in reports):
        sys.exit(f"{warpstep} failed: {reports}")
    return seconds


def main() -> None:
    cpus = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=len(cpus), choices=range(1, len(cpus) + 1))
    parser.add_argument("--replicas", type=int, default=4, help="of each point, for each rank")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--warpstep", type=Path, default=ROOT / "build/bin/warpstep")
    arguments = parser.parse_args()
    ranks, replicas = arguments.ranks, arguments.replicas
    pinned = [["taskset", "-c", str(cpu)] for cpu in cpus[:ranks]]
    mpirun = ["mpirun", "-n", str(ranks), "--bind-to", "hwthread"]
    for _ in range(arguments.repeats):
        one = time_scans(arguments.warpstep, pinned[:1], replicas)
        copies = time_scans(arguments.warpstep, pinned, replicas)
        shared = time_scans(arguments.warpstep, [mpirun], ranks * replicas)
        print(
            f"1 core: {one:.2f} s; {ranks} copies: {copies:.2f} s; {ranks} ranks: {shared:.2f} s. "
            f"Efficiency {one / shared:.0%}, and {copies / shared:.0%} of the copies'"
        )


if __name__ == "__main__":
    main()
