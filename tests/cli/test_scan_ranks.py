"""Scans whose runs are dealt out to several ranks."""

import json
import signal

import pytest
from launcher import launched, report_of, signal_rank
from test_scan import CLUSTER, LIQUID, LONG, PLANETS, column, wait_until

pytestmark = pytest.mark.usefixtures("mpi")

UNEVEN = ["system.cells=$cells", "scan.grid.cells=[3, 4]", "scan.replicas=3"]


@pytest.fixture
def scan(work):
    work.write(LIQUID)
    work.device = "cpu"
    return work


def test_any_number_of_ranks_writes_the_same_folders(scan, device):
    keys = [*UNEVEN, "output.frames_every=20"]
    scan.run_alone(*keys)
    for scan.ranks in (2, 3, 4, 8):
        scan.expect_as_alone(*keys)
        assert "work for only" not in scan.stderr


@pytest.mark.parametrize("text", [CLUSTER, PLANETS], ids=["cluster", "ensemble"])
def test_gravity_is_dealt_out_too(work, device, text):
    work.write(text)
    work.run_alone()
    work.ranks = 3
    work.expect_as_alone()


def test_each_ladder_stays_on_a_rank_and_idle_ranks_draw_a_note(scan, device):
    keys = ["scan.grid.T=[1.0, 1.02, 1.04]", "scan.replicas=2", "scan.tempering.every=5"]
    scan.run_alone(*keys)
    scan.ranks = 3
    scan.expect_as_alone(*keys)
    assert set(column(scan, "hold.exchange_acceptance")) - {"", "0"}
    assert "only 2 of the 3 ranks, since each tempering ladder stays on one" in scan.stderr


def test_failures_and_warnings_are_told_as_by_one_process(scan):
    keys = ["stage.0.dt=$dt", "vars.T=1", "scan.grid={ dt = [0.005, 0.19, 0.003] }"]
    keys.append("output.dump=true")
    scan.run_alone(*keys)
    heard = [line.replace("alone/", "melt.out/") for line in scan.warnings()]
    scan.ranks = 3
    scan.expect_as_alone(*keys)
    assert column(scan, "status") == ["finished", "failed", "finished"]
    assert scan.warnings() == heard
    assert scan.stderr.count("LAMMPS dump") == scan.stderr.count("(dt = 0.19) failed") == 1


def test_the_first_bad_point_is_refused_whichever_rank_meets_it(scan):
    message = scan.refusal("scan.grid.T=[1, 2, -3, -4]")
    scan.ranks = 3
    assert scan.refusal("scan.grid.T=[1, 2, -3, -4]") == message
    assert scan.stderr.count(message) == 1


def test_free_ranks_take_the_other_runs_and_a_followers_signals_reach_all(scan):
    keys = ["vars.T=1", "stage.0.steps=$n", "output.log_every=1000"]
    keys.append("scan.grid={ n = [1e9, 10, 10, 10, 1e9, 10] }")
    busy = ["running", "finished", "finished", "finished", "running", "waiting"]
    with launched(scan, 2, *keys) as process:
        wait_until((scan / "melt.out/run-0004/log.csv").exists, process)
        wait_until(lambda: column(scan, "status") == busy, process)
        signal_rank(scan, 1, signal.SIGUSR1)
        for run in ("run-0000", "run-0004"):
            wait_until((scan / "melt.out" / run / "checkpoint.gsd").exists, process)
        signal_rank(scan, 1, signal.SIGTERM)
        assert report_of(scan, process, 128 + signal.SIGTERM)["unfinished_runs"] == 3
    assert column(scan, "status") == [status.replace("running", "stopped") for status in busy]
    assert scan.stderr.count("Interrupted") == 1


def test_a_time_limit_stops_the_runs_of_every_rank(scan):
    scan.ranks = 2
    flags = ("--max-seconds", 0.5)
    assert not scan.run(*LONG, "scan.replicas=2", flags=flags, status=142)["finished"]
    assert column(scan, "status")[2:] == ["waiting", "waiting"]
    assert "running" not in column(scan, "status")
    assert scan.stderr.count("Out of time") == 1


def test_a_scan_that_lost_a_rank_resumes_on_other_ranks(scan, device):
    keys = [*LONG, "scan.replicas=2", "output.checkpoint_seconds=0.01"]
    with launched(scan, 2, *keys) as process:
        wait_until((scan / "melt.out/run-0001/checkpoint.gsd").exists, process)
        signal_rank(scan, 1, signal.SIGKILL)
        process.communicate(timeout=120)
    assert process.returncode != 0
    rows = max(log.read_text().count("\n") for log in scan.folder.glob("melt.out/*/log.csv"))
    keys.append(f"stage.0.steps={1000 * rows}")  # Past every checkpoint.
    scan.run_alone(*keys)
    scan.ranks = 3
    summary = scan.expect_as_alone(*keys, flags=("--resume",))
    scan.ranks = 2
    assert scan.run(*keys, flags=("--resume",)) == summary
    assert "4 of them had finished before" in scan.stderr


def test_a_followers_full_disk_stops_the_scan(scan):
    keys = [*LONG, "vars.T=1", "output.frames_every=$every", "scan.grid={ every = [0, 1, 0] }"]
    # In blocks of 512 bytes. MPI's shared memory is a file too, and must fit.
    with launched(scan, ["", "ulimit -f 20000"], *keys) as process:
        assert "frames.gsd: cannot write" in report_of(scan, process, 1)["error"]
    assert column(scan, "status")[1:] == ["failed", "waiting"]


def test_all_runs_take_the_vector_target_that_all_ranks_have(scan):
    least = scan.json("devices")["cpu"]["vector_targets"][-1]
    with launched(scan, ["", f"export WARPSTEP_VECTOR_TARGET={least}"]) as process:
        report_of(scan, process, 0)
    for run in ("run-0000", "run-0001"):
        assert least in json.loads((scan / "melt.out" / run / "summary.json").read_text())["device"]


@pytest.mark.parametrize("key", ["output.folder", "system.file"])
def test_a_rank_that_does_not_see_a_file_is_refused_before_anything_is_written(scan, key):
    # One path that leads each rank to a folder of its own, as a node's own disk does.
    scan.run("output.folder=first/melt.out")
    (scan / "second").mkdir()
    path = "/proc/self/fd/9/melt.out" + ("/run-0000/final.gsd" if key == "system.file" else "")
    setting = f"system={{ file = '{path}' }}" if key == "system.file" else f"{key}={path}"
    before = scan.contents()
    with launched(scan, ["exec 9< first", "exec 9< second"], setting) as process:
        message = report_of(scan, process, 2)["error"]
    assert message.startswith("Rank 1 does not see")
    assert path in message
    assert scan.contents() == before
