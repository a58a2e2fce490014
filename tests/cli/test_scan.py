"""Many runs from one run file."""

import itertools
import json
import resource
import signal
import time

import numpy as np
import pandas as pd
import pytest

LIQUID = """\
[system]
lattice = "fcc"
cells = 3
density = 0.8
temperature = "$T"
seed = 1
[[pair]]
potential = "lj"
epsilon = 1.0
sigma = 1.0
cutoff = 2.0
shift = "energy"
[[stage]]
name = "hold"
method = "nvt"
temperature = "$T"
tau = 0.2
dt = 0.005
steps = 40
[output]
log_every = 10
[scan]
grid = { T = [1.0, 1.5] }
"""

CLUSTER = """\
kind = "cluster"
[scan]
grid = { n = [16, 24] }
replicas = 2
[system]
model = "plummer"
particles = "$n"
seed = 1
softening = 0.01
[[stage]]
method = "hermite"
time = 0.25
"""

PLANETS = """\
kind = "ensemble"
[scan]
grid = { m = [1e-5, 1e-4] }
replicas = 2
[system]
G = 1.0
elements = "jacobi"
angles = "deg"
copies = 5
seed = 1
[[body]]
mass = 1.0
[[body]]
mass = "$m"
period = 1.0
e = { from = 0, to = 0.1 }
[[stage]]
method = "wh"
dt = 0.05
time = 2.0
"""

BATH = "temperature = '$T', dt = 0.002, steps = 30"
METHODS = [
    "method = 'nve', dt = 0.005, steps = 30",
    f"method = 'nvt', {BATH}",
    f"method = 'langevin', gamma = 1, {BATH}",
    "method = 'brownian', gamma = 1, temperature = '$T', dt = 1e-4, steps = 30",
    f"method = 'dpd', gamma = 1, cutoff = 1.5, {BATH}",
    f"method = 'npt', pressure = 1, {BATH}",
    f"method = 'sllod', shear_rate = 0.5, {BATH}",
    "method = 'fire', steps = 30",
]

LONG = ["stage.0.steps=1000000000", "output.log_every=1000"]


@pytest.fixture
def scan(work):
    work.write(LIQUID)
    work.device = "cpu"
    return work


def points(work):
    return work.table("melt.out/points.csv")


def column(work, name):
    return [row[name] for row in points(work)]


def threads(count):
    return ("--overwrite", "--threads", count)


def start(work, *settings, flags=(), **options):
    words = [word for setting in settings for word in ("--set", setting)]
    return work.popen(
        "run", "melt.toml", "--json", "--device", work.device, *words, *flags, **options
    )


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def assert_each_has_its_hash_alone(work):
    rows = points(work)
    assert len({row["state_hash"] for row in rows}) == len(rows)
    for row in rows:
        alone = work.run(file=f"melt.out/{row['folder']}/run.toml")
        assert alone["state_hash"] == row["state_hash"]


def test_a_run_has_the_hash_that_it_has_alone_under_every_method(scan, device):
    scan.write(LIQUID.replace("cells = 3", 'cells = "$cells"'))
    keys = [f"stage.{number}={{ {stage} }}" for number, stage in enumerate(METHODS)]
    keys.append("scan={ zip = { T = [1, 1.5, 2], cells = [3, 4, [3, 3, 5]] } }")
    hashes = {scan.run(*keys, flags=threads(count))["state_hash"] for count in (1, 2, 7)}
    assert len(hashes) == 1
    assert column(scan, "cells") == ["3", "4", "[3, 3, 5]"]
    assert_each_has_its_hash_alone(scan)


@pytest.mark.parametrize("text", [CLUSTER, PLANETS], ids=["cluster", "ensemble"])
def test_gravity_is_scanned_too(work, device, text):
    work.write(text)
    summary = work.run(flags=threads(2))
    assert summary["finished_runs"] == 4
    assert all(float(cell) < 1e-3 for cell in column(work, "0.energy_error"))
    assert_each_has_its_hash_alone(work)
    longer = work.run("stage.0.time=3", "output.folder=unbroken")
    assert work.run("stage.0.time=3", flags=("--resume",))["state_hash"] == longer["state_hash"]
    assert column(work, "state_hash") == [
        row["state_hash"] for row in work.table("unbroken/points.csv")
    ]


def test_the_summary_adds_up_the_runs(scan):
    summary = scan.run("scan.replicas=3")
    assert summary == json.loads((scan / "melt.out/summary.json").read_text())
    assert {"version", "device", "ranks", "time", "plan", "state_hash"} <= summary.keys()
    assert (summary["scan"], summary["runs"], summary["points"]) == (True, 6, 2)
    assert (summary["particles"], summary["steps"]) == (6 * 108, 6 * 40)
    assert summary["particle_steps_per_second"] * summary["seconds"] == pytest.approx(6 * 40 * 108)


@pytest.mark.parametrize("times", [[0.25, -0.25], [-0.25, 0.25]])
def test_the_furthest_time_does_not_depend_on_which_run_ends_first(work, times):
    work.write(CLUSTER)
    keys = ["vars.n=16", "stage.0.time=$t", f"scan={{ grid.t = {times} }}"]
    assert work.run(*keys, flags=("--threads", 1))["time"] == 0.25


def test_a_grid_is_crossed_with_a_zip_and_its_last_variable_changes_fastest(scan):
    keys = ["system.density=$rho", "pair.0.shift=$shift", "pair.0.epsilon=$ε", "stage.0.steps=0"]
    grid = "grid = { T = { from = 1, to = 4, points = 3, log = true }, 'ε' = [1, 2] }"
    scan.run(*keys, f"scan={{ {grid}, zip = {{ rho = [0.5, 0.8], shift = ['none', 'force'] }} }}")
    found = [((row["rho"], row["shift"]), float(row["T"]), row["ε"]) for row in points(scan)]
    assert found == list(itertools.product([("0.5", "none"), ("0.8", "force")], [1, 2, 4], "12"))
    for row in points(scan):
        assert float(row["hold.temperature"]) == pytest.approx(float(row["T"]))
        assert 108 / float(row["hold.volume"]) == pytest.approx(float(row["rho"]))


@pytest.mark.parametrize(
    "text",
    [
        'T,cells\n1.5,3\n2,"[3, 3, 4]"\n',
        "\ufeff# states\r\nT;cells;\r\n;;\r\n1,5;3;\r\n\r\n2;[3, 3, 4];",
        "T\tcells\n1.5\t3\n2\t[3, 3, 4]\n",
        "T  cells\n1.5  3\n2  [3,3,4]\n",
        "sep=;\nT;;cells\n1,5;;3\n2;;[3, 3, 4]\n",
    ],
)
def test_a_file_of_points_is_a_zip(scan, text):
    zipped = scan.run(
        "system.cells=$cells", "scan={ zip = { T = [1.5, 2], cells = [3, [3, 3, 4]] } }"
    )
    scan.write(text, "states.csv")
    summary = scan.run("system.cells=$cells", "scan={ file = 'states.csv' }")
    assert summary["state_hash"] == zipped["state_hash"]


def test_points_are_read_as_pandas_and_numpy_save_them(scan):
    states = {"T": [1.5, 2.0], "rho": [0.7, 0.8]}
    rows = np.transpose(list(states.values()))
    pd.DataFrame(states).to_csv(scan / "pandas.csv")
    np.savetxt(scan / "spaces.txt", rows, header="Two states\nT rho")
    np.savetxt(scan / "commas.csv", rows, header="T rho", delimiter=",")
    for name in ["pandas.csv", "spaces.txt", "commas.csv"]:
        scan.run("system.density=$rho", "stage.0.steps=0", f"scan={{ file = '{name}' }}")
        assert pd.read_csv(scan / "melt.out/points.csv")[["T", "rho"]].to_dict("list") == states


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("", "the scan is empty"),
        ("T\n", "the scan is empty"),
        ("1.0\n1.5\n", "states.csv:1: a column has no name"),
        ("T,T\n1,2\n", "two columns are named"),
        ("T,rho\n1,2\n3\n", "states.csv:3: the row has 1 cells"),
        ("T,rho\n,2\n", "states.csv:2: T has no value"),
        ("T,rho\n1,2\n", "rho = [2] is not used"),
        ("T\n[1\n", "states.csv:2:"),
        ("T\n1\nhot\n", 'run-0001 (T = "hot"), from states.csv:3'),
        ("T,rho\n1,\n", "states.csv:2: rho has no value"),
        (",T\n0.5,1\n", "states.csv:2: column 1 has no name"),
        ("My states\nT,rho\n1,2\n", "put a # before any title"),
        pytest.param("T\n" + "1\n" * 100_001, "at most 100000 runs", id="too long"),
    ],
)
def test_a_bad_file_of_points_is_refused(scan, text, part):
    scan.write(text, "states.csv")
    assert part in scan.refusal("scan={ file = 'states.csv' }")


@pytest.mark.parametrize(
    ("keys", "part"),
    [
        (["system.density=$t"], 'density = "$t" is not a variable. Did you mean "$T"?'),
        (["scan.grid.rho=[1]"], "scan.grid.rho = [1] is not used"),
        (["vars.rho=1"], "vars.rho = 1 is not used"),
        (["vars.a=$T", "system.density=$a"], "makes one variable of another"),
        (["scan={ zip = { T = [1, 2], rho = [1] } }"], "rho = [1] has 1 values, and T has 2"),
        (["scan.zip.T=[1]"], "is scanned twice"),
        (["scan={}"], "scan is empty"),
        (["scan.grid={}"], "scan.grid has no variables"),
        (["scan.grid.T=[]"], "scan.grid.T = [] is empty"),
        (["scan.grid.T=1"], "is one value"),
        (["scan.replicas=0"], "scan.replicas = 0 is too small"),
        (["scan.replica=2"], "Did you mean replicas?"),
        (["scan.replicas=50001"], "100002 runs, and the limit is 100000"),
        (["scan.grid.T={ from = 1, to = 2, points = 1e15 }"], "the limit is 100000"),
        (["scan.grid.T=[1, 2, -3, -4]"], "This is in run-0002 (T = -3)."),
        (["scan.grid.r=[2, 9]", "pair.0.cutoff=$r"], "run-0001 (T = 1.0, r = 9)"),
        (["output.folder=$T"], "cannot be scanned"),
        (["scan.grid.status=[1]", "system.density=$status"], "another column of points.csv"),
        (["repeat.0={ stages = [0], vars = { T = [1] } }"], "also a variable of a [[repeat]]"),
        (["scan.tempering.every=5", "scan.grid.T=[1]"], "finds no run that differs"),
        (["scan.tempering.every=5", "pair.0.epsilon=$T"], "only their temperatures may"),
        (["scan.tempering.every=5", "stage.0.temperature=1"], "no stage's temperature"),
        (["scan.tempering.every=5", "scan.grid.e=[1]", "pair.0.epsilon=$e"], "variable is missing"),
    ],
)
def test_a_bad_scan_is_refused_by_name_before_anything_is_written(scan, keys, part):
    assert part in scan.refusal(*keys, flags=threads(2))


def test_a_series_has_the_round_values_that_one_would_type(scan):
    steps = "n = { from = 1, to = 64, points = 7, log = true }"
    keys = ("vars.T=1", "stage.0.steps=$n", "stage.0.method=sllod", "stage.0.shear_rate=$rate")
    scan.run(
        *keys, f"scan={{ zip = {{ {steps}, rate = {{ from = -0.9, to = 0.9, points = 7 }} }} }}"
    )
    assert [float(cell) for cell in column(scan, "n")] == [1, 2, 4, 8, 16, 32, 64]
    assert [float(cell) for cell in column(scan, "rate")] == [-0.9, -0.6, -0.3, 0, 0.3, 0.6, 0.9]


def test_a_variable_with_no_table_or_inside_a_text_is_refused_as_one(work):
    assert '"$T" is not a variable' in work.refusal("system.temperature=$T")
    assert "whole value" in work.refusal("vars.T=1", "system.temperature=$T", "stage.0.dt='2*$T'")


def test_vars_alone_make_one_ordinary_run(work):
    plain = work.run("system.cells=[4, 4, 5]", "system.temperature=2")
    keys = ["system.cells=[4, 4, '$n']", "system.temperature=$T", "vars={ n = 5, T = 1 }"]
    assert work.run(*keys, "vars.T=2")["state_hash"] == plain["state_hash"]
    assert "$" not in (work / "melt.out/run.toml").read_text()


def test_a_dollar_is_plain_text_unless_it_names_a_variable(work):
    work.run("stage.0.name=$a", "output.folder=$b")
    assert work.table("$b/log.csv")[0]["stage"] == "$a"
    work.run("stage.0.name=costs $T", "system.temperature=$T", "vars.T=1")
    assert work.table()[0]["stage"] == "costs $T"


def test_means_are_those_of_the_log_with_repetitions_joined(scan):
    repeat = "repeat.0={ stages = [0], vars = { bath = ['$T', 2] } }"
    scan.run(repeat, "stage.0.temperature=$bath", "stage.0.steps=100")
    for row in points(scan):
        log = scan.table(f"melt.out/{row['folder']}/log.csv")
        assert {line["stage"] for line in log} == {"hold#0", "hold#1"}
        series = np.array([float(line["pressure"]) for line in log])
        assert float(row["hold.pressure"]) == pytest.approx(series.mean(), rel=1e-8)
        error = series.std(ddof=1) / np.sqrt(len(series))  # Too few rows to make blocks of.
        assert float(row["hold.pressure_error"]) == pytest.approx(error, rel=1e-8)


def test_seeds_differ_follow_the_files_and_stay_when_replicas_are_added(scan):
    def seeds(*keys):
        scan.run("stage.0.steps=0", *keys)
        return column(scan, "seed")

    three = seeds("scan.replicas=3")
    assert len({*three, *seeds("scan.replicas=3", "system.seed=2")}) == 12
    assert seeds("scan.replicas=2") == three[:2] + three[3:5]
    listed = seeds("system.seed=$seed", "vars.T=1", "scan={ grid.seed = [7, 8], replicas = 2 }")
    assert listed[::2] == ["7", "8"]
    assert len(set(listed)) == 4


def test_runs_that_draw_nothing_need_no_seed_and_their_replicas_draw_a_warning(work):
    work.run("system={ lattice = 'fcc', cells = 4, density = 0.8 }", "scan.replicas=2")
    assert column(work, "seed") == ["", ""]
    assert "gives equal runs" in work.stderr
    work.run("system={ lattice = 'fcc', cells = 4, density = 0.8, seed = 1 }", "scan.replicas=2")
    assert "nothing depends on the seed" in work.stderr
    work.run("scan.replicas=2")
    assert "warning" not in work.stderr


def test_one_failure_is_one_row_and_changes_no_other(scan, device):
    keys = ["stage.0.dt=$dt", "vars.T=1"]
    scan.run(*keys, "scan.grid={ dt = [0.005, 0.004, 0.003] }")
    sound = column(scan, "state_hash")
    summary = scan.run(*keys, "scan.grid={ dt = [0.005, 0.19, 0.003] }", flags=threads(2))
    assert (summary["finished"], summary["finished_runs"], summary["failed_runs"]) == (True, 2, 1)
    assert column(scan, "status") == ["finished", "failed", "finished"]
    assert column(scan, "state_hash") == [sound[0], "", sound[2]]
    assert "step" in points(scan)[1]["reason"]
    assert "run-0001 (dt = 0.19) failed" in scan.stderr

    assert (
        "2 of the scan's 2" in scan.run(*keys, "scan.grid={ dt = [0.19, 0.18] }", status=1)["error"]
    )
    assert column(scan, "status") == ["failed", "failed"]


def test_a_full_disk_fails_the_scan_and_not_one_row(scan):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    keys = ["vars.T=1", "output.frames_every=$every", "scan.grid={ every = [0, 1, 20] }"]
    with start(scan, *keys, flags=("--threads", 1), preexec_fn=limit) as process:
        report = json.loads(process.communicate()[0])
    assert process.returncode == 1
    assert "frames.gsd: cannot write" in report["error"]
    assert column(scan, "status") == ["finished", "failed", "waiting"]
    assert scan.run(*keys, flags=("--resume",))["finished_runs"] == 3


def test_a_warning_that_every_run_gives_is_shown_once(scan):
    scan.run("scan.replicas=3", "output.dump=true", "stage.1={ method = 'fire', steps = 2 }")
    assert scan.stderr.count("LAMMPS dump") == 1
    assert scan.stderr.count("did not converge") == 1


def test_many_runs_need_few_open_files(scan, device):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    words = ["--set", "scan.replicas=75", "--set", "stage.0.steps=2", "--threads", 150]
    with scan.popen(
        "run", "melt.toml", "--json", "--device", device, *words, preexec_fn=limit
    ) as run:
        assert json.loads(run.communicate()[0])["finished_runs"] == 150


def test_the_scans_own_run_file_repeats_it_from_where_it_lies(scan):
    scan.run("output.folder=first")
    scan.write("T,start\n1,first/run-0000/final.gsd\n2,first/run-0001/final.gsd\n", "states.csv")
    summary = scan.run("system={ file = '$start' }", "scan={ file = 'states.csv' }")
    (scan / "states.csv").unlink()
    assert scan.run(file="melt.out/run.toml")["state_hash"] == summary["state_hash"]


def test_overwriting_removes_stale_runs_and_nothing_of_the_users(scan):
    scan.run("scan.replicas=3")
    assert "already holds results" in scan.refusal(flags=())
    assert "own start file" in scan.refusal("system={ file = 'melt.out/run-0005/final.gsd' }")
    (scan / "melt.out/run-0099").mkdir()
    mine = ["notes.txt", "run-0004/rdf.csv", "run-0099/log.csv"]
    for name in mine:
        scan.write("mine", f"melt.out/{name}")
    scan.run()
    folders = sorted(path.name for path in (scan / "melt.out").glob("run-*"))
    assert folders == ["run-0000", "run-0001", "run-0004", "run-0099"]
    assert [path.name for path in (scan / "melt.out/run-0004").iterdir()] == ["rdf.csv"]
    assert all((scan / "melt.out" / name).read_text() == "mine" for name in mine)


def test_a_signal_stops_the_runs_under_way_and_the_rest_wait(scan):
    with start(scan, *LONG, "scan.replicas=2", flags=("--threads", 2)) as process:
        try:
            wait_until((scan / "melt.out/run-0000/log.csv").exists, process)
            wait_until((scan / "melt.out/run-0001/log.csv").exists, process)
            assert "another run" in scan.run(status=2)["error"].lower()
            process.send_signal(signal.SIGUSR1)
            wait_until((scan / "melt.out/run-0001/checkpoint.gsd").exists, process)
            process.terminate()
            summary = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert process.returncode == 128 + signal.SIGTERM
    assert (summary["finished"], summary["unfinished_runs"]) == (False, 4)
    assert column(scan, "status") == ["stopped", "stopped", "waiting", "waiting"]


def test_a_killed_scan_resumes_to_the_same_table(scan, device):
    keys = ["scan.replicas=2", "stage.0.steps=2000", "output.checkpoint_seconds=0.02"]
    scan.run(*keys, "output.folder=unbroken")
    with start(scan, *keys, flags=("--resume", "--threads", 1)) as process:
        while not (scan / "melt.out/run-0000/summary.json").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert len(points(scan)) == 4
    kept = (scan / "melt.out/run-0000/final.gsd").stat().st_mtime_ns
    scan.run(*keys, flags=("--resume",))
    assert points(scan) == scan.table("unbroken/points.csv")
    assert (scan / "melt.out/run-0000/final.gsd").stat().st_mtime_ns == kept


def test_resuming_can_lengthen_a_scan_and_refuses_other_changes_by_key(scan):
    longer = scan.run("stage.0.steps=80")
    scan.run()
    for key in ["scan.replicas=2", "scan.grid.T=[1.0, 1.6]", "stage.0.tau=0.3", "stage.0.steps=20"]:
        name = key.split("=")[0].split(".")[-1] + " = "
        assert name in scan.refusal(key, flags=("--resume",))
    assert scan.run("stage.0.steps=80", flags=("--resume",))["state_hash"] == longer["state_hash"]


def test_resuming_a_finished_scan_changes_nothing(scan):
    summary = scan.run(flags=("--resume",))
    before = scan.contents()
    assert scan.run(flags=("--resume",)) == summary
    assert scan.contents() == before


def test_a_scan_and_a_single_run_do_not_resume_each_other(work):
    work.run("scan.replicas=1")
    work.refusal(flags=("--resume",))
    work.run()
    assert not (work / "melt.out/points.csv").exists()
    assert "holds a single run" in work.refusal("scan.replicas=1", flags=("--resume",))
    work.run("scan.replicas=1")
    names = sorted(path.name for path in (work / "melt.out").iterdir())
    assert names == ["points.csv", "run-0000", "run.toml", "summary.json"]


def test_a_job_that_is_short_of_time_gets_there_by_repeating(scan, device):
    steps = 1500 if device == "cpu" else 60_000
    keys = ["scan.replicas=2", f"stage.0.steps={steps}", "output.log_every=100"]
    scan.run(*keys, "output.folder=unbroken")
    flags = ("--resume", "--threads", 1, "--max-seconds", 0.001)
    assert not scan.run(*keys, flags=flags, status=128 + signal.SIGALRM)["finished"]
    assert "Out of time" in scan.stderr
    for _ in range(300):
        finished = column(scan, "status").count("finished")
        with start(scan, *keys, flags=flags) as process:
            summary = json.loads(process.communicate()[0])
        assert summary["finished_runs"] >= finished
        if summary["finished"]:
            break
    assert points(scan) == scan.table("unbroken/points.csv")


def test_the_file_of_points_is_never_replaced(scan):
    scan.write("T\n1\n2\n", "points.csv")
    assert "its own points" in scan.refusal("scan={ file = 'points.csv' }", "output.folder=.")


def test_a_plan_says_how_many_runs_go_together(scan):
    on_cpu = scan.json(
        "plan", "melt.toml", "--device", "cpu", "--threads", 2, "--set", "scan.replicas=4"
    )
    assert (on_cpu["scan"]["runs"], on_cpu["scan"]["together"]) == (8, 2)
    ladder = scan.json("plan", "melt.toml", "--device", "cpu", "--set", "scan.tempering.every=5")
    assert ladder["scan"]["together"] == 2
    on_card = scan.json("plan", "melt.toml", "--gpu", "h100", "--set", "scan.replicas=50")
    assert (on_card["particles"], on_card["scan"]["together"]) == (108, 100)
    assert list(scan.contents()) == [scan / "melt.toml"]
