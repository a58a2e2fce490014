"""Ensembles whose systems are shared out over several ranks."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from ensemble_support import Ensembles
from launcher import launched
from test_ensemble_resume import CROWDED, METHODS, OUTPUT, TAKE_UP
from test_scan import wait_until

pytestmark = pytest.mark.usefixtures("mpi")

# These hold timings, plans, or systems wherever they had got to.
TIMED = {"summary.json", "tuning.csv", "checkpoint.gsd", "checkpoint.previous.gsd"}
VARYING = {"device", "ranks", "plan", "seconds", "system_steps_per_second"}


@pytest.fixture
def ensemble(work, device):
    return Ensembles(work, device)


def outcome(work, ranks, *settings, flag="--overwrite"):
    """All that must not depend on the ranks."""
    work.ranks = ranks
    summary = work.run(*settings, file="e.toml", flags=[flag])
    assert summary["ranks"] == ranks
    files = (work / "e.out").iterdir()
    return {
        **{key: summary[key] for key in summary.keys() - VARYING},
        **{path.name: path.read_bytes() for path in files if path.name not in TIMED},
        "warnings": [line for line in work.stderr.splitlines() if line.startswith("warning")],
    }


def differences(one, other):
    return {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}


@contextlib.contextmanager
def under_way(work, ranks, *settings):
    """A run that has begun its log, and a function from a rank to its process's id."""
    shutil.copy(work / "e.toml", work / "melt.toml")
    preludes = [f"echo $$ > id{rank}" for rank in range(ranks)]
    flags = ["--resume", "--quiet"]
    with launched(work, preludes, "output.folder=e.out", *settings, flags=flags) as process:
        wait_until((work / "e.out/log.csv").exists, process)
        yield process, lambda rank: int((work / f"id{rank}").read_text())


def test_every_method_and_output_is_the_same_on_any_number_of_ranks(ensemble):
    stages = [f"{method}\ntime = 15" for method in METHODS.values()]
    ensemble.write(CROWDED, *stages[:2], TAKE_UP, *stages[2:], more=OUTPUT)
    alone = outcome(ensemble.work, 1)
    assert {"merge", "stop"} <= set(ensemble.words("events", "action"))
    assert {"transits.csv", "rv.csv", "extremes.csv", "snapshots.csv", "frames.gsd"} <= set(alone)
    for ranks in (2, 3, 4, 8):
        assert not differences(outcome(ensemble.work, ranks), alone)


@pytest.mark.parametrize("systems", [2, 23])
def test_a_table_keeps_its_labels_ids_and_order_of_rows(ensemble, systems):
    rng = np.random.default_rng(1)
    rows = ["system,id,mass,x,y,z,vx,vy,vz"]
    for body in range(6):
        for system in range(systems):
            if body > (system + 1) % 6:
                continue
            a = 1 + 0.4 * body
            speed = rng.uniform(0.8, 1.6) / a**0.5
            state = f"{rng.choice([0, 1e-3])},{a},0,0,0,{speed},0" if body else "1,0,0,0,0,0,0"
            rows.append(f"star {99 - system},{7 * body + system},{state}")
    stages = ['method = "radau"\ntime = -30', 'method = "wh"\ndt = 0.3\ntime = 40']
    more = '[stop]\nejection = { distance = 9, action = "remove" }\n[output]\nlog_every = 4'
    ensemble.start("\n".join(rows), *stages, more=more)
    assert not differences(outcome(ensemble.work, 3), outcome(ensemble.work, 1))


def test_swarm_ng_text_keeps_its_states_and_attributes(work):
    text = "SwarmDataFile 2\n2 9 2 1\n"
    for system in range(9):
        text += f"{50 - system} {system / 4} {system % 4 - 1} {system}.25 {system}.5\n"
        text += f"1 0 0 0 0 0 0 0.00{system}\n1e-3 1.{system} 0 0 0 1 0 0.000{system}\n"
    Ensembles(work).start(text, 'method = "hermite"\ntime = 3', more="[output]\nswarm = true")
    work.device = "cpu"
    alone = outcome(work, 1)
    assert alone["active"] == 4
    assert not differences(outcome(work, 4), alone)


def test_a_run_of_many_pieces_is_made_longer_on_other_ranks(ensemble):
    work = ensemble.work
    ensemble.write(CROWDED, f"{METHODS['wh']}\ntime = 9", more=OUTPUT)
    keys = ["system.copies=1000", "output.snapshots=false"]
    alone = outcome(work, 1, *keys)
    outcome(work, 3, *keys, "stage.0.time=8")
    assert (work / "e.out/checkpoint.gsd").stat().st_size > 6 << 20

    shorter = {"file": "e.toml", "flags": ["--resume"]}
    assert "stage.time" in work.refusal(*keys, "stage.0.time=7.5", **shorter)
    assert not differences(outcome(work, 2, *keys, flag="--resume"), alone)


def test_a_run_that_is_stopped_and_killed_goes_on_with_other_ranks(ensemble):
    work = ensemble.work
    ensemble.write(CROWDED, f"{METHODS['wh']}\ntime = 1e9", TAKE_UP, more=OUTPUT)

    def rows():
        log = work / "e.out/log.csv"
        return log.read_text().count("\n") if log.exists() else 0

    for ranks, sent in [(3, signal.SIGTERM), (4, signal.SIGKILL)]:
        enough = rows() + 10
        with under_way(work, ranks, "output.checkpoint_seconds=0.002") as (process, id_of):
            wait_until(lambda least=enough: rows() >= least, process)
            os.kill(id_of(1), sent)
            assert process.wait(timeout=120) == 128 + sent
    # The stage ends a little past wherever the signals found it.
    length = f"stage.0.time={7 * rows() + 50}"
    resumed = outcome(work, 2, length, flag="--resume")
    assert "Resuming from" in work.stderr
    assert not differences(resumed, outcome(work, 1, length))


def megabytes(process_id):
    """What a process has allocated and holds now, and the most that it has held."""
    text = Path(f"/proc/{process_id}/status").read_text(encoding="utf-8")
    sizes = {name: int(size) / 1e3 for name, size in re.findall(r"(\w+):\s+(\d+) kB", text)}
    return sizes["RssAnon"], sizes["VmHWM"] - sizes["RssFile"] - sizes["RssShmem"]


@pytest.mark.unsanitized
def test_memory_falls_with_the_ranks_even_on_the_leader_after_output(work):
    Ensembles(work).example("planets")
    work.device = "cpu"
    keys = ["system.copies=62500", "stage.0.orbits=1e9", "output.frames_every=1e9"]
    ranks = 4
    lone_process = 100  # While it steps, at 1.6 kB a system.
    with under_way(work, ranks, *keys) as (process, id_of):
        wait_until((work / "e.out/frames.gsd").exists, process)
        os.kill(id_of(0), signal.SIGUSR1)
        wait_until((work / "e.out/checkpoint.gsd").exists, process)
        deadline = time.monotonic() + 60
        while max(megabytes(id_of(rank))[0] for rank in range(ranks)) > lone_process / ranks + 12:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        peaks = [megabytes(id_of(rank))[1] for rank in range(ranks)]
        os.kill(id_of(0), signal.SIGKILL)
    assert peaks[0] < lone_process
    assert max(peaks[1:]) < 2 * lone_process / ranks + 12
