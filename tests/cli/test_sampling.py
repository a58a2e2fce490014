"""When frames are written, what they hold, and what is gathered without them."""

import csv
import resource
import signal

import numpy as np
import pytest

MIXTURE = ['system.types=["A", "B"]', "system.fractions=[0.75, 0.25]"]
SECOND = ["stage.0.steps=10", "stage.1={ name = 'late', method = 'nve', dt = 0.002, steps = 16 }"]


def frames(work):
    with pytest.importorskip("gsd.hoomd").open(work / "melt.out/frames.gsd") as trajectory:
        return list(trajectory)


def steps_framed(work):
    return [frame.configuration.step for frame in frames(work)]


def numbers(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(
    ("spacing", "steps"),
    [
        ("multiples", [10, 16, 24]),
        ("linear", [10, 18, 26]),
        ("log", [10, 11, 12, 14, 18, 19, 20, 22, 26]),
    ],
)
def test_frames_follow_their_spacing_and_know_their_time(work, spacing, steps):
    work.run(*SECOND, f"stage.1.output={{ frames_every = 8, frames_spacing = '{spacing}' }}")
    assert steps_framed(work) == steps
    times = [frame.log["time"].item() for frame in frames(work)]
    assert times == pytest.approx([0.05 + 0.002 * (step - 10) for step in steps])


def test_a_block_need_not_be_a_power_of_two_and_each_stage_has_its_own_origin(work):
    work.run(*SECOND, "output={ frames_every = 10, frames_spacing = 'log' }")
    assert steps_framed(work) == [0, 1, 2, 4, 8, 10, 10, 11, 12, 14, 18, 20, 21, 22, 24]
    work.call("analyze", "msd", "melt.out/frames.gsd", "--stage", "late")
    times = numbers(csv.DictReader(work.stdout.splitlines()), "time")
    assert times[times > 0][:4] == pytest.approx([0.002, 0.004, 0.008, 0.016])


def test_a_frame_at_the_end_of_a_stage_is_written_once(work):
    work.run(*SECOND, "output={ frames_at_end = true }", "stage.0.output.frames_every=5")
    assert steps_framed(work) == [0, 5, 10, 26]


def test_frames_hold_only_the_chosen_fields_and_the_forces_are_the_potentials(work):
    keys = ["output={ frames_at_end = true, fields = ['forces'] }", "system.masses=2"]
    work.run(*keys, "pair.0.shift=force")
    (frame,) = frames(work)
    assert not frame.particles.velocity.any()
    assert (frame.particles.mass == 1).all()
    edge = frame.configuration.box[0]
    apart = frame.particles.position[:, None].astype(float) - frame.particles.position
    apart -= edge * np.round(apart / edge)
    r = np.linalg.norm(apart, axis=2) + 9 * np.eye(256)
    pull = np.where(r < 2.5, 48 * (r**-13 - 2.5**-13) - 24 * (r**-7 - 2.5**-7), 0)
    expected = (apart * (pull / r)[..., None]).sum(axis=1)
    np.testing.assert_allclose(frame.log["particles/force"], expected, atol=5e-3)


def test_chosen_particles_keep_their_ids_and_images(work):
    keys = [*MIXTURE, "stage.0.steps=600", "output.frames_at_end=true"]
    work.run(*keys)
    (whole,) = frames(work)
    ids = np.flatnonzero(whole.particles.typeid == 1)
    assert whole.particles.image[ids].any()
    for choice in ("{ types = ['B'] }", "{ group = 'rare' }"):
        work.run(*keys, "group.0={ name = 'rare', types = ['B'] }", f"output.particles={choice}")
        (part,) = frames(work)
        assert part.log["particles/id"].tolist() == ids.tolist()
        for name in ("position", "image", "velocity"):
            assert (getattr(part.particles, name) == getattr(whole.particles, name)[ids]).all()


def test_chosen_particles_keep_the_bonds_among_them(work):
    melt = "system={ chains = 2, chain_length = 5, box = 9, seed = 1, exclude = ['1-2'] }"
    choice = "output={ frames_at_end = true, particles = { ids = [1, 3, 4, 5, 6] } }"
    work.run(melt, "bond.0.potential=none", "stage.0.steps=0", choice)
    assert frames(work)[0].bonds.group.tolist() == [[1, 2], [3, 4]]


def test_a_dump_holds_the_frames_too(work):
    work.run("output={ frames_every = 25, dump = true }")
    assert work.stderr.count("no type names") == 1
    dumped = pytest.importorskip("ase.io").read(work / "melt.out/frames.lammpstrj", ":")
    assert len(dumped) == 3
    first, second = frames(work)[-1].particles.position[:2]
    assert dumped[-1].get_distance(0, 1) == pytest.approx(np.linalg.norm(second - first), abs=1e-5)


@pytest.mark.parametrize(
    ("key", "part"),
    [
        ("frames_spacing=exponential", '"linear" or "log"'),
        ("fields=['velocity']", '"velocities"'),
        ("particles=['A']", 'like { types = ["B"] }'),
        ("particles.group=probe", "group"),
        ("particles.ids=[256]", "256"),
        ("rdf_range=4", "more than half the box"),
        ("rdf_bins=1e9", "past the limit"),
        ("stress_every=-1", "is negative"),
    ],
)
def test_bad_sampling_is_refused(work, key, part):
    assert part in work.refusal("output.rdf_every=10", f"output.{key}")


def test_the_gathered_rdf_is_that_of_the_frames(work):
    sampled = "rdf_every = 4, frames_every = 4, frames_spacing = 'linear'"
    work.run(*MIXTURE, *SECOND, f"output={{ {sampled} }}")
    gathered = work.table("melt.out/rdf.csv")
    assert [row["stage"] for row in gathered] == ["0"] * 200 + ["late"] * 200
    work.call("analyze", "rdf", "melt.out/frames.gsd", "--stage", "late")
    analysed = list(csv.DictReader(work.stdout.splitlines()))
    for name in ("r", "g", "g_A_B"):
        # Frames are in single precision, which moves a few pairs to the next bin.
        assert numbers(gathered[200:], name) == pytest.approx(numbers(analysed, name), abs=0.03)


def test_the_gathered_stress_autocorrelation_is_that_of_the_log(work):
    work.run("stage.0.steps=400", "output={ log_every = 2, stress_every = 2 }")
    rows = work.table("melt.out/stress_autocorrelation.csv")[:20]
    stress = np.array([work.column(name) for name in ("pxy", "pxz", "pyz")])
    products = np.array([(stress[:, lag:] * stress[:, : 201 - lag]).mean() for lag in range(20)])
    scale = work.column("volume").mean() / work.column("temperature").mean()
    assert numbers(rows, "time") == pytest.approx(0.01 * np.arange(20))
    assert numbers(rows, "modulus") == pytest.approx(scale * products)


def test_an_rdf_csv_is_the_users_own_unless_a_run_writes_it(work):
    work.run()
    work.write("mine", "melt.out/rdf.csv")
    work.run()
    assert (work / "melt.out/rdf.csv").read_text() == "mine"
    work.run("stage.0.output.rdf_every=50")
    assert len(work.table("melt.out/rdf.csv")) == 200
    work.run()
    assert not (work / "melt.out/rdf.csv").exists()


def test_a_frame_that_cannot_be_written_fails_the_run_and_leaves_the_earlier_ones(work):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    words = ["run", "melt.toml", "--set", "stage.0.steps=1e7", "--set", "output.frames_every=1"]
    with work.popen(*words, preexec_fn=limit_files) as process:
        message = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "frames.gsd: cannot write" in message
    assert steps_framed(work)[:5] == [0, 1, 2, 3, 4]
