"""Ensembles whose systems are shared out over several ranks."""

import signal
import time

import numpy as np
import pytest
from ensemble_support import Ensembles
from launcher import launched, megabytes_of, signal_rank
from test_ensemble_resume import CROWDED, METHODS, OUTPUT, TAKE_UP
from test_scan import wait_until

pytestmark = pytest.mark.usefixtures("mpi")

FILE = {"file": "e.toml"}
RESUME = {**FILE, "flags": ["--resume"]}


@pytest.fixture
def ensemble(work, device):
    return Ensembles(work, device)


def expect_as_alone_on(counts, work):
    """Returns the summary of one rank."""
    summary, warnings = work.run_alone(**FILE), work.warnings()
    for work.ranks in counts:
        work.expect_as_alone(**FILE)
        assert [line.replace("e.out/", "alone/") for line in work.warnings()] == warnings
    return summary


def test_every_method_and_output_is_the_same_on_any_number_of_ranks(ensemble):
    stages = [f"{method}\ntime = 15" for method in METHODS.values()]
    ensemble.write(CROWDED, *stages[:2], TAKE_UP, *stages[2:], more=OUTPUT)
    expect_as_alone_on([2, 3, 4, 8], ensemble.work)
    assert {"merge", "stop"} <= set(ensemble.words("events", "action"))
    assert all(ensemble.table(name) for name in ("transits", "rv", "extremes", "snapshots"))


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
    expect_as_alone_on([3], ensemble.work)


def test_swarm_ng_text_keeps_its_states_and_attributes(work):
    text = "SwarmDataFile 2\n2 9 2 1\n"
    for system in range(9):
        text += f"{50 - system} {system / 4} {system % 4 - 1} {system}.25 {system}.5\n"
        text += f"1 0 0 0 0 0 0 0.00{system}\n1e-3 1.{system} 0 0 0 1 0 0.000{system}\n"
    Ensembles(work).start(text, 'method = "hermite"\ntime = 3', more="[output]\nswarm = true")
    work.device = "cpu"
    assert expect_as_alone_on([4], work)["active"] == 4


def test_a_run_of_many_pieces_is_made_longer_on_other_ranks(ensemble):
    work = ensemble.work
    ensemble.write(CROWDED, f"{METHODS['wh']}\ntime = 9", more=OUTPUT)
    keys = ["system.copies=1000", "output.snapshots=false"]
    work.run_alone(*keys, **FILE)
    work.ranks = 3
    work.run(*keys, "stage.0.time=8", **FILE)
    assert (work / "e.out/checkpoint.gsd").stat().st_size > 6 << 20

    assert "stage.time" in work.refusal(*keys, "stage.0.time=7.5", **RESUME)
    work.ranks = 2
    work.expect_as_alone(*keys, **RESUME)


def test_a_run_that_is_stopped_and_killed_goes_on_with_other_ranks(ensemble):
    work = ensemble.work
    ensemble.write(CROWDED, f"{METHODS['wh']}\ntime = 1e9", TAKE_UP, more=OUTPUT)

    def rows():
        log = work / "e.out/log.csv"
        return log.read_text().count("\n") if log.exists() else 0

    for ranks, sent in [(3, signal.SIGTERM), (4, signal.SIGKILL)]:
        enough = rows() + 10
        with launched(work, ranks, "output.checkpoint_seconds=0.002", **RESUME) as process:
            wait_until(lambda least=enough: rows() >= least, process)
            signal_rank(work, 1, sent)
            assert process.wait(timeout=120) == 128 + sent
    # The stage ends a little past wherever the signals found it.
    length = f"stage.0.time={7 * rows() + 50}"
    work.run_alone(length, **FILE)
    work.ranks = 2
    work.expect_as_alone(length, **RESUME)
    assert "Resuming from" in work.stderr


@pytest.mark.unsanitized
def test_memory_falls_with_the_ranks_even_on_the_leader_after_output(work):
    Ensembles(work).example("planets")
    work.device = "cpu"
    keys = ["system.copies=62500", "stage.0.orbits=1e9", "output.frames_every=1e9"]
    ranks = 4
    lone_process = 100  # While it steps, at 1.6 kB a system.
    with launched(work, ranks, *keys, **FILE) as process:
        wait_until((work / "e.out/frames.gsd").exists, process)
        signal_rank(work, 0, signal.SIGUSR1)
        wait_until((work / "e.out/checkpoint.gsd").exists, process)
        deadline = time.monotonic() + 60
        while max(megabytes_of(work, rank)[0] for rank in range(ranks)) > lone_process / ranks + 12:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        peaks = [megabytes_of(work, rank)[1] for rank in range(ranks)]
        signal_rank(work, 0, signal.SIGKILL)
    assert peaks[0] < lone_process
    assert max(peaks[1:]) < 2 * lone_process / ranks + 12
