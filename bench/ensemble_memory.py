#!/usr/bin/env python3
"""The resident memory of an ensemble's ranks, while they step and at its peak.

The run is the example `planets`. It writes a frame and a checkpoint, is measured while it steps on,
and is killed. Then the same is done to a run that resumes from that checkpoint.
"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def megabytes(process_id: int) -> list[float]:
    text = Path(f"/proc/{process_id}/status").read_text(encoding="utf-8")
    sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", text))
    return [int(sizes[name]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM")]


def wait_until(condition: Callable[[], bool], process: subprocess.Popen[str]) -> None:
    while not condition():
        if process.poll() is not None:
            raise SystemExit(process.communicate()[1])
        time.sleep(0.02)


def measure(words: list[str], ranks: int, folder: Path) -> list[list[float]]:
    """Each rank's present and peak megabytes, after a checkpoint."""
    command = []
    for rank in range(ranks):
        command += [":", "-n", "1", "sh", "-c", f'echo $$ > id{rank}\nexec "$0" "$@"', *words]
    settings, checkpoint = folder / "planets.out/run.toml", folder / "planets.out/checkpoint.gsd"

    def stamp(path: Path) -> int:
        return path.stat().st_mtime_ns if path.exists() else 0

    before = {path: stamp(path) for path in (settings, checkpoint)}
    with subprocess.Popen(
        ["mpirun", *command[1:]],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        wait_until(lambda: stamp(settings) != before[settings], process)
        ids = [int((folder / f"id{rank}").read_text()) for rank in range(ranks)]
        os.kill(ids[0], signal.SIGUSR1)
        wait_until(lambda: stamp(checkpoint) != before[checkpoint], process)
        time.sleep(0.5)
        sizes = [megabytes(each) for each in ids]
        os.kill(ids[0], signal.SIGKILL)
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/warpstep"))
    parser.add_argument("--systems", type=int, default=1_000_000)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8])
    arguments = parser.parse_args()
    program = str(arguments.program.resolve())
    words = [program, "run", "planets.toml", "--resume", "--device", "cpu", "--threads", "1"]
    for key in (
        f"system.copies={arguments.systems}",
        "stage.0.orbits=1e9",
        "output.frames_every=1e9",
    ):
        words += ["--set", key]

    print("ranks,start,leader_mb,leader_peak_mb,follower_mb,follower_peak_mb")
    for ranks in arguments.ranks:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            example = subprocess.check_output([program, "example", "planets"])
            (folder / "planets.toml").write_bytes(example)
            for start in ("fresh", "resumed"):
                leader, *followers = measure(words, ranks, folder)
                most = [max(column) for column in zip(*followers, strict=True)]
                print(ranks, start, *(round(size) for size in leader + most), sep=",", flush=True)


if __name__ == "__main__":
    main()
