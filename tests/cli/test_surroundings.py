"""Walls, fields, tethers, groups and self-propulsion, from the run file to the log."""

import numpy as np
import pytest
from lammps_support import jiggled_lattice
from molecule_support import DUMP, expect_lammps, last_frame, write_model, write_sample

both_precisions = pytest.mark.parametrize("precision", ["mixed", "double"])

WCA = "pair: potential = 'wca'; epsilon = 1; sigma = 1"
FLOOR = "point = [0, 0, -3.7]; normal = [0, 0, 2]"
SHIFTED = "epsilon = 1.5; sigma = 0.9; cutoff = 2.5; shift = 'energy'"
REGION = "fix 1 all wall/region it lj93 1.5 0.9 2.5"


@both_precisions
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (f"'lj93'; {SHIFTED}; {FLOOR}", "fix 1 all wall/lj93 zlo -3.7 1.5 0.9 2.5 units box"),
        (
            f"'lj'; {SHIFTED}; point = [1, 2, 3.8]; normal = [0, 0, -1]; types = [2]",
            "group two type 2; fix 1 two wall/lj126 zhi 3.8 1.5 0.9 2.5 units box",
        ),
        (
            f"'harmonic'; epsilon = 80; sigma = 2; {FLOOR}",
            "fix 1 all wall/harmonic zlo -3.7 10 1 2 units box",
        ),
        (
            f"'lj93'; {SHIFTED}; center = [0.1, 0, 0]; radius = 5.6",
            f"region it sphere 0.1 0 0 5.6 units box; {REGION}",
        ),
        (
            f"'lj93'; {SHIFTED}; axis = [0, 3, 0]; radius = 0.1; outside = true",
            f"region it cylinder y 0 0 0.1 INF INF side out units box; {REGION}",
        ),
        (
            "'field'; force = [1, -2, 3]; types = ['1']",
            "group one type 1; fix 1 one addforce 1 -2 3",
        ),
        ("'field'; acceleration = [0, 3, -4]", "fix 1 all gravity 5 vector 0 3 -4"),
    ],
)
def test_walls_and_fields_equal_lammps(work, precision, ours, theirs):
    """Without wall/morse, whose force in LAMMPS of September 2021 is too large by 1 / distance."""
    system = "file = 'sample.data'; periodic = [true, true, false]; types = [1, 2]; masses = [1, 3]"
    write_model(work, system, WCA, f"external: potential = {ours}")
    pairs = f"pair_style lj/cut {2 ** (1 / 6)}; pair_coeff * * 1 1; pair_modify shift yes"
    model = f"change_box all boundary p p f; mass 2 3; {pairs}; {theirs}; fix_modify 1 energy yes"
    expect_lammps(work, precision, jiggled_lattice(), model)


@both_precisions
@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_force_on_the_walls_balances_the_pressure(work, precision, dimensions):
    """The virial theorem: V P_xx is the walls' force times the gap between those who feel it."""
    lattice, cells = ("square", 16) if dimensions == 2 else ("sc", 6)
    half = 0.6 * cells
    wall = "external: potential = 'harmonic'; epsilon = 1000; sigma = 0.5"
    across = ", 0" * (dimensions - 1)
    write_model(
        work,
        f"lattice = '{lattice}'; cells = {cells}; box = {2 * half}; temperature = 1; seed = 1;"
        f"periodic = [false{', true' * (dimensions - 1)}]",
        WCA,
        f"{wall}; name = 'left'; point = [{-half - 0.5}{across}]; normal = [1{across}]",
        f"{wall}; name = 'right'; point = [{half + 0.5}{across}]; normal = [-1{across}]",
        stage="method = 'nvt'; temperature = 1; dt = 0.004; steps = 8000",
    )
    summary = work.run(f"precision={precision}", "output.log_every=4")
    left, right = (work.column(f"wall_{name}_fx")[200:].mean() for name in ("left", "right"))
    # A spring's force times its compression is twice its energy. The change in the sum of x p
    # over a run of this length leaves a scatter of up to 0.4%.
    expected = half * (right - left) + 2 * work.column("external_energy")[200:].mean()
    assert work.column("pxx")[200:].mean() * summary["volume"] == pytest.approx(expected, rel=0.02)
    assert -left == pytest.approx(right, rel=0.03)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("keys", "energy", "force"),
    [
        ("epsilon = [2, 6]; sigma = 1", 0.25 + 0.75, 1 + 3),
        ("epsilon = 2; sigma = 1; diameters = 'scale'", 0.25 + 0.5625, 1 + 0.75),
        ("epsilon = 2; sigma = 1; diameters = 'shift'", 0.25 + 1, 1 + 2),
    ],
)
def test_a_wall_may_differ_by_type_or_diameter_and_has_one_force(work, keys, energy, force):
    write_sample(work, [[0, 0, 0.5], [2, 0, 0.5]], types=[1, 2])
    wall = "external: potential = 'harmonic'; point = [0, 0, 0]; normal = [0, 0, 1]"
    system = "file = 'sample.data'; types = [1, 2]; diameters = [1, 2]"
    write_model(work, system, f"{wall}; {keys}", f"{wall}; epsilon = 20; sigma = 1")
    summary = work.run()
    assert summary["external_energy"] == pytest.approx(energy + 5, rel=1e-6)
    assert (summary["wall_0_fz"], summary["wall_1_fz"]) == pytest.approx((-force, -20), rel=1e-6)


def test_a_wall_moves_with_a_ramp(work):
    write_sample(work, [[0, 0, 0]])
    ramp = "point = { from = [0, 0, -1], to = [0, 0, -0.5] }; normal = [0, 0, 1]"
    wall = f"external: potential = 'harmonic'; epsilon = 8; sigma = 1; {ramp}"
    write_model(work, "file = 'sample.data'", wall, "group: name = 'all'; frozen = true")
    work.run("stage.0.steps=200")
    assert work.column("wall_0_fz") == pytest.approx([0, -2, -4], abs=1e-5)


@both_precisions
@pytest.mark.usefixtures("device")
def test_a_particle_behind_a_diverging_wall_is_named(work, precision):
    write_sample(work, [[0, 0, 0], [1, 0, -4]])
    write_model(work, "file = 'sample.data'", f"external: potential = 'lj93'; {SHIFTED}; {FLOOR}")
    assert "Particle 1, at [1, 0, -4], is 0.3 behind the wall" in work.refusal(
        f"precision={precision}"
    )


@both_precisions
@pytest.mark.usefixtures("device")
def test_a_tether_holds_its_axes_to_where_its_stage_found_the_particle(work, precision):
    write_sample(work, [[4, 4, 0]])
    write_model(
        work,
        "file = 'sample.data'; masses = 2",
        "external: potential = 'field'; acceleration = [1, 1, 0]; stages = [0]",
        "external: potential = 'tether'; k = 2; axes = 'x'; stages = [1, 2]",
        stage="method = 'nve'; dt = 0.005; time = 1",
    )
    later = "{ method = 'nve', dt = 0.005, time = 1 }"
    summary = work.run(f"precision={precision}", f"stage.1={later}", f"stage.2={later}", DUMP)
    # It leaves the field at 4.5 with speed 1, and swings through the face of the box.
    expected = [4.5 + np.sin(2) - 10, 4.5 + 2 - 10, np.cos(2)]
    assert last_frame(work, "x", "y", "vx")[0] == pytest.approx(expected, abs=1e-4)
    assert summary["external_energy"] == pytest.approx(np.sin(2) ** 2, abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "members"),
    [
        ("types = [2]", [1, 3]),
        ("ids = [0, { from = 2, to = 3 }]", [0, 2, 3]),
        ("region = { x = [-1, inf], z = [-1, 1] }; types = 1", [2, 4]),
        ("region = { center = [1, 0, 0], radius = 1.5, outside = true }", [0, 1]),
    ],
)
def test_a_group_holds_those_that_meet_every_condition(work, keys, members):
    write_sample(work, [[x, 0, 0] for x in range(-2, 3)], types=[1, 2, 1, 2, 1])
    field = "external: potential = 'field'; force = [0, 1, 0]; group = 'g'"
    write_model(work, "file = 'sample.data'", field, f"group: name = 'g'; {keys}")
    work.run(DUMP)
    assert np.flatnonzero(last_frame(work, "fy")).tolist() == members
    before = work.run("stage.0.steps=5")["state_hash"]
    assert work.run(file="melt.out/run.toml")["state_hash"] == before


def test_a_group_keeps_its_members_and_takes_another_role_in_another_stage(work):
    write_sample(work, [[-0.1, 0, 0], [0.1, 0, 0]])
    write_model(
        work,
        "file = 'sample.data'",
        "external: potential = 'field'; force = [2, 2, 0]",
        "group: name = 'left'; region = { x = [-inf, 0] }; frozen = 'y'; stages = [0]",
        "group: name = 'left'; frozen = true; stages = [1]",
        stage="method = 'nve'; dt = 0.01; time = 1",
    )
    work.run("stage.1={ method = 'nve', dt = 0.01, time = 1 }", DUMP)
    assert last_frame(work, "x", "y") == pytest.approx(np.array([[0.9, 0], [4.1, 4]]), abs=1e-4)


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("keys", "memory"),
    [
        ("'active_brownian'; speed = 3; rotational_diffusion = 1", 0.5),
        (f"'active_ou'; force = {6 / 3**0.5}; persistence_time = 0.25", 0.25),
    ],
)
def test_propelled_types_follow_their_analytic_displacement(work, keys, memory):
    write_sample(work, [[0, 0, 0]] * 2000, types=[1] * 1999 + [2], edges=(20, 20, 20))
    write_model(
        work,
        "file = 'sample.data'; seed = 1",
        f"external: potential = {keys}; types = [1]",
        stage="method = 'brownian'; temperature = 0; gamma = 2; dt = 0.005; time = 1",
    )
    work.run(DUMP)
    squares = (last_frame(work, "x", "y", "z") ** 2).sum(axis=1)
    expected = 2 * 9 * memory * (1 + memory * np.expm1(-1 / memory))
    assert squares[:-1].mean() == pytest.approx(expected, rel=0.06)
    assert squares[-1] == 0


WALL = "potential = 'wca', epsilon = 1, sigma = 1"
PLANE = f"{WALL}, point = [0, 0, -9], normal = [0, 0, 1]"
BATH = "thermostat = 'langevin', temperature = 1, gamma = 1"
SWIMMER = "potential = 'active_ou', persistence_time = 1"


@pytest.mark.parametrize(
    ("setting", "part"),
    [
        (f"external=[{{ {WALL} }}]", "has no normal or radius"),
        (f"external=[{{ {WALL}, normal = [0, 0, 0], point = [0, 0, 0] }}]", "has no direction"),
        ("external=[{ potential = 'wca', epsilon = 1, sigma = 0, radius = 9 }]", "is not positive"),
        (f"external=[{{ {PLANE}, outside = true }}]", "is not for a plane"),
        (f"external=[{{ {PLANE}, diameters = 'scale' }}]", "finds no diameters"),
        (f"external=[{{ {PLANE}, group = 'g' }}]", "is not a group"),
        (f"external=[{{ {PLANE}, group = 'g', types = ['A'] }}]", "cannot stand beside"),
        (f"external=[{{ {PLANE}, name = 'a' }}, {{ {PLANE}, name = 'a' }}]", "an earlier wall"),
        (f"external=[{f'{{ {PLANE} }},' * 13}]", "the limit is 12"),
        ("external=[{ potential = 'lj93', epsilon = 1, sigma = 1, radius = 9 }]", "has no cutoff"),
        ("external=[{ potential = 'field', force = [1, 0] }]", "Give three numbers"),
        (f"external=[{{ {SWIMMER}, speed = 1 }}]", "needs a drag"),
        (f"external=[{{ {SWIMMER}, force = 1 }}, {{ {SWIMMER}, force = 2 }}]", "a second time"),
        ("group=[{ name = 'g', ids = [256] }]", "there are 256"),
        ("group=[{ name = 'g', ids = ['1-5'] }]", "{ from = 10, to = 19 }"),
        ("group=[{ name = 'g', types = ['B'] }]", "Use one of A"),
        ("group=[{ name = 'g', region = { z = [1, -1] } }]", "Give the lower end first"),
        ("group=[{ name = 'g', region = { z = [0, 1], radius = 1 } }]", "neither a block nor"),
        ("group=[{ name = 'g', temperature = 1 }]", "needs a thermostat"),
        (f"group=[{{ name = 'g', frozen = true, {BATH} }}]", "nothing to act on"),
        ("group=[{ name = 'g' }, { name = 'g', ids = 1 }]", "an earlier group"),
        (
            f"group=[{{ name = 'a', {BATH} }}, {{ name = 'b', ids = 1, {BATH} }}]",
            "second thermostat",
        ),
        (
            f"group=[{','.join(f'{{ name = {number} }}' for number in range(33))}]",
            "the limit is 32",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_bad_surroundings_are_refused(work, setting, part):
    assert part in work.refusal(setting)


@pytest.mark.parametrize(
    ("table", "part"),
    [
        ("external: potential = 'field'; force = [0, 0, 1]", "has a z"),
        ("external: potential = 'tether'; k = 1; axes = 'z'", "letters xy"),
        (
            "external: potential = 'wca'; epsilon = 1; sigma = 1; radius = 9; axis = [1, 0]",
            "circle",
        ),
        ("group: name = 'g'; region = { z = [0, 1] }", "no meaning in two dimensions"),
    ],
)
def test_a_third_dimension_is_refused_in_two(work, table, part):
    write_model(work, "lattice = 'square'; cells = 4; density = 0.5", table)
    assert part in work.refusal()


def test_a_file_with_its_own_origin_and_ids_draws_warnings(work, data):
    group = "group: name = 'g'; ids = [1]; region = { z = [0, 5] }; frozen = true"
    write_model(work, f"file = '{data / 'md/formats/wca.data'}'", group)
    work.run()
    assert "0 is the file's 1" in work.stderr
    assert "they are wrapped to between" in work.stderr


LATTICE = "lattice = 'sc'; cells = 2; density = 0.008; seed = 1; temperature = 1"
SOFT = "external: potential = 'harmonic'; epsilon = 1; sigma = 1"
PLANES = [f"{SOFT}; point = [0, 0, {4 * side}]; normal = [0, 0, {-side}]" for side in (1, -1)]


@pytest.mark.parametrize(
    ("walls", "warns"),
    [
        (PLANES, False),
        (PLANES[:1], True),
        ([f"{SOFT}; radius = 3.9; outside = true"], False),
        ([f"{SOFT}; radius = 4.1; outside = true"], True),
        ([f"{SOFT}; radius = 5; axis = [1, 0, 0]"], False),
        ([f"{SOFT}; radius = 5.1; axis = [1, 0, 0]"], True),
    ],
)
def test_a_wall_that_is_felt_across_a_periodic_face_draws_a_warning(work, walls, warns):
    write_model(work, LATTICE, *walls)
    work.run()
    assert ("no periodic images" in work.stderr) == warns


def test_a_barostat_moves_only_the_axes_that_walls_leave_free(work):
    stage = "method = 'npt'; dt = 0.005; steps = 1; temperature = 1; pressure = {{ {} = 1 }}"
    write_model(work, LATTICE, *PLANES, stage=stage.format("z"))
    assert "moves z, which wall 0 closes" in work.refusal()
    write_model(work, LATTICE, *PLANES, stage=stage.format("x"))
    assert work.run()["steps"] == 1
