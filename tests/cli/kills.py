"""Kills runs with SIGKILL, resumes them, and compares all that they wrote with an unbroken run's.

test_resume.py runs a short form. The long one needs only Python and the program:

    python3 tests/cli/kills.py --kills 200
    python3 tests/cli/kills.py --kills 20 --device gpu --jobs 4
"""

import argparse
import csv
import json
import os
import random
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUN_FILES = Path(__file__).with_name("resumable")
CASES = ("md", "cluster", "ensemble", "scan", "tempering")
# When a kill comes: as the program starts, at any time, or while such a file is being written.
AIMS = ("start", "checkpoint", "frame", "anywhere", "anywhere")
# These tell how long things took, and when there were checkpoints.
INCIDENTAL = {"run.toml", "tuning.csv", "checkpoint.gsd", "checkpoint.previous.gsd"}
PATIENCE = 120  # Seconds, after which a run counts as hung.


def is_timing(name):
    return "second" in name or name in ("plan", "launches", "ranks") or name.endswith("device")


def results(folder):
    """Every file's bytes, but for timings and the numbers of threads and ranks."""
    found = {}
    for path in sorted(folder.rglob("*")):
        if path.is_dir() or path.name in INCIDENTAL:
            continue
        name = str(path.relative_to(folder))
        if path.name == "summary.json":
            found[name] = without_timings(json.loads(path.read_text()))
        elif path.name == "points.csv":
            # The reason for a failure names the folder.
            lines = path.read_text().replace(f"{folder.name}/", "").splitlines(keepends=True)
            found[name] = [without_timings(row) for row in csv.DictReader(lines)]
        elif path.name == "final.gsd":
            data = path.read_bytes()
            chunks = {chunk: data[begin:end] for chunk, begin, end in gsd_layout(data)[0]}
            found[name] = without_timings(chunks)
        else:
            found[name] = path.read_bytes()
    return found


def without_timings(record):
    return {key: value for key, value in record.items() if not is_timing(key)}


def differences(folder, unbroken):
    """The names of the files that are not the same in both folders."""
    first, second = results(folder), results(unbroken)
    return sorted(name for name in first | second if first.get(name) != second.get(name))


def bytes_written(folder):
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.startswith(("log", "frames")):
                try:
                    total += Path(parent, name).stat().st_size
                except FileNotFoundError:
                    continue
    return total


def gsd_layout(data):
    """The name, first byte and end of each chunk, and the end of all that the header knows of."""
    index, entries, names_at, segments = struct.unpack_from("<4Q", data, 8)
    names = data[names_at : names_at + 64 * segments].decode().split("\0")
    listed = struct.iter_unpack("<QQqIHBB", data[index : index + 32 * entries])
    widths = (0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 1)
    chunks = [
        (names[name], begin, begin + rows * columns * widths[kind])
        for _, rows, begin, columns, name, kind, _ in listed
    ]
    ends = [index + 32 * (1 << (entries - 1).bit_length()), names_at + 64 * segments]
    return chunks, max(ends + [end for *_, end in chunks])


def ends_in_half_a_frame(path):
    data = path.read_bytes()
    return len(data) >= 320 and len(data) > gsd_layout(data)[1]


def half_written(folder, since):
    """Whether a checkpoint, a frame or both are, among the files touched `since` that time."""

    def touched(name):
        return [path for path in folder.rglob(name) if path.stat().st_mtime_ns > since]

    found = ["checkpoint"] if touched(".checkpoint.gsd.partial") else []
    return found + (["frame"] if any(map(ends_in_half_a_frame, touched("frames.gsd"))) else [])


@dataclass
class Victim:
    """One of the run files, as a job script would run it."""

    case: str
    program: Path
    scratch: Path
    device: str = "cpu"
    seconds_to_start: float = 0

    @property
    def unbroken(self):
        return self.scratch / self.case / "unbroken/run.out"

    def launch(self, folder, *words):
        if not folder.parent.exists():
            folder.parent.mkdir(parents=True)
            shutil.copy(RUN_FILES / f"{self.case}.toml", folder.parent / "run.toml")
        with (folder.parent / "said.txt").open("a") as said:
            return subprocess.Popen(
                [self.program, "run", "run.toml", "--resume", "--device", self.device, *words],
                cwd=folder.parent,
                env={**os.environ, "WARPSTEP_CACHE": str(self.scratch / "cache")},
                stdout=subprocess.DEVNULL,
                stderr=said,
            )

    def run_unbroken(self):
        began = time.monotonic()
        with self.launch(self.unbroken, "--threads", "1") as process:
            wait_until(process, lambda: bytes_written(self.unbroken) > 0)
            self.seconds_to_start = time.monotonic() - began
            require_success(process, self.unbroken)
        return self

    def suffer(self, aims, seed):
        """Kills runs until there has been a kill for each aim, and counts what happened."""
        draw, tally, left = random.Random(f"{self.case} {seed}"), Counter(), list(aims)
        for attempt in range(50):
            folder = self.scratch / self.case / f"{seed}-{attempt}/run.out"
            shares = sorted(draw.uniform(0, 0.9) for _ in left)
            while left and (hit := self.kill_once(folder, left[0], shares.pop(0), draw)):
                tally.update(["kills", self.case, *hit])
                left.pop(0)
            with self.launch(folder, "--threads", "1") as process:
                require_success(process, folder)
            differing = differences(folder, self.unbroken)
            assert not differing, f"{folder} differs from {self.unbroken} in {differing}"
            tally["runs compared"] += 1
            tally["resumed from a checkpoint"] += said_by(folder).count("Resuming from")
            shutil.rmtree(folder.parent)
            if not left:
                return tally
        raise AssertionError(f"{self.case}: no run could be killed at the aim '{left[0]}'")

    def kill_once(self, folder, aim, share, draw):
        """What the kill hit; nothing if the run ended first."""
        earlier = max((path.stat().st_mtime_ns for path in folder.rglob("*")), default=0)
        enough = share * bytes_written(self.unbroken)
        pause = draw.uniform(0, 1.2 * self.seconds_to_start if aim == "start" else 0.005)
        timer = f"output.checkpoint_seconds={0.002 if aim == 'checkpoint' else 0.01}"
        words = ["--threads", draw.choice("112"), "--set", timer]
        with self.launch(folder, *words) as process:

            def caught_writing():
                freeze(process)
                if aim in half_written(folder, earlier):
                    return True
                process.send_signal(signal.SIGCONT)
                return False

            try:
                if aim != "start":
                    wait_until(process, lambda: bytes_written(folder) >= enough)
                time.sleep(pause)
                if aim in ("checkpoint", "frame"):
                    wait_until(process, caught_writing)
            finally:
                process.kill()
        if process.returncode != -signal.SIGKILL:
            require_success(process, folder)
            return []
        hit = [f"during a {write}" for write in half_written(folder, earlier)]
        return hit or ["as it started" if aim == "start" else "elsewhere"]


def freeze(process):
    """Holds a process still, so that what its folder shows is what a kill would leave."""
    process.send_signal(signal.SIGSTOP)
    if process.returncode is None:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


def wait_until(process, condition):
    """Or until the process ends."""
    deadline = time.monotonic() + PATIENCE
    while process.poll() is None and not condition():
        if time.monotonic() > deadline:
            process.kill()
            raise AssertionError(f"{process.args} hangs")
        time.sleep(0.0002)


def said_by(folder):
    return (folder.parent / "said.txt").read_text()


def require_success(process, folder):
    try:
        status = process.wait(PATIENCE)
    finally:
        process.kill()
    said = said_by(folder)
    assert status == 0, f"{folder}: status {status}\n{said}"
    assert "damaged" not in said, f"{folder}: a kill damaged a checkpoint\n{said}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="in all, shared among the cases")
    parser.add_argument("--cases", nargs="+", default=CASES, choices=CASES)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--program", type=Path, default=os.environ.get("WARPSTEP", ROOT / "build/bin/warpstep")
    )
    options = parser.parse_args()

    began = time.monotonic()
    scratch = Path(tempfile.mkdtemp(prefix="warpstep-kills-"))  # A failure leaves it, to look at.
    victims = [
        Victim(case, options.program.resolve(), scratch, options.device) for case in options.cases
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        turns = cycle(list(pool.map(Victim.run_unbroken, victims)))
        series = []
        for done in range(0, options.kills, len(AIMS)):
            seed = f"{options.seed}.{done}"
            aims = list(islice(random.Random(seed).sample(AIMS, len(AIMS)), options.kills - done))
            series.append(pool.submit(next(turns).suffer, aims, seed))
        tally = sum((each.result() for each in series), Counter())
    shutil.rmtree(scratch)
    for name, count in sorted(tally.items()):
        print(f"{count:6} {name}")
    print(f"Every run ended as the unbroken one did, in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
