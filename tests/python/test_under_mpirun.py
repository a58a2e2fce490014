"""Scripts under mpirun. Starting Python is slow, so each makes several runs."""

import json
import shutil
from pathlib import Path

import pytest
import warpstep
from tool_support import LIQUID

PRELUDE = """
import glob, json, logging, os, signal, subprocess, sys, threading, time, types, warnings
import warpstep

rank = warpstep.rank()
seen = {}

def run(folder, steps=60, **options):
    changes = {"stage.1.steps": steps, **options.pop("set", {})}
    return warpstep.run("a.toml", set=changes, folder=folder, device="cpu", threads=1, **options)

def raised(work):
    try:
        work()
    except BaseException as error:
        return [type(error).__name__, str(error)]

def signal_once(file, number):
    def send():
        while not glob.glob(file, recursive=True):
            time.sleep(0.01)
        os.kill(os.getpid(), number)
    threading.Thread(target=send).start()
"""


@pytest.fixture(autouse=True)
def _run_file():
    Path("a.toml").write_text(LIQUID.replace("cells = 3", "cells = 5"), encoding="utf-8")


@pytest.fixture
def mpi():
    if not (shutil.which("mpirun") and warpstep.devices()["mpi"]):
        pytest.skip("No mpirun, or a build without MPI")


@pytest.fixture
def seen_by(mpi, python):
    """What each of so many ranks has put into `seen`."""

    def run(ranks, script):
        python(f"{PRELUDE}{script}\njson.dump(seen, open(f'{{rank}}.json', 'w'))", ranks=ranks)
        return [json.loads(Path(f"{rank}.json").read_text()) for rank in range(ranks)]

    return run


def lone_hash(steps=60):
    changes = {"stage.1.steps": steps}
    return warpstep.run("a.toml", set=changes, folder=f"lone{steps}", device="cpu").state_hash


def test_a_lone_process_is_the_first_of_one_and_may_ask_to_share():
    assert (warpstep.rank(), warpstep.rank_count()) == (0, 1)
    assert warpstep.run("a.toml", share=True).ranks == 1
    with pytest.raises(TypeError, match="share is of type str"):
        warpstep.run("a.toml", share="no")


def test_all_ranks_get_one_result_or_one_exception_and_only_the_first_speaks(seen_by):
    first, *others = seen_by(
        3,
        """
notes = []
logging.getLogger("warpstep").setLevel("INFO")
logging.getLogger("warpstep").addFilter(notes.append)
doubtful = {"pair.0.sigma": [[1.0, 0.8], [0.8, 0.88]]}

result = run("whole")
seen["summary"], seen["rows"] = result.summary, len(result.log["step"])
seen["count"] = warpstep.rank_count()
seen["input"] = raised(lambda: run("bad", set={"system.cels": 3}))
seen["run"] = raised(lambda: run("wild", set={"stage.0.dt": 0.5}))
with warnings.catch_warnings(record=True) as warned:
    run("doubtful", set=doubtful)
with warnings.catch_warnings():
    warnings.simplefilter("error")
    seen["warning"] = raised(lambda: run("strict", set=doubtful))
seen["scan"] = warpstep.scan("a.toml", replicas=2, folder="scan", device="cpu").summary
seen["live"] = warpstep.Ensemble(
    system=dict(G=1.0, elements="jacobi", angles="deg", copies=2),
    body=[dict(mass=1.0), dict(mass=1e-3, a=1.0)],
    device="cpu",
).summary["ranks"]
seen["spoke"] = [bool(notes), bool(warned)]
""",
    )
    assert first.pop("spoke") == [True, True]
    assert [other.pop("spoke") for other in others] == [[False, False]] * 2
    assert others == [first] * 2
    assert first["count"] == first["summary"]["ranks"] == first["scan"]["ranks"] == 3
    assert first["summary"]["state_hash"] == lone_hash()
    assert first["live"] == 1
    kinds = [first[name][0] for name in ("input", "run", "warning")]
    assert kinds == ["InputError", "RunError", "InputWarning"]


def test_a_signal_to_one_rank_raises_on_all_and_leaves_a_checkpoint(seen_by):
    first, second = seen_by(
        2,
        """
signal.signal(signal.SIGINT, signal.default_int_handler)
if rank == 1:
    signal_once("int/**/log.csv", signal.SIGINT)
seen["int"] = raised(lambda: run("int", steps=10**12, set={"scan.replicas": 2}))
if rank == 0:
    signal_once("term/log.csv", signal.SIGTERM)
seen["term"] = raised(lambda: run("term", steps=10**12))
seen["ranks"] = run("after").ranks
assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
""",
    )
    assert first == second
    assert first == {"int": ["KeyboardInterrupt", ""], "term": ["SystemExit", "143"], "ranks": 2}
    assert list(Path("int").rglob("checkpoint.gsd"))
    assert Path("term/checkpoint.gsd").exists()


def test_a_device_or_threads_that_one_rank_refuses_raises_on_all_and_keeps_them_in_step(seen_by):
    first, second = seen_by(
        2,
        """
seen["threads"] = raised(lambda: warpstep.run("a.toml", device="cpu", threads=1 - 2 * rank))[0]
seen["device"] = raised(lambda: warpstep.run("a.toml", device=["cpu", 3][rank]))[0]
seen["ranks"] = run("after").ranks
""",
    )
    assert first == second == {"threads": "InputError", "device": "TypeError", "ranks": 2}


def test_ranks_with_runs_of_their_own_make_them_alone_however_many(seen_by):
    first, second = seen_by(
        2,
        """
seen["own"] = [run(f"own{rank}-{n}", steps=10 + rank).summary for n in range(1 + 2 * rank)]
seen["asked"] = run("asked", share=True).ranks
seen["differs"] = raised(lambda: run(f"differs{rank}", share=True))
if rank == 0:
    command = [sys.executable, "-m", "warpstep", "run", "a.toml", "--json", "--device=cpu"]
    seen["child"] = json.loads(subprocess.check_output(command))["ranks"]
    seen["left"] = raised(lambda: run("left", share=True))
""",
    )
    for steps, own, count in [(10, first["own"], 1), (11, second["own"], 3)]:
        assert [(run["ranks"], run["state_hash"]) for run in own] == [(1, lone_hash(steps))] * count
    assert first["asked"] == second["asked"] == 2
    assert first["differs"] == second["differs"] == first["left"]
    assert first["left"][0] == "InputError"
    assert first["child"] == 1


def test_a_script_with_mpi4py_and_other_threads_run_alone_unless_asked(seen_by):
    first, second = seen_by(
        2,
        """
if rank == 0:  # Each would wait for the other rank if it tried to share.
    seen["kept"] = run("kept", share=False).ranks
    thread = threading.Thread(target=lambda: seen.update(thread=run("thread").ranks))
    thread.start()
    thread.join()
sys.modules["mpi4py.MPI"] = types.ModuleType("MPI")
if rank == 0:
    seen["own"] = run("own").ranks
seen["asked"] = run("asked", share=True).ranks
""",
    )
    assert first == {"kept": 1, "thread": 1, "own": 1, "asked": 2}
    assert second == {"asked": 2}


@pytest.mark.usefixtures("mpi")
def test_an_uncaught_exception_on_one_rank_ends_the_others(python):
    python(PRELUDE + "run('a')\n1 / (1 - rank)\ntime.sleep(1000)", ranks=2, status=1)
    assert python.stderr.count("ZeroDivisionError") == 1


@pytest.mark.usefixtures("mpi")
def test_a_follower_that_runs_out_of_memory_ends_all_ranks_with_one_message(python):
    script = """
import resource
def planets(copies):
    changes = {"system.copies": copies, "stage.0.orbits": 1}
    warpstep.run(warpstep.example("planets"), set=changes, device="cpu", threads=1, overwrite=True)
planets(2)
if rank == 1:
    taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (taken + 5_000_000,) * 2)
print(raised(lambda: planets(200_000)))
"""
    assert python(PRELUDE + script, ranks=2, status=1) == ""
    assert python.stderr.count("On rank 1: Out of memory") == 1


@pytest.mark.usefixtures("mpi")
def test_the_command_shares_a_run_and_reports_once(python):
    command = "import sys, warpstep.__main__ as m; sys.exit(m.main())"
    summary = json.loads(python(command, "run", "a.toml", "--json", "--device=cpu", ranks=2))
    assert (summary["ranks"], summary["state_hash"]) == (2, lone_hash())
    python(command, "run", "a.toml", ranks=2, status=2)
    assert python.stderr.count("--overwrite") == 1


def test_ranks_that_cannot_be_joined_are_refused_unless_they_are_meant_to_run_alone(
    python, monkeypatch
):
    """A build with MPI sees one rank, as under the mpirun of another. One without sees none."""
    monkeypatch.setenv("PMI_RANK", "2")
    monkeypatch.setenv("PMI_SIZE", "4")
    python(
        PRELUDE
        + """
assert (rank, warpstep.rank_count()) == (2, 4)
kind, message = raised(lambda: run("a"))
assert kind == "InputError" and "started on 4 ranks" in message and not os.path.exists("a")
assert run("a", share=False).ranks == 1
os.environ["WARPSTEP_MPI"] = "0"
assert run("b").ranks == warpstep.rank_count() == 1
"""
    )
