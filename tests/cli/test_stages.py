"""Methods and protocols, as a run file states them."""

import numpy as np
import pytest

LANGEVIN = ["stage.0.method=langevin", "stage.0.temperature=1", "stage.0.gamma=1"]
NVT = ["stage.0.method=nvt", "stage.0.temperature=1"]
NPT = ["stage.0.method=npt", "stage.0.temperature=1", "stage.0.pressure=1", "system.cells=5"]
SLLOD = ["stage.0.method=sllod", "stage.0.temperature=1", "stage.0.shear_rate=0.5"]
FIRE = ["stage.0={ method = 'fire' }"]
UNSEEDED = ["system={ lattice = 'fcc', cells = 4, density = 0.8442 }"]
SIZED = ["system.diameters={ from = 0.9, to = 1.1 }", "pair.0.diameters=scale"]
OPEN_Z = ["system.periodic=[true, true, false]"]
SECOND = ["stage.1={ method = 'nve', dt = 0.005, steps = 10 }"]
EDGE = (256 / 0.8442) ** (1 / 3)

DISKS = """\
precision = "double"
[system]
particles = 64
dimensions = 2
types = ["small", "large"]
fractions = [0.5, 0.5]
diameters = [1.0, 1.4]
packing_fraction = 0.9
seed = 1
[[pair]]
potential = "harmonic"
epsilon = 1.0
sigma = 1.0
diameters = "scale"
[[stage]]
method = "fire"
dt = 0.05
"""


def group(**keys):
    text = ", ".join(f"{key} = {value!r}" for key, value in keys.items())
    return [f"group.0={{ name = 'g', ids = [{{ from = 0, to = 99 }}], {text} }}"]


@pytest.mark.parametrize(
    ("keys", "part"),
    [
        (["stage.0.method=verlet"], '"nve", "nvt", "langevin"'),
        (["stage.0.shearrate=1"], "Did you mean shear_rate?"),
        (LANGEVIN[:2], "stage.gamma is missing"),
        ([*LANGEVIN, "stage.0.gamma=[1, 2]"], "Give one for each of system.types"),
        ([*LANGEVIN, "stage.0.method=brownian", "stage.0.gamma=0"], "gamma = 0 is not positive"),
        ([*LANGEVIN, "stage.0.method=dpd"], "stage.cutoff is missing"),
        ([*LANGEVIN, "stage.0.method=dpd", "stage.0.cutoff=4"], "more than half the box"),
        ([*LANGEVIN, "stage.0.axes=xw"], "is not a choice of axes"),
        ([*LANGEVIN, *UNSEEDED], "system.seed is missing"),
        ([*NVT, "stage.0.thermostat=rescaling", *UNSEEDED], "system.seed is missing"),
        (["stage.0.start_temperature=1", *UNSEEDED], "system.seed is missing"),
        ([*NPT, "stage.0.thermostat=isokinetic"], '"isokinetic" is unknown'),
        ([*NPT, "stage.0.thermostat=rescaling", "stage.0.temperature=0"], "piston no mass"),
        ([*NPT, "stage.0.pressure={ z = 1 }", *OPEN_Z], "involves z, which is open"),
        ([*NPT, "stage.0.pressure={ x = 1, y = 2 }", "stage.0.couple=xy"], "pressures differ"),
        ([*NPT, "stage.0.pressure={ x = 1 }", "stage.0.couple=xy"], "y, which has no pressure"),
        ([*NPT, "system.periodic=false"], "all are open"),
        ([*NPT, "stage.0.shear_rate=1"], 'cannot act under "npt"'),
        ([*NPT, "stage.0.density={ to = 1 }"], "the barostat moves the box"),
        (SLLOD[:2], "stage.shear_rate is missing"),
        ([*SLLOD, "system.periodic=[true, false, true]"], "involves y, which is open"),
        ([*SLLOD, "stage.0.steps=1000", "pair.0.cutoff=3.2"], "more than half the box"),
        ([*SLLOD, *group(thermostat="nose-hoover", temperature=1)], "is isokinetic"),
        (group(thermostat="brownian", temperature=1, gamma=1), "every thermostat"),
        ([*FIRE, "stage.0.time=1"], "whose clock stands still"),
        ([*FIRE, "stage.0.tolerance=0"], "tolerance = 0 is not positive"),
        ([*FIRE, "pair.0.epsilon={ from = 1, to = 2 }"], "no parameter can be ramped"),
        ([*FIRE, "pair.0={ potential = 'none' }"], "No pair potential sets a scale"),
        ([*SIZED, "stage.0.swap.every=10"], "needs a temperature above 0"),
        ([*NVT, "stage.0.swap.every=10"], "no potential of this stage uses them"),
        (
            [*NVT, *SIZED, "stage.0.swap.every=10", *group(thermostat="rescaling", temperature=2)],
            "needs one temperature for all",
        ),
        (
            [
                *LANGEVIN,
                "stage.0.gamma='$g'",
                "repeat.0={ stages = [0], vars = { g = [1, 2] } }",
                "external.0={ potential = 'active_ou', speed = 1, persistence_time = 1 }",
            ],
            "needs one drag",
        ),
        (["stage.0.max_move=0"], "max_move = 0 is not positive"),
        (["stage.0.strain=0.1"], "Write it like { xy = 1e-4 }"),
        (["stage.0.strain.xx=-1"], "leaves the box no length"),
        (["stage.0.box=[7, 7]"], "has 2 entries"),
        (["stage.0.box.lz=9", *OPEN_Z], "involves z, which is open"),
        (["stage.0.density={ from = 1 }"], "stage.density.to is missing"),
        ([*SECOND, "stage.1.density={ to = 3 }"], "in stage 1 the cutoff of 2.5 is more than"),
        (["stage.0.strain.yy=-0.01", "repeat.0={ stages = [0], times = 50 }"], "in stage 0#29"),
        (["repeat.0.stages=[0]"], "repeat.times is missing"),
        (["repeat.0={ stages = [0], times = 1e18 }"], "past 2^62"),
        ([*SECOND, "repeat.0={ stages = [1, 0], times = 2 }"], "follow one another"),
        ([f"repeat.{n}={{ stages = [0], times = 2 }}" for n in (0, 1)], "shares a stage"),
        (["repeat.0={ stages = [0], times = 3, vars = { a = [1, 2] } }"], "2 values for 3"),
        (["repeat.0={ stages = [0], times = 1e6, vars = { a = [1] } }"], "limit of 10000"),
        (["repeat.0={ stages = [0], times = 2 }", "stage.0.dt='$a'"], "is not a variable"),
        (["repeat.0={ stages = [0], vars = { a = [0.1, -1] } }", "stage.0.dt='$a'"], "dt = -1"),
        (
            ["repeat.0={ stages = [0], times = 2 }", "stage.0={ method='nve', dt=1, until=2 }"],
            "cannot end a repeated stage",
        ),
    ],
)
def test_a_bad_stage_is_refused_before_anything_is_written(work, keys, part):
    assert part in work.refusal(*keys)


def test_another_methods_keys_draw_warnings_and_change_nothing(work):
    plain = work.run()["state_hash"]
    keys = ["gamma", "pressure", "tolerance", "ramp_every"]
    assert work.run(*(f"stage.0.{key}=1" for key in keys))["state_hash"] == plain
    assert all(f"stage.{key} = 1 has no effect" in work.stderr for key in keys)


@pytest.mark.parametrize("precision", ["mixed", "double"])
@pytest.mark.parametrize(
    "keys",
    [
        LANGEVIN,
        [*LANGEVIN, "stage.0.method=brownian", "stage.0.dt=1e-4", "stage.0.shear_rate=1"],
        [*LANGEVIN, "stage.0.method=dpd", "stage.0.cutoff=1.5", "stage.0.zero_momentum_every=7"],
        [*NVT, "stage.0.thermostat=rescaling", "pair.0.epsilon={ from = 1, to = 2 }"],
        [*NPT, "stage.0.couple=xy", "stage.0.pressure={ from = 1, to = 2 }"],
        [*SLLOD, "stage.0.shear_rate=3"],
        [*NVT, *SIZED, "stage.0.swap.every=10", "stage.0.density={ to = 0.8 }"],
        ["stage.1={ method = 'fire', tolerance = 1 }", SECOND[0].replace("stage.1", "stage.2")],
    ],
    ids=["langevin", "brownian", "dpd", "rescaling", "npt", "sllod", "swap", "fire"],
)
def test_run_toml_repeats_a_run_and_output_changes_no_bit(work, device, precision, keys):
    summary = work.run(*keys, f"precision={precision}")
    assert "warning" not in work.stderr
    output = "log_every = 7, frames_every = 16, frames_spacing = 'log', fields = ['forces']"
    again = work.run(
        f"output={{ {output}, rdf_every = 11, stress_every = 3 }}", file="melt.out/run.toml"
    )
    for key in ("state_hash", "step", "pressure"):
        assert again[key] == summary[key]


def test_a_noiseless_brownian_run_needs_no_seed_and_goes_downhill(work):
    work.run("output.folder=first")
    work.start_from("first/final.gsd")
    keys = ["stage.0.method=brownian", "stage.0.temperature=0", "stage.0.gamma={ A = 2 }"]
    work.run(*keys, "stage.0.dt=1e-3", "output.log_every=10", "pair.0.shift=force")
    assert (np.diff(work.column("potential_energy")) < 0).all()


def test_the_log_has_further_columns_only_where_a_stage_has_them(work):
    work.run()
    released = list(work.table()[0])
    assert released[-1] == "pyz"
    work.run("stage.1={ method = 'fire', tolerance = 10 }", *NVT)
    first, last = work.table()[0], work.table()[-1]
    assert list(first) == [*released, "conserved_energy", "max_force"]
    assert (first["max_force"], last["conserved_energy"]) == ("", "")
    assert float(first["conserved_energy"]) == pytest.approx(float(first["total_energy"]))


def test_walls_and_groups_stand_in_the_log_under_their_names(work):
    wall = "potential = 'harmonic', epsilon = 2, sigma = 1, normal = [0, 0, 1]"
    work.run(
        *OPEN_Z,
        *SECOND,
        *group(thermostat="langevin", temperature=1, gamma=1, stages=[1]),
        f"external.0={{ name = '=a,\"b', point = [0, 0, {-EDGE / 2}], {wall}, stages = [0] }}",
    )
    first, last = work.table()[0], work.table()[-1]
    # The lattice's lowest layer has 32 particles, a sixteenth of the box above the wall.
    assert float(first['wall_=a,"b_fz']) == pytest.approx(-32 * 2 * (1 - EDGE / 16), rel=1e-5)
    parts = float(first["pair_energy"]) + float(first["external_energy"])
    assert parts == pytest.approx(float(first["potential_energy"]))
    assert (first["temperature_g"], last['wall_=a,"b_fz']) == ("", "")
    assert 0.3 < float(last["temperature_g"]) < 1.5


def test_a_plain_box_is_set_at_once_and_a_ramp_moves_its_edges_linearly(work):
    work.run("stage.0.box={ from = 7, to = { lx = 8, xy = 1 } }", "output.log_every=10")
    assert work.column("lx") == pytest.approx(np.linspace(7, 8, 6))
    assert work.column("xy") == pytest.approx(np.linspace(0, 1, 6))
    assert work.column("lz") == pytest.approx(7)

    started = work.run("system.density=1", "stage.0.steps=0")
    summary = work.run("stage.0.density=1", "stage.0.steps=0")
    assert summary["density"] == pytest.approx(1)
    assert summary["potential_energy"] == pytest.approx(started["potential_energy"], rel=1e-6)
    assert work.run("stage.0.density={ to = 0.5 }")["density"] == pytest.approx(0.5)


def test_a_step_of_strain_does_the_work_of_the_stress(work):
    strained = "stage.1={ method = 'nve', dt = 1, steps = 0, strain = { xy = 1e-7 } }"
    summary = work.run(
        "precision=double", "pair.0.shift=force", strained, "stage.1.start_temperature=0"
    )
    assert (summary["strain"], summary["kinetic_energy"]) == (1e-7, 0)
    *_, before, after = work.column("potential_energy")
    stress = -work.column("pxy")[-1] * summary["volume"]
    assert (after - before) / 1e-7 == pytest.approx(stress, rel=1e-3)


def test_only_the_axes_with_a_pressure_move_and_coupled_ones_keep_their_ratio(work):
    keys = [*NPT, "system.cells=[4, 5, 4]", "stage.0.tau_p=1", "output.log_every=10"]
    work.run(*keys, "stage.0.pressure={ z = 1 }")
    assert np.ptp(work.column("lx")) == np.ptp(work.column("ly")) == 0 < np.ptp(work.column("lz"))
    work.run(*keys, "stage.0.couple=xy")
    assert work.column("ly") / work.column("lx") == pytest.approx(1.25, rel=1e-12)
    assert np.ptp(work.column("lz") / work.column("lx")) > 1e-5


def test_a_ramped_parameter_is_brought_up_to_date_at_its_interval(work):
    keys = ["system.temperature=0", "pair.0.epsilon={ from = 1, to = 2 }", "output.log_every=10"]
    work.run(*keys)
    energies = work.column("potential_energy")
    assert energies / energies[0] == pytest.approx(np.linspace(1, 2, 6), rel=1e-5)
    assert "ramp_every = 1\n" in (work / "melt.out/run.toml").read_text()
    work.run(*keys, "stage.0.ramp_every=20")
    expected = [1, 1, 1.4, 1.4, 1.8, 2]
    assert work.column("potential_energy") / energies[0] == pytest.approx(expected, rel=1e-5)


def test_a_repeat_equals_its_stages_written_out(work):
    def stage(number, temperature, dt):
        keys = f"temperature = {temperature}, dt = {dt}, time = 0.1"
        return f"stage.{number}={{ method = 'nvt', {keys} }}"

    last = "{ method = 'nve', dt = 0.005, until = 0.6 }"
    series = [(2, 0.001), (1.5, 0.002), (1, 0.004)]
    written = [stage(n + 1, *values) for n, values in enumerate(series)]
    expected = work.run(*written, f"stage.4={last}")

    values = "T = { from = 2, to = 1 }, dt = { from = 0.001, to = 0.004, log = true }"
    repeat = f"repeat.0={{ stages = ['cool'], times = 3, vars = {{ {values} }} }}"
    keys = [stage(1, "'$T'", "'$dt'"), "stage.1.name=cool", f"stage.2={last}", repeat]
    summary = work.run(*keys, "output.log_every=0")
    assert [row["stage"] for row in work.table()] == ["0", "0", "cool#0", "cool#1", "cool#2", "2"]
    assert summary["time"] == pytest.approx(0.6)
    assert summary["state_hash"] == expected["state_hash"]
    assert 'thermostat = "nose-hoover"' in (work / "melt.out/run.toml").read_text()
    assert work.run(file="melt.out/run.toml")["state_hash"] == expected["state_hash"]


def test_a_repeat_is_not_written_out_in_memory(work):
    assert work.json("plan", "melt.toml", "--set", "repeat.0={ stages = [0], times = 1e15 }")[
        "plan"
    ]


def test_quasistatic_shear_stays_at_minima_and_stops_the_clock(work, device):
    work.write(DISKS + "[[stage]]\nmethod = 'fire'\ndt = 0.05\nstrain = { xy = 0.05 }\n")
    summary = work.run("repeat.0={ stages = [1], times = 12 }", "output.log_every=0")
    assert (summary["time"], summary["unconverged_stages"]) == (0, 0)
    assert 0 < summary["steps"] == work.column("step")[-1] < 100_000
    assert (work.column("max_force")[1:] <= 1e-10).all()
    assert work.column("strain")[1:] == pytest.approx(0.05 * np.arange(13))
    assert summary["xy"] / summary["ly"] == pytest.approx(0.6 - 1)


def test_a_minimisation_that_falls_short_is_a_warning(work):
    work.write(DISKS)
    summary = work.run("stage.0.steps=5", "repeat.0={ stages = [0], times = 3 }")
    assert (summary["finished"], summary["steps"], summary["unconverged_stages"]) == (True, 15, 3)
    assert work.stderr.count("did not converge in 5 steps") == 1


def test_a_thermostat_after_a_minimisation_starts_at_its_temperature(work):
    work.write(DISKS + "[[stage]]\nmethod = 'nvt'\ntemperature = 1e-3\ndt = 1e-3\nsteps = 1\n")
    assert work.run()["temperature"] == pytest.approx(1e-3, rel=1e-3)
    assert work.run("stage.1.start_temperature=0")["temperature"] < 1e-20


def test_a_cap_lets_an_overlapping_start_come_apart(work):
    keys = [*LANGEVIN, "system={ particles = 256, density = 0.8, seed = 1 }", "stage.0.steps=300"]
    work.run(*keys, status=1)
    assert work.run(*keys, "stage.0.max_move=0.02")["potential_energy"] < 0


def test_a_run_goes_on_from_final_gsd_with_its_molecules_and_swapped_diameters(work):
    work.append("[[bond]]\npotential = 'harmonic'\nk = 100\nr0 = 1\n")
    soft = ["pair.0={ potential = 'harmonic', epsilon = 20, sigma = 1 }", "precision=double"]
    melt = "system={ chains = 10, chain_length = 10, density = 0.8, seed = 1, exclude = ['1-2'] }"
    first = work.run(*soft, melt, *SIZED, *LANGEVIN, "stage.0.swap.every=10", "output.folder=first")
    assert 0 < first["swap_acceptance"] < 1
    start = "system={ file = 'first/final.gsd', exclude = ['1-2'] }"
    second = work.run(*soft, start, SIZED[1], "stage.0.steps=0")
    for key in ("pair_energy", "bond_energy", "kinetic_energy"):
        assert second[key] == pytest.approx(first[key], rel=1e-9)


def test_diameters_that_nothing_uses_draw_a_warning(work):
    work.run(SIZED[0])
    assert "diameters that are not used" in work.stderr


@pytest.mark.parametrize("file", ["final.gsd", "final.xyz"])
def test_a_run_from_a_sheared_end_has_the_flow_only_once(work, file):
    keys = [*SLLOD, "stage.0.thermostat=nose-hoover", "precision=double"]
    first = work.run(*keys, "output={ folder = 'first', xyz = true }")
    work.start_from(f"first/{file}")
    second = work.run(*keys, "stage.0.steps=0")
    assert second["temperature"] == pytest.approx(first["temperature"], rel=1e-9)


@pytest.mark.parametrize("keys", [LANGEVIN, group(frozen="xz")])
def test_the_start_has_exactly_its_temperature_where_momentum_is_not_conserved(work, keys):
    summary = work.run(*keys, "stage.0.steps=0", "precision=double")
    assert summary["degrees_of_freedom"] in (768, 568)
    assert summary["temperature"] == pytest.approx(1.44, rel=1e-12)


def test_a_group_with_no_members_draws_one_warning(work):
    work.run("group.0={ name = 'far', region = { x = [50, 60] }, frozen = true }", *SECOND)
    assert work.stderr.count("group far has no particles") == 1


@pytest.mark.parametrize("key", ["stage.0.shear_rate=1", "output.stress_every=5"])
def test_a_viscosity_under_dpd_draws_a_warning(work, key):
    work.run(*LANGEVIN, "stage.0.method=dpd", "stage.0.cutoff=1", key)
    assert "the pressure tensor leaves out" in work.stderr
