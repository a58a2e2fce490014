"""A star cluster under mpirun writes what one rank writes."""

import re
import signal

import kills
import pytest
from launcher import id_file, launched, megabytes_of, report_of, signal_rank
from test_cluster_resume import BUSY, RESUME

pytestmark = pytest.mark.usefixtures("mpi")

# Three leaves of sources on a CPU, and two branches on a card.
SPHERE = """\
kind = "cluster"
[system]
model = "plummer"
particles = 1100
softening = 1e-4
seed = 1
[[stage]]
time = 0.02
[output]
frames_every = 0.01
"""


def share_every_block(device):
    return "plan.pooled_pairs=0" if device == "gpu" else "plan.source_parts=8"


def test_any_number_of_ranks_writes_the_files_of_one(work, device):
    work.write(SPHERE)
    work.run_alone("plan.source_parts=2", "plan.pooled_pairs=0")
    assert "plan.source_parts = 2 is ignored" in work.stderr
    assert "plan.pooled_pairs = 0 is ignored" in work.stderr
    for work.ranks in (2, 3, 4, 8):
        work.expect_as_alone(*([share_every_block(device)] if work.ranks > 2 else []))


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_run_that_is_cut_short_goes_on_with_other_ranks(work, device, sent):
    work.write(BUSY)
    with launched(work, 2, "stage.1.time=1e4", "output.checkpoint_seconds=1e-9") as process:
        kills.wait_until(process, (work / "melt.out/checkpoint.gsd").exists)
        signal_rank(work, 1, sent)
        assert process.wait(timeout=120) == 128 + sent
    length = f"stage.1.time={0.25 * len(work.table()) + 0.5}"  # Past every checkpoint.
    assert work.run_alone(length)["mergers"] > 0
    work.ranks = 3
    work.expect_as_alone(length, share_every_block(device), **RESUME)
    assert "Resuming from" in work.stderr


def test_stars_that_fit_the_machine_once_are_refused_if_every_ranks_copy_does_not(work):
    work.write(SPHERE)
    work.run()  # Its results are the next thing to be refused for, so no memory is taken.
    most = float(re.search(r"at most about (\S+) ", work.refusal("system.particles=2e9"))[1])
    many = f"system.particles={int(0.7 * most)}"
    assert "--overwrite" in work.refusal(many, flags=())
    work.ranks = 4
    assert "GB of memory" in work.refusal(many, flags=())


def test_the_tuners_trials_outlast_a_change_of_its_knobs(work):
    def stop_with_new_trials(known):
        with launched(work, work.ranks, "stage.0.time=1e4", **RESUME) as process:
            wait_for_new_rows(process)
            signal_rank(work, 0, signal.SIGTERM)
            report_of(work, process, 128 + signal.SIGTERM)
        trials = work.table("melt.out/tuning.csv")
        assert [
            {name: row[name] for name in old} for row, old in zip(trials, known, strict=False)
        ] == known
        return trials

    def wait_for_new_rows(process):
        before = kills.bytes_written(work / "melt.out")
        kills.wait_until(process, lambda: kills.bytes_written(work / "melt.out") > before + 300_000)

    work.write(SPHERE)
    work.device = "cpu"
    trials = []
    for work.ranks in (1, 2, 1):
        trials = stop_with_new_trials(trials)
        assert trials
    assert all(None not in row and None not in row.values() for row in trials)
    assert trials[0]["source_parts"] == ""


@pytest.mark.unsanitized
def test_a_signal_to_a_follower_during_the_first_sum_gives_the_status_of_a_signal(work):
    def holds_the_stars():
        file = id_file(work, 1)
        return file.exists() and file.read_text() and megabytes_of(work, 1)[0] > 60

    work.write(SPHERE)
    work.device = "cpu"
    with launched(work, 2, "system.particles=6e5") as process:
        kills.wait_until(process, holds_the_stars)
        signal_rank(work, 1, signal.SIGTERM)
        assert "before the start" in report_of(work, process, 128 + signal.SIGTERM)["error"]
    assert not (work / "melt.out").exists()
