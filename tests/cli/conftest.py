"""The program as a user meets it: a command line, run files and an output folder."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import kills
import numpy as np
import pytest
from launcher import MPI_ENVIRONMENT, mpirun

ROOT = Path(__file__).resolve().parents[2]

MELT = """\
kind = "md"
[system]
lattice = "fcc"
cells = 4
density = 0.8442
temperature = 1.44
seed = 1
[[pair]]
potential = "lj"
epsilon = 1.0
sigma = 1.0
cutoff = 2.5
[[stage]]
method = "nve"
dt = 0.005
steps = 50
"""


class Workspace:
    """A folder with melt.toml in it, and a cache of its own. It runs on so many `ranks`."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.program = Path(os.environ.get("WARPSTEP", ROOT / "build/bin/warpstep")).resolve()
        self.environment = {**os.environ, "WARPSTEP_CACHE": str(cache), "OMP_NUM_THREADS": "1"}
        self.environment.update(MPI_ENVIRONMENT)
        self.device = "auto"
        self.ranks = 1
        self.write(MELT)

    def __truediv__(self, name):
        return self.folder / name

    def write(self, text, name="melt.toml"):
        (self / name).write_text(text, encoding="utf-8")

    def append(self, text):
        self.write((self / "melt.toml").read_text(encoding="utf-8") + text)

    def start_from(self, file, keys=""):
        """Replaces the lattice of melt.toml by a file."""
        self.write(f'[system]\nfile = "{file}"\n{keys}\n' + MELT[MELT.index("[[pair]]") :])

    def popen(self, *words, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
        launcher = mpirun(self.ranks) if self.ranks > 1 and "run" in words else []
        command = [*launcher, self.program, *map(str, words)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, encoding="utf-8", **streams
        )

    def call(self, *words, status=0):
        with self.popen(*words) as process:
            try:
                self.stdout, self.stderr = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == status, self.stderr
        return self.stdout

    def json(self, *words, status=0):
        return json.loads(self.call(*words, "--json", status=status), parse_constant=pytest.fail)

    def run(self, *settings, file="melt.toml", flags=("--overwrite",), status=0):
        words = [word for setting in settings for word in ("--set", setting)]
        device = () if "--device" in flags else ("--device", self.device)
        return self.json("run", file, *words, *flags, *device, status=status)

    def refusal(self, *settings, **options):
        """The message for bad input, which must leave every file as it was."""
        before = self.contents()
        message = self.run(*settings, status=2, **options)["error"]
        assert message in self.stderr
        assert self.contents() == before
        return message

    def run_alone(self, *settings, **options):
        """Runs on one rank, into the folder `alone`."""
        ranks, self.ranks = self.ranks, 1
        summary = self.run(*settings, "output.folder=alone", **options)
        self.ranks = ranks
        return summary

    def expect_as_alone(self, *settings, file="melt.toml", **options):
        """Runs on its `ranks`, which must write what `run_alone` did."""
        summary = self.run(*settings, file=file, **options)
        assert summary["ranks"] == self.ranks
        assert kills.differences((self / file).with_suffix(".out"), self / "alone") == []
        return summary

    def warnings(self):
        return [line for line in self.stderr.splitlines() if line.startswith("warning")]

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def table(self, name="melt.out/log.csv"):
        with (self / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def column(self, name, stage=None):
        """The log's numbers, of one stage or of all."""
        return np.array([float(row[name]) for row in self.table() if stage in (None, row["stage"])])


@pytest.fixture
def work(tmp_path, tmp_path_factory):
    return Workspace(tmp_path, tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=["cpu", "gpu"])
def device(request, work):
    """Makes `work` run on the processor, and then on a card."""
    if request.param == "gpu" and (obstacle := work.json("devices")["gpu_obstacle"]):
        required = os.environ.get("WARPSTEP_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)(f"No GPU: {obstacle}")
    work.device = request.param
    return request.param


@pytest.fixture
def mpi(work):
    """Skips where `work.ranks` cannot be more than one."""
    if not (shutil.which("mpirun") and work.json("devices")["mpi"]):
        pytest.skip("No mpirun, or a build without MPI")


@pytest.fixture
def data():
    folder = Path(os.environ.get("WARPSTEP_DATA", ROOT / "../shared/data")).resolve()
    if not folder.exists():
        pytest.skip(f"No reference data at {folder}")
    return folder
