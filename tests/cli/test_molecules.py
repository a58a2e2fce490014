"""Bonds, angles, dihedrals and exclusions, from the run file to the log."""

import math

import numpy as np
import pytest
from lammps_support import jiggled_lattice
from molecule_support import expect_lammps, write_model, write_sample

both_precisions = pytest.mark.parametrize("precision", ["mixed", "double"])

SAMPLE = "file = 'sample.data'; exclude = ['1-2']"
SPRING = "bond: potential = 'harmonic'; k = 100; r0 = 1"
FENE = "bond: potential = 'fene_wca'; k = 30; r0 = 1.5; epsilon = 1; sigma = 1"
LJ = "pair: potential = 'lj'; epsilon = 1; sigma = 1"


def threaded_lattice(dimensions, tilts):
    """Self-avoiding chains through the lattice and across its faces, with links of two types."""
    sample = jiggled_lattice(dimensions=dimensions, tilts=tilts)
    random = np.random.default_rng(2)
    shape = [6] * dimensions
    steps = np.vstack([np.eye(dimensions, dtype=int), -np.eye(dimensions, dtype=int)])
    free = set(range(len(sample.types)))
    sizes = {"bond": 2, "angle": 3} | ({"dihedral": 4} if dimensions == 3 else {})
    sample.links = {kind: [] for kind in sizes}
    while free:
        chain = [free.pop()]
        while True:
            near = np.ravel_multi_index(
                (np.unravel_index(chain[-1], shape) + steps).T, shape, "wrap"
            )
            if not (open_sites := sorted(free.intersection(near.tolist()))):
                break
            chain.append(int(random.choice(open_sites)))
            free.remove(chain[-1])
        for kind, size in sizes.items():
            for first in range(len(chain) - size + 1):
                sample.links[kind].append((first % 2 + 1, *(np.array(chain[first:][:size]) + 1)))
    return sample


# What is excluded, and then our tables beside the commands of LAMMPS.
MODELS = {
    "harmonic": (
        ["1-2", "1-3", "1-4"],
        "bond: potential = 'harmonic'; k = [100, 60]; r0 = { 1 = 1.0, 2 = 1.3 }",
        "bond_style harmonic; bond_coeff 1 50 1; bond_coeff 2 30 1.3",
        f"angle: potential = 'harmonic'; k = 20; theta0 = [{math.radians(110)}, {math.pi}]",
        "angle_style harmonic; angle_coeff 1 10 110; angle_coeff 2 10 180",
        "dihedral: potential = 'periodic'; k = 4; n = [3, 2]; d = [1, -1]",
        "dihedral_style harmonic; dihedral_coeff 1 2 1 3; dihedral_coeff 2 2 -1 2",
    ),
    "kremer-grest": (
        ["1-2"],
        "bond: potential = 'fene_wca'; k = 30; r0 = 1.8; epsilon = 1.2; sigma = [1, 0.9]",
        "bond_style fene; bond_coeff 1 30 1.8 1.2 1; bond_coeff 2 30 1.8 1.2 0.9",
        "angle: potential = 'cosine'; k = 1.5",
        "angle_style cosine; angle_coeff * 1.5",
        "dihedral: potential = 'ryckaert_bellemans'; c0 = 1; c1 = 2; c2 = -3; c3 = -4; c4 = 5",
        "dihedral_style multi/harmonic; dihedral_coeff * 1 -2 -3 4 5",
    ),
    "phase": (
        ["1-3"],
        "bond: potential = 'fene'; k = 30; r0 = 1.8",
        "bond_style fene; bond_coeff * 30 1.8 0 0",
        f"angle: potential = 'cosine_squared'; k = 50; theta0 = {math.radians(120)}",
        "angle_style cosine/squared; angle_coeff * 25 120",
        f"dihedral: potential = 'periodic'; k = 4; n = 1; phi0 = {math.radians(50)}",
        "dihedral_style charmm; dihedral_coeff * 2 1 50 0",
    ),
}


@both_precisions
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("name", "dimensions", "tilts"),
    [
        ("harmonic", 3, (0, 0, 0)),
        ("kremer-grest", 3, (0.9, -0.6, 0.4)),
        ("phase", 3, (0, 0, 0)),
        ("harmonic", 2, (0.7, 0, 0)),
    ],
)
def test_links_and_exclusions_equal_lammps(work, precision, name, dimensions, tilts):
    excluded, *model = MODELS[name]
    model = model[: 2 * dimensions]
    system = f"file = 'sample.data'; dimensions = {dimensions}; exclude = {excluded}"
    write_model(work, system, f"{LJ}; cutoff = 2.5", *model[::2])
    weights = " ".join(str(int(rule not in excluded)) for rule in ("1-2", "1-3", "1-4"))
    pairs = f"special_bonds lj/coul {weights}; pair_style lj/cut 2.5; pair_coeff * * 1 1"
    sample = threaded_lattice(dimensions, tilts)
    expect_lammps(work, precision, sample, ";".join([pairs, *model[1::2]]))


@both_precisions
@pytest.mark.usefixtures("device")
def test_the_chain_benchmark_has_the_energies_of_its_data_sheet(work, data, precision):
    system = f"file = '{data / 'md/chain/data.chain.gz'}'; exclude = ['1-2']"
    write_model(work, system, f"{LJ}; cutoff = 1.12; shift = 'energy'", FENE)
    summary = work.run(f"precision={precision}")
    tolerance = 1e-9 if precision == "double" else 1e-6
    assert summary["pair_energy"] / 32_000 == pytest.approx(0.4448408727, rel=tolerance)
    assert summary["bond_energy"] / 32_000 == pytest.approx(20.49452301, rel=tolerance)
    assert summary["pressure"] == pytest.approx(4.672183314, rel=tolerance)


@both_precisions
@pytest.mark.usefixtures("device")
def test_the_lone_chain_has_the_energies_of_its_data_sheet(work, data, precision):
    write_model(
        work,
        f"file = '{data / 'md/chain/fene_800.data'}'; exclude = ['1-2']",
        f"{LJ}; cutoff = 1.12246; shift = 'energy'",
        FENE,
        f"angle: potential = 'cosine_squared'; k = 256; theta0 = {math.radians(89.5324)}",
        "dihedral: potential = 'helix'; a = 163.481; b = 0; c = 170.562",
    )
    summary = work.run(f"precision={precision}")
    sheet = {
        "pair": 0.00865771691,
        "bond": 20.69106585,
        "angle": 0.2185502634,
        "dihedral": 99.38120785,
    }
    for part, energy in sheet.items():
        tolerance = 1e-9 if precision == "double" else 2e-6
        assert summary[f"{part}_energy"] / 800 == pytest.approx(energy, rel=tolerance), part


@both_precisions
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("pairs", ["'soft'; epsilon = {energy}; sigma = {length}", "'none'"])
def test_chains_in_a_sphere_move_alike_in_reduced_units_and_in_si(work, precision, pairs):
    def final_values(length, energy, mass):
        time = length * math.sqrt(mass / energy)
        write_model(
            work,
            f"chains = 4; chain_length = 20; box = {8 * length}; bond_length = {length}; seed = 1;"
            f"angles = true; dihedrals = true; masses = {mass}; exclude = ['1-2']",
            f"pair: potential = {pairs.format(energy=energy, length=length)}",
            f"bond: potential = 'fene'; k = {30 * energy / length**2}; r0 = {1.5 * length}",
            f"angle: potential = 'harmonic'; k = {energy}; theta0 = 2",
            f"dihedral: potential = 'periodic'; k = {energy}; n = 3",
            f"external: potential = 'harmonic'; epsilon = {energy}; sigma = {length};"
            f"radius = {4 * length}",
            f"external: potential = 'tether'; k = {energy / length**2}",
            f"external: potential = 'field'; acceleration = [{length / time**2}, 0, 0]",
            stage=f"method = 'nve'; dt = {0.002 * time}; steps = 10",
        )
        summary = work.run(f"precision={precision}")
        parts = ("kinetic", "bond", "angle", "dihedral", "external")
        return [summary[f"{part}_energy"] / energy for part in parts]

    tolerance = 1e-9 if precision == "double" else 1e-5
    assert final_values(3.4e-10, 1.65e-21, 6.6e-26) == pytest.approx(
        final_values(1, 1, 1), rel=tolerance
    )


def test_a_ring_closed_across_a_long_thin_box_runs(work, data):
    system = f"file = '{data / 'md/formats/diatomic_chain.data'}'; exclude = []"
    write_model(work, system, "bond: potential = 'harmonic'; k = 8; r0 = 0.5")
    assert work.run("stage.0.steps=10")["bond_energy"] == pytest.approx(64)


def write_trimer(work):
    """Bonds of types 1 and 2, 1.2 and 0.5 long, at a right angle."""
    positions = [[1.2, 0, 0], [0, 0, 0], [0, 0.5, 0]]
    write_sample(work, positions, bond=[(1, 1, 2), (2, 2, 3)], angle=[(1, 1, 2, 3)])


def test_tables_add_up_by_type_and_stage_and_ramp(work):
    write_trimer(work)
    write_model(
        work,
        SAMPLE,
        "bond: potential = 'harmonic'; types = [2, 1]; k = [8, 100]; r0 = 1",
        "bond: potential = 'harmonic'; types = '2'; k = { from = 0, to = 80 }; r0 = 0; add = true;"
        "stages = [1]",
        "angle: potential = 'none'",
        "group: name = 'all'; frozen = true",
    )
    work.run("stage.1={ method = 'nve', dt = 0.005, steps = 200 }")
    assert work.column("bond_energy") == pytest.approx([3, 8, 13], rel=1e-6)
    work.run(file="melt.out/run.toml")
    assert work.column("bond_energy") == pytest.approx([3, 8, 13], rel=1e-6)


@pytest.mark.parametrize(
    ("keys", "energy"),
    [
        ("exclude = []", 0.8**2 + 1.5**2 + 0.7**2),
        ("exclude = ['1-3']; exclude_pairs = [[1, 0]]", 1.5**2),
        ("exclude = 'molecule'", 0),
    ],
)
@pytest.mark.usefixtures("device")
def test_excluded_pairs_have_no_energy(work, keys, energy):
    write_trimer(work)
    pair = "pair: potential = 'harmonic'; epsilon = 8; sigma = 2"
    write_model(work, f"file = 'sample.data'; {keys}", pair, SPRING, "angle: potential = 'none'")
    assert work.run()["pair_energy"] == pytest.approx(energy, rel=1e-6)


@pytest.mark.parametrize(
    ("setting", "part"),
    [
        ("system={ file = 'sample.data' }", "system.exclude is missing. The system has bonds"),
        ("system.exclude=['1-5']", 'Use "1-2", "1-3", "1-4", "body" or "molecule"'),
        ("system.exclude_pairs=[[0, 3]]", "is not a particle: there are 3"),
        ("system.exclude_pairs=[[1, 1]]", "with itself"),
        ("system.exclude_pairs=[0, 1]", "is not a pair of ids"),
        ("bond.0.types=[1]", "no potential for bonds of type 2"),
        ("bond.0.types=[3]", "Use one of 1, 2"),
        ("bond.0.k=[1, 2, 3]", "has 3 entries"),
        ("bond.0.k=-1", "is negative"),
        ("bond.0.ro=1", "Did you mean r0"),
        ("bond.0={ potential = 'fene_wca', k = 30, r0 = 1.5 }", "takes k, r0, epsilon and sigma"),
        ("bond.1={ potential = 'harmonic', k = 1, r0 = 1 }", "add = true"),
        ("bond.0.r0=5.5", "particles 0 and 1 (bond type 1) has a rest length of 5.5"),
        (
            "bond.0={ potential = 'fene', k = 1, r0 = 1.1 }",
            "1.2 long, which is past its FENE limit",
        ),
        ("angle.0.theta0=109.5", "109.5 degrees are 1.91114"),
        ("angle=[]", "no potential for angles of type 1"),
        ("dihedral.0={ potential = 'periodic', k = 1, n = 1 }", "the start has no dihedrals"),
    ],
)
def test_a_bad_model_of_molecules_is_refused(work, setting, part):
    write_trimer(work)
    write_model(work, SAMPLE, SPRING, "angle: potential = 'harmonic'; k = 1; theta0 = 2")
    assert part in work.refusal(setting)


def test_a_dihedral_needs_three_dimensions_and_a_whole_multiplicity(work):
    write_model(
        work,
        "chains = 2; chain_length = 5; box = 10; dihedrals = true; exclude = []; seed = 1",
        SPRING,
        "dihedral: potential = 'periodic'; k = 1; n = 3",
    )
    assert "needs three dimensions" in work.refusal("system.dimensions=2")
    assert "is not a multiplicity" in work.refusal("dihedral.0.n=1.5")
    assert "is not a multiplicity" in work.refusal("dihedral.0.n={ from = 1, to = 2 }")


@pytest.mark.parametrize(
    ("positions", "rest", "part"),
    [
        ([[-2, -2, 0], [2, 2, 0]], 1, "is 5.657 long, which reaches half the box (10 along x)"),
        ([[-3, 0, 0], [3, 0, 0]], 6, "has a rest length of 6"),
        ([[-3, 0, 0], [3.5, 0, 0]], 1, "is 6.5 long by its image counts"),
        ([[-3, 0, 0], [3.5, 0, 0]], 3, None),
        ([[-4.5, 0, 0], [24.5, 0, 0]], 1, None),
    ],
)
def test_only_a_bond_that_is_plainly_longer_than_half_the_box_is_refused(
    work, positions, rest, part
):
    write_sample(work, positions, bond=[(1, 1, 2)])
    write_model(work, SAMPLE, SPRING)
    if part is None:
        length = -(positions[1][0] - positions[0][0]) % 10
        assert work.run(f"bond.0.r0={rest}")["bond_energy"] == pytest.approx(
            50 * (length - rest) ** 2, abs=1e-4
        )
    else:
        assert f"particles 0 and 1 (bond type 1) {part}" in work.refusal(f"bond.0.r0={rest}")


@both_precisions
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("bond", "part"),
    [
        ("'fene'; k = 1e-3; r0 = 1.5", "FENE limit"),
        ("'harmonic'; k = 1e-3; r0 = 1", "half the box"),
    ],
)
def test_a_bond_that_is_pulled_too_far_stops_the_run_by_name(work, precision, bond, part):
    write_sample(work, [[0, 0, 0], [0.7, 0.7, 0]], types=[1, 2], bond=[(1, 1, 2)])
    pull = "external: potential = 'field'; types = [2]; force = [5, 5, 0]"
    write_model(work, SAMPLE, f"bond: potential = {bond}", pull)
    message = work.run(f"precision={precision}", "stage.0.steps=1000", status=1)["error"]
    assert "at step" in message
    assert "particles 0 and 1" in message or "particles 1 and 0" in message
    assert part in message
    assert len(work.table()) > 0


def test_a_gsd_start_runs_without_its_links_only_if_the_run_file_names_none(work, data):
    write_model(work, f"file = '{data / 'md/formats/butanes_v2.0.gsd'}'")
    assert "bond_energy" not in work.run()
    assert "are in the file but are not used" in work.stderr
    assert "no potential for bonds" in work.refusal("system.exclude=['1-2']")
    assert "exclude is missing" in work.refusal("bond.0.potential=none")
