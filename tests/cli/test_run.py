"""What a run computes and writes."""

import csv
import json
import os
import pty
import signal
import time
from pathlib import Path

import ase.io
import gsd.fl
import gsd.hoomd
import numpy as np
import pytest


def frames(path):
    with gsd.hoomd.open(path) as trajectory:
        return list(trajectory)


def steps_logged(work):
    return [int(row["step"]) for row in work.table()]


def test_the_fcc_start_has_the_known_energy_and_exactly_the_temperature(work):
    summary = work.run("stage.0.steps=0", "precision=double")
    assert summary["potential_energy"] / 256 == pytest.approx(-6.7733681, abs=1e-7)
    assert summary["temperature"] == pytest.approx(1.44, rel=1e-12)
    assert summary["degrees_of_freedom"] == 3 * 255
    assert summary["volume"] == pytest.approx(256 / 0.8442)
    assert (summary["steps"], summary["steps_per_second"], summary["time"]) == (0, 0, 0)
    assert steps_logged(work) == [0]


def test_the_summary_has_every_key_and_equals_its_file_and_the_last_row(work):
    summary = work.run()
    shared = {"time", "potential_energy", "kinetic_energy", "virial", "pressure", "temperature"}
    shared |= {"degrees_of_freedom", "volume"}
    others = {"version", "device", "ranks", "particles", "seconds", "plan", "state_hash", "steps"}
    assert shared | others <= summary.keys()
    assert summary == json.loads((work / "melt.out/summary.json").read_text())
    assert summary["steps_per_second"] == pytest.approx(50 / summary["seconds"])
    row = {key: float(value) for key, value in work.table()[-1].items()}
    assert {key: row[key] for key in shared} == {key: summary[key] for key in shared}
    assert row["W"] == row["virial"] / 3
    assert row["pxx"] + row["pyy"] + row["pzz"] == pytest.approx(3 * row["pressure"])


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("mixed", 2e-6)])
def test_nist_samples_give_their_published_energy_and_virial(work, data, precision, tolerance):
    with (data / "md/nist_lj/energies.csv").open() as file:
        samples = list(csv.DictReader(file))
    assert samples
    for sample in samples:
        work.start_from((data / "md/nist_lj" / sample["file"]).with_suffix(".extxyz"))
        summary = work.run(
            f"precision={precision}", f"pair.0.cutoff={sample['rc']}", "stage.0.steps=0"
        )
        assert summary["potential_energy"] == pytest.approx(float(sample["U"]), rel=tolerance)
        assert summary["virial"] == pytest.approx(float(sample["W"]), rel=tolerance)


def test_outputs_threads_and_remembered_plans_leave_the_state_alone(work):
    hashes = {
        work.run("stage.0.steps=200", *keys, flags=("--overwrite", *flags))["state_hash"]
        for keys, flags in [
            ([], []),
            (["output.log_every=7", "output.frames_every=13", "output.xyz=true"], []),
            (["output.log_every=0"], ["--threads", 2]),
        ]
    }
    assert len(hashes) == 1
    assert work.run("stage.0.steps=200", "system.seed=2")["state_hash"] not in hashes


def test_a_run_too_short_for_a_trial_saves_its_time_for_the_next(work):
    work.run("stage.0.steps=2")
    assert work.table("melt.out/tuning.csv") == []
    (entries,) = Path(work.environment["WARPSTEP_CACHE"]).glob("*.jsonl")
    assert json.loads(entries.read_text())["settled"] is False


def test_rows_and_frames_follow_each_stages_intervals(work):
    work.append("""
[[stage]]
name = "hold"
method = "nvt"
temperature = 1.0
dt = 0.002
time = 0.06
output = { log_every = 0, frames_every = 10 }
[[stage]]
method = "nve"
dt = 0.001
until = 0.335
[output]
log_every = 20
""")
    assert work.run()["time"] == pytest.approx(0.335)
    rows = [(row["stage"], int(row["step"])) for row in work.table()]
    assert rows == [("0", 0), ("0", 20), ("0", 40), ("0", 50), ("hold", 80), ("2", 100), ("2", 105)]
    steps = [frame.configuration.step for frame in frames(work / "melt.out/frames.gsd")]
    assert steps == [50, 60, 70, 80]


def test_a_ramp_carries_the_temperature_with_it(work):
    ramp = "stage.0.temperature={ from = 2.0, to = 1.0 }"
    work.run("stage.0.method=nvt", ramp, "stage.0.tau=0.1", "stage.0.steps=4000")
    rows = work.table()[5:]
    targets = [2 - int(row["step"]) / 4000 for row in rows]
    errors = np.array([float(row["temperature"]) for row in rows]) - targets
    assert np.abs(errors).mean() < 0.12


@pytest.mark.parametrize(
    ("name", "cell"), [('a, "b"', 'a, "b"'), ("=1+1", "'=1+1"), ("@x", "'@x"), ("Å #1", "Å #1")]
)
def test_a_stages_name_stays_text(work, name, cell):
    work.run(f"stage.0.name='{name}'")
    assert work.table()[0]["stage"] == cell
    work.run(file="melt.out/run.toml")
    assert work.table("melt.out/run.out/log.csv")[0]["stage"] == cell


def test_other_programs_read_the_same_mixture_from_gsd_and_xyz(work):
    mixture = ['system.types=["Ar", "Kr"]', "system.fractions=[0.75, 0.25]", "system.masses=[1, 2]"]
    summary = work.run(*mixture, "output.frames_every=25", "output.xyz=true")
    (final,) = frames(work / "melt.out/final.gsd")
    particles = final.particles
    assert particles.types == ["Ar", "Kr"]
    assert np.bincount(particles.typeid).tolist() == [192, 64]
    assert particles.mass.tolist() == (1.0 + particles.typeid).tolist()
    kinetic = (particles.mass * (particles.velocity**2).sum(axis=1)).sum() / 2
    assert kinetic == pytest.approx(summary["kinetic_energy"], rel=1e-5)
    assert np.abs(particles.mass @ particles.velocity).max() < 1e-3

    atoms = ase.io.read(work / "melt.out/final.xyz")
    assert atoms.get_chemical_symbols() == [particles.types[kind] for kind in particles.typeid]
    assert atoms.get_volume() == pytest.approx(summary["volume"])
    distance = np.linalg.norm(particles.position[1] - particles.position[0])
    assert atoms.get_distance(0, 1) == pytest.approx(distance, abs=1e-5)
    assert len(ase.io.read(work / "melt.out/frames.xyz", ":")) == 3


def test_final_gsd_holds_the_exact_state(work):
    work.run()
    with gsd.fl.open(work / "melt.out/final.gsd", "r") as file:
        assert file.read_chunk(0, "warpstep/state/version").tolist() == [1]
        fractions = file.read_chunk(0, "warpstep/state/coordinates") * 2.0**-64
        edge = file.read_chunk(0, "configuration/box")[0]
        positions = file.read_chunk(0, "particles/position")
    np.testing.assert_allclose(fractions * edge, positions, atol=1e-5)


def test_a_run_goes_on_from_final_gsd_as_a_second_stage_would(work):
    work.run("precision=double", "output.folder=first")
    two_stages = work.run("precision=double", 'stage.1={ method = "nve", dt = 0.005, steps = 50 }')
    work.start_from("first/final.gsd")
    continued = work.run("precision=double")
    assert (continued["step"], continued["steps"]) == (100, 50)
    assert continued["pressure"] == pytest.approx(two_stages["pressure"], rel=1e-8)


def test_run_toml_holds_the_defaults_and_repeats_the_run_from_where_it_lies(work):
    work.run("output.folder=first")
    work.start_from("first/final.gsd", "temperature = 0.9\nseed = 3")
    keys = ["stage.0.method=nvt", "stage.0.temperature=1", "output.folder=deep/down"]
    summary = work.run(*keys)
    text = (work / "deep/down/run.toml").read_text()
    assert 'precision = "mixed"' in text
    assert "tau = 0.5" in text
    assert "[plan]" not in text
    log = (work / "deep/down/log.csv").read_bytes()
    assert work.run(file="deep/down/run.toml", flags=())["state_hash"] == summary["state_hash"]
    assert (work / "deep/down/run.out/log.csv").read_bytes() == log


def write_start(work, positions, box=(10, 10, 10, 0, 0, 0), step=0, **particles):
    frame = gsd.hoomd.Frame()
    frame.configuration.box, frame.configuration.step = box, step
    frame.particles.N = len(positions)
    frame.particles.position = np.reshape(positions, (-1, 3))
    for name, value in particles.items():
        setattr(frame.particles, name, value)
    with gsd.hoomd.open(work / "start.gsd", "w") as trajectory:
        trajectory.append(frame)
    work.start_from("start.gsd")


@pytest.mark.parametrize("count", [0, 1])
def test_a_system_with_no_freedom_runs_and_writes_frames(work, count):
    write_start(work, np.zeros((count, 3)))
    keys = ["system.temperature=1", "system.seed=1", "stage.0.method=nvt", "stage.0.temperature=1"]
    summary = work.run(*keys, "output.frames_every=25")
    assert (summary["particles"], summary["temperature"], summary["pressure"]) == (count, 0, 0)
    assert [frame.particles.N for frame in frames(work / "melt.out/frames.gsd")] == [count] * 3


def test_steps_go_on_past_32_bits(work):
    write_start(work, [[0, 0, 0], [1.5, 0, 0]], step=2**32 - 10)
    work.run("output.log_every=32")
    assert steps_logged(work) == [2**32 - 10, 2**32, 2**32 + 32, 2**32 + 40]
    assert frames(work / "melt.out/final.gsd")[0].configuration.step == 2**32 + 40


def test_matrices_follow_the_stated_order_of_types_not_the_files(work):
    write_start(work, [[0, 0, 0], [1.5, 0, 0], [4, 4, 4]], types=["B", "A"], typeid=[0, 0, 1])
    keys = ["pair.0.epsilon=[[1, 2], [2, 3]]", "stage.0.steps=0"]
    unit = 4 * (1.5**-12 - 1.5**-6)
    assert work.run(*keys)["potential_energy"] == pytest.approx(unit, rel=1e-5)
    assert "file's order of types: B, A" in work.stderr
    stated = work.run(*keys, 'system.types=["A", "B"]')
    assert stated["potential_energy"] == pytest.approx(3 * unit, rel=1e-5)
    assert "warning" not in work.stderr


@pytest.mark.parametrize(
    ("sigma", "epsilon", "mass"), [(3.405, 0.0103, 39.9), (3.405e-10, 1.654e-21, 6.63e-26)]
)
def test_the_melt_is_the_same_in_any_units_and_goes_on_from_final_gsd(work, sigma, epsilon, mass):
    reduced = work.run("precision=double", "stage.0.steps=10")
    keys = ["precision=double", "stage.0.steps=5", f"pair.0.cutoff={2.5 * sigma}"]
    keys += [f"pair.0.sigma={sigma}", f"pair.0.epsilon={epsilon}"]
    keys += [f"stage.0.dt={0.005 * sigma * (mass / epsilon) ** 0.5}"]
    start = [f"system.density={0.8442 / sigma**3}", f"system.temperature={1.44 * epsilon}"]
    work.run(*keys, *start, f"system.masses={mass}", "output.folder=first")
    work.start_from("first/final.gsd")
    scaled = work.run(*keys)
    for name in ("potential_energy", "kinetic_energy", "virial"):
        assert scaled[name] / epsilon == pytest.approx(reduced[name], rel=1e-9)


def test_a_file_keeps_its_velocities_and_density_rescales_it(work):
    write_start(work, [[0, 0, 0], [3, 0, 0]], velocity=[[1, 0, 0], [0, 2, 0]], mass=[2, 3])
    summary = work.run("system.density=0.016", "stage.0.steps=0")
    assert summary["kinetic_energy"] == pytest.approx(7)
    assert summary["volume"] == pytest.approx(125)
    assert summary["potential_energy"] == pytest.approx(4 * (1.5**-12 - 1.5**-6), rel=1e-5)


def test_momenta_as_ase_saves_them_are_divided_by_the_runs_masses(work):
    atoms = ase.Atoms("ArKr", [[0, 0, 0], [3, 0, 0]], cell=[10, 10, 10], pbc=True)
    atoms.set_velocities([[0.1, 0, 0], [0, 0.2, 0]])
    ase.io.write(work / "start.xyz", atoms)
    work.start_from("start.xyz")
    argon, krypton = atoms.get_masses()
    summary = work.run(f"system.masses={{ Kr = {krypton}, Ar = {argon} }}", "stage.0.steps=0")
    assert summary["kinetic_energy"] == pytest.approx(atoms.get_kinetic_energy())
    assert "warning" not in work.stderr

    summary = work.run()
    assert "every mass is 1" in work.stderr
    assert work.run(file="melt.out/run.toml")["state_hash"] == summary["state_hash"]


def test_a_file_with_no_box_needs_one_or_open_axes(work):
    work.write("2\n\nAr 0 0 0\nAr 8.5 0 0\n", "pair.xyz")
    work.start_from("pair.xyz")
    assert "has no box" in work.refusal()
    assert work.run("system.periodic=false")["potential_energy"] == 0
    wrapped = work.run("system.box=[10, 10, 10]", "stage.0.steps=0")
    assert wrapped["potential_energy"] == pytest.approx(4 * (1.5**-12 - 1.5**-6), rel=1e-5)


def test_two_dimensions_use_the_area_and_refuse_stray_z(work):
    summary = work.run("system.lattice=hexagonal", "system.cells=[8, 5]")
    assert summary["volume"] == pytest.approx(80 / 0.8442)
    twice_pv = 2 * summary["kinetic_energy"] + summary["virial"]
    assert summary["pressure"] == pytest.approx(twice_pv / 2 / summary["volume"])
    assert frames(work / "melt.out/final.gsd")[0].configuration.dimensions == 2

    write_start(work, [[0, 0, 0], [2, 0, 0.25]])
    assert "particle 1 a z position of 0.25" in work.refusal("system.dimensions=2")
    write_start(work, [[0, 0, 0], [2, 0, 0]], velocity=[[0, 0, 1], [0, 0, 0]])
    assert "particle 0 a z velocity of 1" in work.refusal("system.dimensions=2")


def test_coincident_particles_are_refused_with_both_ids(work):
    work.run()
    write_start(work, [[0, 0, 0], [2, 0, 0], [4, 0, 0], [2, 0, 0]])
    assert "1 and 3" in work.refusal()


def test_a_blow_up_fails_and_leaves_the_output_readable(work):
    report = work.run("stage.0.dt=0.2", "output.frames_every=1", "output.log_every=1", status=1)
    assert "step" in report["error"]
    assert steps_logged(work)[0] == 0
    assert frames(work / "melt.out/frames.gsd")[0].particles.N == 256
    assert not (work / "melt.out/summary.json").exists()


def test_results_are_replaced_only_on_request_and_other_files_never(work):
    work.run("output.frames_every=10", flags=())
    work.write("mine", "melt.out/notes.txt")
    assert "--overwrite" in work.refusal(flags=())
    assert "pair.cutoff" in work.refusal("pair.0.cutoff=9")
    assert "plan.skin" in work.refusal("plan.skin=wide")
    work.run()
    assert (work / "melt.out/notes.txt").read_text() == "mine"
    assert not (work / "melt.out/frames.gsd").exists()


@pytest.mark.parametrize("folder", ["melt.out", "new/../melt.out", "link"])
def test_a_run_may_not_replace_its_start_file(work, folder):
    work.run()
    (work / "link").symlink_to("melt.out")
    work.start_from("melt.out/final.gsd")
    assert "its own start file" in work.refusal(f"output.folder={folder}")


def test_a_run_may_not_replace_a_run_file_that_a_user_wrote(work):
    (work / "melt.toml").rename(work / "run.toml")
    assert "its own run file" in work.refusal("output.folder=.", file="run.toml")


@pytest.mark.parametrize("word", ["1_000", "0.50", "1e3", "inf", "true", "True"])
def test_a_bare_word_names_a_folder_and_a_stage_as_it_is_spelled(work, word):
    work.run(f"output.folder={word}", f"stage.0.name={word}")
    work.run(file=f"{word}/run.toml")
    assert work.table(f"{word}/run.out/log.csv")[0]["stage"] == word


def test_no_folder_named_tilde_is_made(work):
    assert "only a shell expands" in work.refusal("output.folder=~/results")


def test_paths_start_from_the_run_file(work):
    (work / "sub").mkdir()
    (work / "melt.toml").rename(work / "sub/a.b.toml")
    work.run(file="sub/a.b.toml")
    assert (work / "sub/a.b.out/final.gsd").exists()


def wait_for_rows(work, process):
    log = work / "melt.out/log.csv"
    while not (log.exists() and log.read_text().count("\n") > 2):
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_with_its_state_kept(work, number):
    with work.popen("run", "melt.toml", "--set", "stage.0.steps=1e7", "--json") as process:
        wait_for_rows(work, process)
        process.send_signal(number)
        summary = json.loads(process.communicate()[0])
    assert process.returncode == 128 + number
    assert not summary["finished"]
    assert steps_logged(work)[-1] == summary["step"]
    assert frames(work / "melt.out/checkpoint.gsd")[0].configuration.step == summary["step"]
    assert not (work / "melt.out/final.gsd").exists()


def test_a_terminal_gets_a_bar(work):
    work.environment["TERM"] = "xterm"
    screen, terminal = pty.openpty()
    with work.popen("run", "melt.toml", "--set", "stage.0.steps=1e7", stderr=terminal) as process:
        os.close(terminal)
        seen = b""
        while b"steps/s" not in seen:
            seen += os.read(screen, 4096)
        process.terminate()
        process.communicate()
    os.close(screen)
    assert "░" in seen.decode(errors="ignore")


def test_a_log_gets_plain_lines_and_quiet_gets_nothing(work):
    assert "steps per second" in work.call("run", "melt.toml")
    assert "256 particles" in work.stderr
    assert "\x1b" not in work.stderr
    assert work.call("run", "melt.toml", "--overwrite", "--quiet") + work.stderr == ""


def test_a_run_file_saved_on_windows_gives_the_same_run(work):
    plain = work.run()["state_hash"]
    text = (work / "melt.toml").read_bytes()
    (work / "melt.toml").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert work.run()["state_hash"] == plain


def test_an_oversized_run_file_is_refused(work):
    work.append("#" * 2**24)
    assert "16 MiB" in work.refusal()
