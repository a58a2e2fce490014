"""A star cluster under mpirun writes what one rank writes."""

import signal
import time

from test_cluster_resume import BUSY, RESUME, results, unbroken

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


def but_for_ranks(results):
    return {key: value for key, value in results.items() if key not in ("ranks", "device")}


def share_every_block(device):
    return "plan.shared_pairs=0" if device == "gpu" else "plan.source_parts=8"


def test_any_number_of_ranks_writes_the_files_of_one(work, mpi, device):
    work.write(SPHERE)
    expected = but_for_ranks(unbroken(work, "plan.source_parts=2"))
    assert "plan.source_parts = 2 is ignored" in work.stderr
    for work.ranks, pins in (2, []), (4, [share_every_block(device)]):
        summary = work.run(*pins)
        assert summary["ranks"] == work.ranks
        assert but_for_ranks(results(work, summary)) == expected


def test_a_stopped_run_goes_on_with_other_ranks(work, mpi, device):
    work.write(BUSY)
    work.ranks = 2
    words = ["--set", "stage.1.time=1e4", "--set", "output.checkpoint_seconds=1e-9"]
    with work.popen("run", "melt.toml", "--device", device, *words) as process:
        try:
            while process.poll() is None and not (work / "melt.out/checkpoint.gsd").exists():
                time.sleep(0.001)
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)
        finally:
            process.kill()
    length = f"stage.1.time={work.column('time')[-1] + 0.5}"
    work.ranks = 3
    resumed = but_for_ranks(results(work, work.run(length, share_every_block(device), **RESUME)))
    assert "Resuming from" in work.stderr
    assert resumed["mergers"] > 0
    work.ranks = 1
    assert resumed == but_for_ranks(unbroken(work, length))
