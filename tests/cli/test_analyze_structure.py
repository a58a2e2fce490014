"""`analyze rdf`, `sq`, `profile` and `chains`."""

import csv
import itertools

import numpy as np
import pytest
from analysis_support import analyze, dump_frame, edges, refused, wrap
from numpy.testing import assert_allclose


def pair_distances(box, periodic, first, second):
    """Of every image that could be near, by brute force."""
    shifts = itertools.product(*([-1, 0, 1] if flag else [0] for flag in periodic))
    apart = first[:, None] - second
    distances = np.linalg.norm([apart + np.dot(shift, box) for shift in shifts], axis=-1)
    return distances[distances > 0]


@pytest.mark.parametrize("seed", range(24))
def test_rdf_equals_a_count_of_all_pairs_in_any_box(work, seed):
    random = np.random.default_rng(seed)
    dimensions = 2 + seed % 2
    box = edges(*random.uniform(4, 12, 3), *random.uniform(-4, 4, 3))
    box[2, :2] *= dimensions - 2
    periodic = (random.random(3) < 0.8) & (np.arange(3) < dimensions)
    count = random.choice([4, 33, 150])
    fractions = (random.random((count, 3)) - 0.5) * (np.arange(3) < dimensions)
    positions, types = fractions @ box, np.arange(count) % 2 + 1
    strayed = positions + (random.integers(-3, 4, (count, 3)) * periodic) @ box
    flags = " ".join("pp" if flag else "ff" for flag in periodic)
    work.write(dump_frame(0, box, strayed, periodic=flags, type=types), "a.dump")
    widths = 1 / np.linalg.norm(np.linalg.inv(box), axis=0)
    reach = widths[:dimensions].min() / 2 * random.choice([0.3, 0.7, 1])

    table = analyze(work, "rdf", "a.dump", "--rmax", reach, "--bins", 17)

    bins = np.linspace(0, reach, 18)
    shells = np.diff(np.pi * bins**dimensions) * (4 / 3 if dimensions == 3 else 1)
    volume = box.diagonal()[:dimensions].prod()
    ones, twos = positions[types == 1], positions[types == 2]
    pairs = {"g": (positions, positions), "g_1_2": (ones, twos), "g_2_2": (twos, twos)}
    for name, (first, second) in pairs.items():
        found = np.histogram(pair_distances(box, periodic, first, second), bins)[0]
        assert_allclose(table[name], found * volume / len(first) / len(second) / shells, 1e-10)
    assert_allclose(table["r"], (bins[1:] + bins[:-1]) / 2)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_rdf_agrees_with_freud_on_the_frames_of_a_run(work, dimensions):
    import freud
    import gsd.hoomd

    lattice = ["system.lattice=square", "system.cells=20"] if dimensions == 2 else []
    box = "[22, 23, 0, 3, 0, 0]" if dimensions == 2 else "[7, 7, 7, 1, -0.5, 0.5]"
    work.write((work / "melt.toml").read_text().replace("density = 0.8442", f"box = {box}"))
    mixture = ["system.types=['A', 'B']", "system.fractions=[0.7, 0.3]"]
    work.run(*lattice, *mixture, "stage.0.steps=200", "output.frames_every=50")
    table = analyze(work, "rdf", "melt.out/frames.gsd", "--rmax", 3, "--bins", 60, "--first", 1)

    whole, unlike = freud.density.RDF(60, 3), freud.density.RDF(60, 3)
    with gsd.hoomd.open(work / "melt.out/frames.gsd") as frames:
        for frame in frames[1:]:
            cell = freud.box.Box.from_box(frame.configuration.box, dimensions)
            at, types = frame.particles.position, frame.particles.typeid
            whole.compute((cell, at), reset=False)
            unlike.compute((cell, at[types == 0]), at[types == 1], reset=False)
    assert table["frames"] == 4
    # freud's single precision may move a pair into the next bin.
    assert_allclose(table["g"], whole.rdf, atol=0.01)
    assert_allclose(table["g_A_B"], unlike.rdf, atol=0.02)
    assert np.median(np.abs(table["g"] - whole.rdf)) < 1e-5


def test_rdf_of_the_stored_glass_follows_the_reference(work, data):
    fine = np.loadtxt(data / "md/glass/kablj_prl_2022_rdf.dat")[:600]
    reach = fine[-1, 0] + fine[0, 0]
    start = data / "md/glass/kablj_prl_2022_end.xyz.gz"
    table = analyze(work, "rdf", start, "--rmax", reach, "--bins", 120)
    shells = np.diff(4 / 3 * np.pi * np.linspace(0, reach, 601) ** 3).reshape(-1, 5)
    for name, column, pairs in [("g_0_0", 1, 32e6), ("g_0_1", 2, 16e6), ("g_1_1", 4, 2e6)]:
        ideal = pairs * 1.2 / 10_000 * shells
        expected = (fine[:, column].reshape(-1, 5) * ideal).sum(axis=1)
        assert np.all(np.abs(table[name] * ideal.sum(axis=1) - expected) < 4 * expected**0.5 + 2)


def test_rdf_of_a_droplet_is_the_same_in_a_vast_box_and_on_more_threads(work):
    positions = np.random.default_rng(1).normal(size=(3000, 3)) * 6
    counts = []
    for edge, threads in [(100, 1), (1e7, 3)]:
        work.write(dump_frame(0, edges(edge, edge, edge), positions), "a.dump")
        counts.append(
            analyze(work, "rdf", "a.dump", "--rmax", 2, "--threads", threads)["g"] / edge**3
        )
    assert counts[0].sum() > 0
    assert_allclose(*counts, rtol=1e-12)


def test_rdf_of_a_run_that_blew_up_still_counts_every_pair(work):
    positions = np.random.default_rng(1).normal(size=(500, 3)) * 1e25
    work.write(dump_frame(0, edges(7.3, 7.3, 7.3), positions), "a.dump")
    assert analyze(work, "rdf", "a.dump", "--bins", 1)["g"] == pytest.approx([1], abs=0.02)


def test_rdf_in_a_shrinking_box_ends_at_its_half_and_tends_to_one(work):
    random = np.random.default_rng(1)
    frames = [
        dump_frame(step, edges(edge, edge, edge), (random.random((1000, 3)) - 0.5) * edge)
        for step, edge in enumerate([10, 8])
    ]
    work.write("".join(frames), "a.dump")
    table = analyze(work, "rdf", "a.dump", "--rmax", 5, "--bins", 5)
    assert "narrowest box" in work.stderr
    assert_allclose(table["g"], [1, 1, 1, 1], atol=0.03)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_structure_factor_equals_the_sum_over_wave_vectors(work, dimensions):
    random = np.random.default_rng(2)
    box = edges(5, 6, 7, 2, -1, 1.5) if dimensions == 3 else edges(5, 6, 1, 2)
    positions = (random.random((41, 3)) * (np.arange(3) < dimensions)) @ box
    types = random.integers(1, 3, 41)
    work.write(dump_frame(0, box, positions, type=types), "a.dump")
    table = analyze(work, "sq", "a.dump", "--qmax", 6, "--bins", 12, "--threads", 2)

    periods = np.array(list(itertools.product(range(-9, 10), repeat=dimensions)))
    waves = 2 * np.pi * periods @ np.linalg.inv(box[:dimensions, :dimensions]).T
    lengths = np.linalg.norm(waves, axis=1)
    terms = np.exp(1j * positions[:, :dimensions] @ waves.T)
    ones, twos = terms[types == 1].sum(axis=0), terms[types == 2].sum(axis=0)
    shells = [(lengths > 0) & (lengths // 0.5 == shell) for shell in range(12)]
    expected = {
        "q": lengths,
        "s": abs(ones + twos) ** 2 / 41,
        "s_1_2": (ones * twos.conj()).real / 41,
    }
    for name, values in expected.items():
        assert_allclose(table[name], [values[each].mean() for each in shells if each.any()], 1e-9)
    assert list(table["vectors"]) == [each.sum() / 2 for each in shells if each.any()]


def test_structure_factor_of_a_gas_is_one_from_sampled_shells(work):
    positions = np.random.default_rng(3).random((2000, 3)) * 13
    work.write(dump_frame(0, edges(13, 13, 13), positions), "a.dump")
    table = analyze(work, "sq", "a.dump", "--vectors", 200, "--bins", 20)
    assert 170 < table["vectors"][-1] < 230
    assert np.all(np.abs(table["s"] - 1) < 4 / np.sqrt(table["vectors"]))


def test_profile_gives_density_flow_and_the_temperature_beneath_it(work):
    random = np.random.default_rng(4)
    box = edges(10, 20, 5, 4)
    positions = (random.random((8000, 3)) - 0.5) @ box
    types = np.where(positions[:, 1] < 0, 1, 2)
    masses = types**2.0
    velocities = random.normal(size=(8000, 3)) * np.sqrt(0.5 * types / masses)[:, None]
    velocities[:, 0] += 2 * positions[:, 1]
    work.write(
        dump_frame(0, box, positions, type=types, mass=masses, vx_vy_vz=velocities), "a.dump"
    )
    table = analyze(work, "profile", "a.dump", "--axis", "y", "--bins", 4)
    assert_allclose(table["y"], [-7.5, -2.5, 2.5, 7.5])
    assert_allclose(table["density"], np.histogram(positions[:, 1], 4, (-10, 10))[0] / 250)
    assert_allclose(table["density_2"], table["density"] * [0, 0, 1, 1])
    assert_allclose(table["vx"], 2 * table["y"], atol=0.25)
    assert_allclose(table["temperature"], [0.5, 0.5, 1, 1], rtol=0.06)


@pytest.mark.parametrize(("last", "axis"), [(edges(4, 4, 4, 2), "y"), (edges(8, 8, 8, 2), "z")])
def test_profile_is_along_y_if_the_tilt_changes(work, last, axis):
    boxes = [edges(4, 4, 4, 1), edges(4, 4, 4, 1), last]
    work.write("".join(dump_frame(k, box, np.eye(3)) for k, box in enumerate(boxes)), "a.dump")
    assert axis in analyze(work, "profile", "a.dump")


def test_profile_says_that_momenta_give_no_velocities(work):
    header = 'Lattice="5 0 0 0 5 0 0 0 5" Properties=species:S:1:pos:R:3:momenta:R:3'
    work.write(f"1\n{header}\nAr 1 1 1 2 0 0\n", "a.xyz")
    assert "vx" not in analyze(work, "profile", "a.xyz")
    assert "momenta but no masses" in work.stderr


def test_an_empty_structure_factor_is_explained(work):
    work.write(dump_frame(0, edges(4, 4, 4), np.eye(3)), "a.dump")
    assert analyze(work, "sq", "a.dump", "--qmax", 0.1)["q"].size == 0
    assert "no wave up to --qmax" in work.stderr


def test_the_rdf_of_no_particles_has_empty_cells(work):
    work.write(dump_frame(0, edges(4, 4, 4), np.zeros((0, 3))), "a.dump")
    assert work.call("analyze", "rdf", "a.dump", "--bins", 2).split() == ["r,g", "0.5,", "1.5,"]


def test_profile_leaves_the_cells_of_an_empty_slab_empty(work):
    positions = np.array([[0, 0, 1], [1, 1, 1], [0, 0, 9]])
    frame = dump_frame(0, edges(4, 4, 4), positions, periodic="pp pp ff", vx_vy_vz=np.eye(3))
    work.write(frame, "a.dump")
    assert work.call("analyze", "profile", "a.dump", "--bins", 2).splitlines() == [
        "z,density,vx,vy,vz,temperature",
        "-1,0,,,,",
        "1,0.0625,0.5,0.5,0,0.3333333333",
    ]
    assert "beyond an open face" in work.stderr


@pytest.mark.parametrize("with_images", [False, True])
def test_chains_that_are_rods_longer_than_the_box_have_their_size(work, with_images):
    beads = np.r_[np.arange(12), np.arange(12), np.arange(5), 0]
    box = edges(5, 5, 5, 1)
    positions, images = wrap(box, beads[:, None] * [0.6, 0, 0.8] + 0.1)
    columns = {"mol": np.repeat([1, 2, 3, 0], [12, 12, 5, 1])}
    if with_images:
        columns["ix_iy_iz"] = images
    work.write(dump_frame(0, box, positions, **columns), "a.dump")
    table = analyze(work, "chains", "a.dump")
    assert (list(table["beads"]), list(table["chains"])) == ([5, 12], [1, 2])
    assert_allclose(table["gyration_squared"], (table["beads"] ** 2 - 1) / 12)
    assert_allclose(table["end_to_end_squared"], (table["beads"] - 1) ** 2)


def test_chains_of_the_benchmark_melt_have_the_size_that_their_bonds_give(work, data):
    table = analyze(work, "chains", data / "md/chain/data.chain.gz")
    assert (list(table["beads"]), list(table["chains"])) == ([100], [320])
    # Kremer and Grest's melt has <R^2> = 1.7 n b^2, and a sixth of that in its gyration.
    assert table["end_to_end_squared"][0] == pytest.approx(1.7 * 99 * 0.97**2, rel=0.15)
    assert table["gyration_squared"][0] == pytest.approx(1.7 * 99 * 0.97**2 / 6, rel=0.1)


def test_the_names_of_types_stay_text_and_may_come_in_any_order(work):
    work.write("2\n\n=a,b 0 0 0\nC 1 0 0\n2\n\nC 0 0 0\n=a,b 1 0 0\n", "a.xyz")
    assert "--box" in refused(work, "rdf", "a.xyz")
    rows = list(
        csv.reader(work.call("analyze", "rdf", "a.xyz", "--box", 3, "--bins", 1).splitlines())
    )
    assert rows[0] == ["r", "g", "g_=a,b_=a,b", "g_=a,b_C", "g_C_C"]
    assert [float(cell) for cell in rows[1][2:]] == pytest.approx([0, 6 / np.pi, 0])


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["rdf", "--rmax", 2.1], "a.dump, frame 0: a range of 2.1 is more than half the box"),
        (["rdf", "--rmax", "nan"], "--rmax"),
        (["rdf", "--bins", 10**12], "past the limit"),
        (["rdf", "--first", 1], "none of its 1 frames"),
        (["rdf", "--stage", "hold"], 'no stage "hold"'),
        (["rdf", "--box", "1,2,0", "--dimensions", 3], "no volume"),
        (["sq", "--qmax", 1e9], "too many wave vectors"),
        (["profile", "--dimensions", 2, "--axis", "z"], "two dimensions"),
        (["chains"], "no bonds and no molecules"),
        (["msd"], "two times or more"),
        (["rfd"], "Did you mean rdf?"),
    ],
)
def test_bad_input_is_refused_by_its_cause(work, words, complaint):
    work.write(dump_frame(0, edges(4, 4, 4), np.eye(3)), "a.dump")
    assert complaint in refused(work, words[0], "a.dump", *words[1:])
