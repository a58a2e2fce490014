"""Molecular dynamics under mpirun, and what every run on several ranks does."""

import json
import signal

import kills
import pytest
from launcher import catches, launched, megabytes_of, report_of, signal_rank

pytestmark = pytest.mark.usefixtures("mpi")

ENDLESS = ("system.cells=8", "stage.0.steps=1e9", "output.log_every=10")

# By the example that each starts from. Halos hold only a part of each system.
CASES = {
    "kremer-grest": [
        "system.chains=80",
        "stage.0.steps=300",
        "stage.1.steps=100",
        "stage.2.time=1",
        "stage.2.output.frames_every=40",
    ],
    "slab": ["system.cells=[8, 8, 2]", "stage.0.steps=150", "output.frames_every=60"],
    "melt": [
        "system.cells=[7, 7, 16]",
        "stage.0={ method = 'npt', temperature = 1.2, pressure = 4, dt = 0.005, steps = 120 }",
        "output.frames_every=50",
    ],
}


def wait_for_rows(work, process):
    kills.wait_until(process, lambda: kills.bytes_written(work / "melt.out") > 3000)


@pytest.mark.parametrize("example", CASES)
def test_any_number_of_ranks_writes_the_same_files(work, device, example):
    work.write(work.call("example", example))
    work.run_alone(*CASES[example])
    for work.ranks in (2, 3, 4, 8):
        work.expect_as_alone(*CASES[example])


def test_two_particles_leave_most_ranks_empty(work, device):
    work.write('2\nLattice="20 0 0 0 20 0 0 0 20"\nA 0 0 0\nA 1.2 0 0\n', "pair.xyz")
    work.start_from("pair.xyz")
    work.run_alone()
    work.ranks = 4
    work.expect_as_alone()


def test_each_resumption_may_have_another_number_of_ranks(work, device):
    work.write((kills.RUN_FILES / "md.toml").read_text())
    work.run_alone()
    for work.ranks in (3, 1, 4):
        work.run(flags=("--resume", "--max-seconds", 1e-9), status=128 + signal.SIGALRM)
        assert work.stderr.count("Out of time") == 1
    work.ranks = 2
    work.expect_as_alone(flags=("--resume",))


def test_a_run_that_lost_a_rank_resumes_to_the_same_bits(work, device):
    keys = [*ENDLESS, "output.checkpoint_seconds=0.01"]
    with launched(work, 3, *keys) as process:
        kills.wait_until(process, (work / "melt.out/checkpoint.previous.gsd").exists)
        signal_rank(work, 1, signal.SIGKILL)
        process.communicate(timeout=120)
    assert process.returncode != 0
    keys.append(f"stage.0.steps={10 * len(work.table()) + 30}")  # Past every checkpoint.
    work.run_alone(*keys)
    work.ranks = 2
    work.expect_as_alone(*keys, flags=("--resume",))
    assert "Resuming from" in work.stderr


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_signals_to_one_follower_reach_the_run(work, device, stop):
    with launched(work, 3, *ENDLESS) as process:
        wait_for_rows(work, process)
        signal_rank(work, 1, signal.SIGUSR1)
        kills.wait_until(process, (work / "melt.out/checkpoint.gsd").exists)
        signal_rank(work, 1, stop)
        step = report_of(work, process, 128 + stop)["step"]
    assert work.stderr.count("Interrupted") == 1
    keys = [*ENDLESS, f"stage.0.steps={step + 25}"]
    work.run_alone(*keys)
    work.expect_as_alone(*keys, flags=("--resume",))
    assert f"at step {step}." in work.stderr


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGUSR1, 0), (signal.SIGINT, 130)])
def test_a_signal_is_heard_while_other_ranks_are_still_to_start(work, sent, status):
    with launched(work, ["until [ -e go ]; do sleep 0.01; done", ""]) as process:
        kills.wait_until(process, lambda: catches(work, 1, sent))
        signal_rank(work, 1, sent)
        work.write("", "go")
        report = report_of(work, process, status)
    assert report["finished"] if status == 0 else "before the start" in report["error"]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("example", "keys"),
    [
        ("melt", ["system.cells=56", "stage.0.steps=1", "output.frames_every=0"]),
        ("planets", ["system.copies=90000", "stage.0.orbits=0.1"]),
    ],
)
def test_ranks_make_a_run_that_is_past_the_limit_of_one_process(work, example, keys):
    work.write(work.call("example", example))
    work.device = "cpu"
    limit = "ulimit -d 250000"
    with launched(work, [limit], *keys) as process:
        assert "may use 0.256 GB" in report_of(work, process, 2)["error"]
    with launched(work, [limit] * 4, *keys) as process:
        assert report_of(work, process, 0)["finished"]


@pytest.mark.parametrize(
    ("setting", "status"), [("stage.0.dt=0.08", 1), ("system.cels=3", 2), ("pair.0.sigma=1e9", 2)]
)
def test_an_error_is_that_of_one_process_and_is_told_once(work, device, setting, status):
    message = work.run(setting, status=status)["error"]
    work.ranks = 3
    assert work.run(setting, status=status)["error"] == message
    assert work.stderr.count("error:") == 1


@pytest.mark.parametrize(
    ("cells", "status", "cause"),
    [(52, 1, "Out of memory"), (56, 2, "351232 particles with about 55 neighbours each need")],
)
def test_a_follower_short_of_memory_ends_all_with_one_message(work, cells, status, cause):
    work.device = "cpu"
    with launched(work, ["", "ulimit -d 90000"], f"system.cells={cells}") as process:
        assert f"On rank 1: {cause}" in report_of(work, process, status)["error"]
    assert work.stderr.count("error:") == 1


def test_domains_thinner_than_the_cutoff_are_refused_with_the_count_that_fits(work):
    work.ranks = 5
    flat = "system={ lattice = 'square', cells = 7, density = 1, dimensions = 2 }"
    assert "at most 4 ranks" in work.refusal(flat)
    work.ranks = 4
    assert work.run(flat)["ranks"] == 4


def test_all_take_the_vector_target_that_all_have(work):
    work.device = "cpu"
    least = work.json("devices")["cpu"]["vector_targets"][-1]
    with launched(work, ["", f"export WARPSTEP_VECTOR_TARGET={least}"]) as process:
        summary = report_of(work, process, 0)
    work.environment["WARPSTEP_VECTOR_TARGET"] = least
    assert work.run()["state_hash"] == summary["state_hash"]
    assert least in summary["device"]


@pytest.mark.parametrize("device", ["gpu"], indirect=True)
def test_a_mix_of_cards_and_processors_is_refused(work, device):
    work.device = "auto"
    with launched(work, ["", "export CUDA_VISIBLE_DEVICES="]) as process:
        assert "--device cpu" in report_of(work, process, 2)["error"]
    assert not (work / "melt.out").exists()


def test_ranks_that_are_given_different_runs_make_their_own(work):
    preludes = [f'set -- "$@" --set output.folder={name}' for name in ("first", "second")]
    with launched(work, preludes) as process:
        _, stderr = process.communicate(timeout=120)
    assert process.returncode == 0
    assert stderr.count("each runs alone") == 1
    assert json.loads((work / "first/summary.json").read_text())["ranks"] == 1
    assert kills.differences(work / "first", work / "second") == []


@pytest.mark.unsanitized
def test_no_rank_holds_the_whole_system_while_it_steps(work):
    def resident_while_stepping(ranks, cells):
        keys = (*ENDLESS, f"system.cells={cells}", "output.log_every=1", "plan.skin=0.3")
        folder = f"{ranks}-{cells}"
        with launched(work, ranks, *keys, f"output.folder={folder}") as process:
            kills.wait_until(process, lambda: kills.bytes_written(work / folder) > 2000)
            return max(megabytes_of(work, rank)[0] for rank in range(ranks))

    work.device = "cpu"
    # Ghosts are 27% of a rank's particles on two ranks, and 50% on eight.
    assert resident_while_stepping(8, 60) < 0.4 * resident_while_stepping(2, 60)
