"""The package as a script meets it: from build/python, or installed if WARPSTEP_INSTALLED=1."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from launcher import MPI_ENVIRONMENT, mpirun

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = [] if os.environ.get("WARPSTEP_INSTALLED") == "1" else [str(ROOT / "build/python")]
sys.path[:0] = PACKAGE


@pytest.fixture(autouse=True)
def _own_folder_and_cache(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WARPSTEP_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def python():
    """Runs code in a fresh interpreter, and returns what it printed. It keeps `stderr`."""

    def run(code, *arguments, status=0, ranks=1):
        path = os.pathsep.join([*PACKAGE, *filter(None, [os.environ.get("PYTHONPATH")])])
        done = subprocess.run(
            [
                *(mpirun(ranks) if ranks > 1 else []),
                sys.executable,
                "-c",
                code,
                *map(str, arguments),
            ],
            env={**os.environ, **MPI_ENVIRONMENT, "PYTHONPATH": path, "MPLBACKEND": "agg"},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        run.stderr = done.stderr
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


@pytest.fixture
def ctrl_c():
    """Presses it in a twentieth of a second. A job in the background would ignore it."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    yield timer.start
    timer.cancel()
    signal.signal(signal.SIGINT, usual)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    import warpstep

    if request.param == "gpu" and (obstacle := warpstep.devices()["gpu_obstacle"]):
        required = os.environ.get("WARPSTEP_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)(f"No GPU: {obstacle}")
    return request.param


@pytest.fixture
def data():
    folder = Path(os.environ.get("WARPSTEP_DATA", ROOT / "../shared/data")).resolve()
    if not folder.exists():
        pytest.skip(f"No reference data at {folder}")
    return folder
