"""Ensemble run files and output folders: generators, tables, warnings and refusals."""

import json
import math

import numpy as np
import pytest
from ensemble_support import CARTESIAN, ELEMENTS, POSITION, VELOCITY, Ensembles, elements_table

STAGE = 'method = "wh"\ndt = 0.1\ntime = 0'
PAIR = CARTESIAN + "k,1,0,0,0,0,0,0\nk,1e-3,1,0,0,0,1,0\n"
TEMPLATE = elements_table(
    "mass,radius,period,e,inc", "1,0.01", "1e-3,0,10,0.1,80", "2e-3,0,25,0.2,85"
)


@pytest.fixture
def ensemble(work):
    return Ensembles(work)


def generate(ensemble, *planets, keys=""):
    bodies = "".join(f"[[body]]\n{body}\n" for body in ("mass = 1", *planets))
    ensemble.write(f"{ELEMENTS}\n{keys}", STAGE, more=bodies)


@pytest.mark.parametrize("name", ["planets", "megno-map", "survival", "transits"])
def test_an_example_runs_without_a_warning_and_again_from_its_output_folder(ensemble, name):
    ensemble.example(name)
    summary = ensemble.run(*([] if name == "transits" else ["stage.0.orbits=2"]))
    assert "warning" not in ensemble.work.stderr
    assert summary["active"] > 0
    again = ensemble.work.run(file="e.out/run.toml", flags=("--device", "cpu"))
    assert again["state_hash"] == summary["state_hash"]
    assert ensemble.text("run.out/systems.csv") == ensemble.text("systems.csv")


def test_the_summary_has_every_key_and_equals_its_file_and_the_last_row(ensemble):
    ensemble.start(PAIR, STAGE, 'name = "=more"\nmethod = "hermite"\ndt = 0.1\nsteps = 5')
    summary = ensemble.run("stage.0.time=1", "output.log_every=0.4")
    assert {"version", "device", "ranks", "seconds", "plan", "state_hash"} <= summary.keys()
    assert summary == json.loads(ensemble.text("summary.json"))
    shared = ("time", "systems", "active", "system_steps", "energy_error")
    assert list(ensemble.numbers("log", *shared)[-1]) == [summary[key] for key in shared]
    assert [summary[key] for key in ("particles", *shared[:4])] == [2, 1.5, 1, 1, 15]
    assert ensemble.numbers("log", "time") == pytest.approx([0, 0.4, 0.8, 1, 1.4, 1.5])
    assert ensemble.words("log", "stage") == ["0"] * 4 + ["'=more"] * 2
    assert ensemble.text("systems.csv").startswith("system,status,reason,time,energy_error\n")
    assert "system-steps" in ensemble.work.call("run", "e.toml", "--overwrite")


def test_a_grid_has_every_combination_with_its_first_axis_slowest(ensemble):
    planet = "mass = 0\na = { from = 1, to = 100, points = 3, log = true }\ne = [0.1, 0.5]"
    generate(ensemble, planet, keys="copies = 2")
    assert ensemble.run()["systems"] == 12
    grid = np.array([(a, e) for a in (1, 10, 100) for e in (0.1, 0.5) for _ in range(2)])
    assert ensemble.numbers("systems", "a_1", "e_1") == pytest.approx(grid)
    assert ensemble.numbers("elements", "a", "e")[1::2] == pytest.approx(grid)


@pytest.mark.parametrize(
    ("draw", "share_below"),
    [
        ("{ from = 1, to = 3 }", lambda x: (x - 1) / 2),
        ("{ from = 1, to = 100, log = true }", lambda x: math.log(x, 100)),
        ("{ mean = 20, sigma = 2 }", lambda x: math.erfc((20 - x) / 8**0.5) / 2),
        ("{ mean = 0, sigma = 2, from = 0 }", lambda x: math.erf(x / 8**0.5)),
        ("{ rayleigh = 2 }", lambda x: 1 - math.exp(-x * x / 8)),
    ],
)
def test_draws_follow_their_distribution(ensemble, draw, share_below):
    generate(ensemble, f"mass = 0\na = {draw}\nrepeat = 2", keys="copies = 2000\nseed = 5")
    ensemble.run()
    drawn = ensemble.numbers("systems", "a_1", "a_2")
    assert ensemble.numbers("elements", "a").reshape(-1, 3)[:, 1:] == pytest.approx(drawn)
    shares = np.array([share_below(value) for value in np.sort(drawn, axis=None)])
    # Kolmogorov and Smirnov's test, at one in a thousand.
    assert np.abs(shares - np.linspace(0, 1, shares.size)).max() < 1.95 / math.sqrt(shares.size)
    assert abs(np.corrcoef(drawn.T)[0, 1]) < 0.08


def test_a_draw_depends_only_on_the_seed_and_on_what_it_is_for(ensemble):
    generate(ensemble, "mass = 0\na = { from = 1, to = 2 }", keys="copies = 5\nseed = 1")

    def drawn(*settings):
        ensemble.run(*settings)
        return ensemble.words("systems", "a_1")[:5]

    first = drawn()
    assert drawn("system.copies=50", "body.1.e={ rayleigh = 0.1 }") == first
    assert not set(drawn("system.seed=2")) & set(first)


def test_spacing_and_period_ratio_count_from_the_planet_before(ensemble):
    generate(ensemble, "mass = 1e-4\na = 2", "mass = 2e-4\nspacing = 5\nrepeat = 2")
    ensemble.run()
    masses, axes = ensemble.numbers("elements", "mass", "a")[1:].T
    hill = np.cbrt((masses[1:] + masses[:-1]) / 3) * (axes[1:] + axes[:-1]) / 2
    assert np.diff(axes) / hill == pytest.approx([5, 5])
    generate(ensemble, "mass = 0\nperiod = 3", "mass = 0\nperiod_ratio = 8")
    ensemble.run()
    _, inner, outer = ensemble.numbers("elements", "a")
    assert outer / inner == pytest.approx(4)


def test_a_file_of_elements_is_a_template_for_draws(ensemble):
    ensemble.start(TEMPLATE, STAGE, keys=ELEMENTS)
    ensemble.run()
    plain = ensemble.numbers("elements", "mass", "a", "e", "inc")[1:]
    ensemble.run("system.copies=400", "system.seed=1", "body.0={ id = 2, inc = { sigma = 0.5 } }")
    copies = ensemble.numbers("elements", "mass", "a", "e", "inc").reshape(400, 3, 4)[:, 1:]
    assert copies[:, 1, 3] == pytest.approx(ensemble.numbers("systems", "inc_2"))
    assert (copies[:, 1, 3].mean(), copies[:, 1, 3].std()) == pytest.approx((85, 0.5), abs=0.08)
    copies[:, 1, 3] = 85
    assert copies == pytest.approx(np.broadcast_to(plain, copies.shape))
    assert ensemble.numbers("final", "radius")[-3] == 0.01


@pytest.mark.parametrize("convention", ["heliocentric", "jacobi", "jacobi-wh"])
def test_final_elements_read_back_as_the_final_state(ensemble, convention):
    ensemble.start(TEMPLATE, STAGE, keys=ELEMENTS)
    style = (f"output.elements={convention}", "output.angles=rad")
    ensemble.run("stage.0.time=7", *style)
    state = ensemble.numbers("final", *POSITION, *VELOCITY)
    keys = f'G = 1\nelements = "{convention}"\nangles = "rad"'
    ensemble.start(ensemble.text("elements.csv"), STAGE, keys=keys)
    ensemble.run("output.elements=false")
    assert ensemble.numbers("final", *POSITION, *VELOCITY) == pytest.approx(state, abs=1e-13)
    assert not (ensemble.work / "e.out/elements.csv").exists()


def test_swarm_ng_states_decide_what_runs_and_are_kept(ensemble):
    bodies = "1 0 0 0 0 0 0 9.67e-317\n1.0D-03 1 0 0 0 1 0 0\n"
    systems = "".join(
        f"{10 + n} {n} {state} 0.5\n{bodies}" for n, state in enumerate((0, 1, -1, 2))
    )
    ensemble.work.write(f"SwarmDataFile 2\n2 4 1 1\n{systems}", "start.txt")
    ensemble.write('file = "start.txt"', 'method = "wh"\ndt = 0.1\nuntil = 5')
    assert ensemble.run("output.swarm=true")["active"] == 2
    rows = np.array(ensemble.text("final.txt").split()[6:], dtype=float).reshape(4, -1)
    assert rows[:, :3].tolist() == [[10, 5, 1], [11, 5, 1], [12, 2, -1], [13, 3, 2]]
    assert list(rows[:, 3]) == [0.5] * 4


def test_the_gsd_package_reads_the_end_and_its_version(ensemble):
    files = pytest.importorskip("gsd.fl")
    ensemble.start(PAIR, STAGE)
    ensemble.run("stage.0.time=3", "stop.ejection=0.5")
    with files.open(ensemble.work / "e.out/final.gsd", "r") as file:
        assert list(file.read_chunk(0, "warpstep/state/version")) == [1]
        assert list(file.read_chunk(0, "warpstep/state/reasons")) == [3]
        positions = file.read_chunk(0, "particles/position")
    assert positions == pytest.approx(ensemble.numbers("final", *POSITION), abs=1e-6)


def test_plans_are_shown_for_a_card_that_is_not_there_and_can_be_swept(ensemble):
    ensemble.example("planets")
    card = ensemble.work.json("plan", "e.toml", "--gpu", "h100")
    assert card["plan"].keys() == card["space"].keys() == card["reasons"].keys() != set()
    swept = ensemble.work.json("plan", "e.toml", "--device", "cpu", "--sweep", "0.1")["sweep"]
    assert swept[0]["time_us"] > 0
    assert not (ensemble.work / "e.out").exists()


@pytest.mark.parametrize(
    ("settings", "part"),
    [
        (["stage.0.method=radau"], 'stage.dt = 0.1 has no effect with "radau"'),
        (["stage.0.method=hermite", "stage.0.eta=0.01"], "has no effect with a fixed step"),
        (['stage.0={ method = "hermite", eta = 0.1, time = 0 }'], "is coarse"),
        (['stage.0={ method = "wh", steps_per_orbit = 0.05, time = 0 }'], "too few"),
        (["precision=mixed"], "always double"),
        (["system.light_speed=1e4"], "without relativity"),
        (["stop.collision=true"], "none can collide"),
        (["stage.0.time=1", "output.rv_times=[0.5, 2450000]"], "such as 2450000"),
        (["system.G=2", "output.swarm=true"], "G = 1"),
    ],
)
def test_what_may_be_a_slip_draws_a_warning(ensemble, settings, part):
    ensemble.start(PAIR, STAGE)
    ensemble.run(*settings)
    assert part in ensemble.work.stderr


@pytest.mark.parametrize(
    ("setting", "part"),
    [
        ("system={ G = 1 }", "has no file"),
        ('system={ file = "start.csv" }', "has no G or units"),
        ("system.softening=0.1", "unknown key"),
        ("system.relativity=true", "light_speed is missing"),
        ("system.copies=2", "cannot be a template"),
        ("stage=[]", "has no stage"),
        ("stage.0.method=whfast", 'Use "wh", "hermite" or "radau"'),
        ('stage.0={ method = "wh", time = 1 }', "has no dt or steps_per_orbit"),
        ('stage.0={ method = "wh", dt = 1 }', "has no time, until, orbits or steps"),
        ('stage.0={ method = "radau", steps = 5 }', "needs a fixed step"),
        ("stage.0.dt=0", "stage.dt = 0 is not positive"),
        ("stage.0.dt=nan", "is not finite"),
        ("stage.0.time=1e300", "steps"),
        ("stage.0.steps_per_orbit=20", "cannot stand beside stage.dt"),
        ("stage.0.until=1", "cannot stand beside stage.time"),
        ("stage.0.corrector=4", "no order of a corrector"),
        ("stage.0.take_up=true", "in the first stage"),
        ('stage.1={ method = "radau", time = 1, take_up = "escape" }', '"ejection"'),
        ("stage.0.transits=true", "under [output]"),
        ("stage.0.output.swarm=true", "unknown key"),
        ("stop.ejecton=5", "Did you mean ejection"),
        ("stop.ejection=true", "sets no threshold"),
        ("stop.ejection=-1", "is not positive"),
        ('stop.ejection={ action = "remove" }', "distance is missing"),
        ('stop.ejection={ distance = 5, action = "merge" }', 'Use "stop" or "remove"'),
        ("stop.crossing=2", "neither true nor false"),
        ("output.log_every=-1", "is negative"),
        ("output.snapshots=true", "Add frames_every"),
        ("output.rv_times=5", "not a list of times"),
        ("output.rv_times={ from = 0, to = 1, points = 1e12 }", "the limit is"),
        ("output.elements=barycentric", '"heliocentric"'),
        ("plan.skin=0.3", "unknown key"),
    ],
)
def test_a_bad_key_is_refused_by_name(ensemble, setting, part):
    ensemble.start(PAIR, STAGE)
    assert part in ensemble.refusal(setting)


@pytest.mark.parametrize(
    ("setting", "part"),
    [
        ("system={ G = 1, angles = 'deg' }", "elements is missing"),
        ("body=[{ mass = 1 }]", "has no planet"),
        ("body.0.e=0.1", "the star"),
        ("body.0.mass=0", "body 0 of system 0"),
        ("body.1={ a = 1 }", "mass is missing"),
        ("body.1={ mass = 1e-3 }", "has no a, period"),
        ("body.1.ecc=0.1", "Did you mean"),
        ("body.1.period=2", "cannot stand beside body.a"),
        ("body.1.mass=[1e-3, -1]", "system 1 (mass_1 = -1): mass = -1 is negative"),
        ("body.1.e=[0.5, 0.9, 1.5, 2]", "e.toml:13: body 1 of system 2 (e_1 = 1.5)"),
        ("body.1.e=[]", "is empty"),
        ("body.1.e={ from = 0, to = 0.5 }", "seed is missing"),
        ("body.1.e={ from = 0, to = 0.5, ponts = 4 }", "Did you mean points"),
        ("body.1.e={ from = 0, to = 0.5, points = 4, log = true }", "is not positive"),
        ("body.1.e={ sigma = 0.1 }", "mean is missing"),
        ("body.1.e={ mean = 0, sigma = 0.01, from = 0.5 }", "Widen the bounds"),
        ("body.1.repeat=64", "the limit in one system is 64"),
        ("body.2={ mass = 0, period_ratio = 2 }", "given by its period"),
        ("body.2={ mass = 1e-3, spacing = 50 }", "Keep it between 0 and 22.89"),
        ("body.1.a={ from = 1, to = 2, points = 1e15 }", "GB of memory"),
        ("system.copies=9e18", "GB of memory"),
    ],
)
def test_a_bad_generator_is_refused(ensemble, setting, part):
    generate(ensemble, "mass = 1e-3\na = 1")
    assert part in ensemble.refusal(setting)


@pytest.mark.parametrize(
    ("setting", "part"),
    [
        ("body.0={ mass = 1 }", "id is missing"),
        ("body.0={ id = 3 }", "ids are 0, 1, 2"),
        ("body=[{ id = 1 }, { id = 1 }]", "comes twice"),
        ("body.0={ id = 1, a = { sigma = 0.1 } }", "mean is missing"),
    ],
)
def test_a_bad_change_to_a_template_is_refused(ensemble, setting, part):
    ensemble.start(TEMPLATE, STAGE, keys=ELEMENTS)
    assert part in ensemble.refusal(setting)


@pytest.mark.parametrize(
    ("table", "parts"),
    [
        (
            elements_table("system,mass,period", "k,1", "k,0,-2"),
            ["start.csv:3", "system", "k", "period"],
        ),
        (
            elements_table("system,mass,a,e", "k,1", "k,0,2,1.5"),
            ["start.csv:3", "system", "k", "no orbit"],
        ),
        (PAIR + "j,1,0,nan,0,0,0,0\n", ["start.csv:4", "system", "j"]),
        (PAIR + "j,-1,0,0,0,0,0,0\n", ["start.csv:4", "system", "j"]),
        (PAIR + "k,1e-3,2,0,", ["start.csv:4"]),
        (PAIR + "".join(f"k,0,{x},1,0,0,0,0\n" for x in range(63)), ["start.csv:66", "64"]),
        (PAIR + "j,0,0,0,0,0,0,0\nj,1,1,0,0,0,1,0\n", ["system j", "first body"]),
        (PAIR + "j,1,0,0,0,0,0,0\nj,2,1,0,0,0,1,0\n", ["system j", "first body"]),
        ("SwarmDataFile 2\n2 1 0 0\n7 0 0\n1 0 0 0 0 0 0\n1 1 0 0", ["start.csv:5", "system"]),
    ],
)
def test_a_bad_start_is_refused_with_its_system_and_line(ensemble, table, parts):
    # The stage that cannot take a light first body comes second.
    ensemble.start(table, 'method = "radau"\ntime = 1', STAGE, keys=ELEMENTS)
    message = ensemble.refusal()
    assert all(part in message for part in parts), message


def test_a_ruined_system_draws_a_warning(ensemble):
    ensemble.start(PAIR, 'method = "hermite"\ndt = 4\nsteps = 5')
    assert ensemble.run()["energy_error"] > 0.1
    assert "not to be trusted" in ensemble.work.stderr


def test_a_duration_that_the_clock_cannot_count_is_refused(ensemble):
    ensemble.start(PAIR, STAGE)
    assert "lost in rounding" in ensemble.refusal("system.time=1e20", "stage.0.time=1")


def test_no_system_at_all_ends_at_once(ensemble):
    ensemble.start(CARTESIAN, STAGE)
    summary = ensemble.run("stage.0.time=5", "output.frames_every=1")
    assert (summary["systems"], summary["system_steps"], summary["energy_error"]) == (0, 0, 0)
    assert ensemble.table("systems") == ensemble.table("final") == []


def test_a_planet_on_top_of_its_star_stops_its_system_and_writes_no_nan(ensemble):
    ensemble.start(PAIR + "=j,1,0,0,0,0,0,0\n=j,1e-3,0,0,0,0,1,0\n", STAGE)
    assert ensemble.run("stage.0.time=1")["active"] == 1
    assert ensemble.words("events", "system") == ["'=j"]
    assert "nan" not in ensemble.text("elements.csv") + ensemble.text("systems.csv")


def test_swarm_ng_text_is_refused_for_systems_of_mixed_sizes(ensemble):
    ensemble.start(PAIR + "j,1,0,0,0,0,0,0\n", STAGE)
    assert "same number of bodies" in ensemble.refusal("output.swarm=true")


def test_a_run_never_replaces_its_own_start(ensemble):
    ensemble.work.write(PAIR, "systems.csv")
    ensemble.write('file = "systems.csv"\nG = 1', STAGE)
    assert "its own start file" in ensemble.refusal("output.folder=.")


@pytest.mark.parametrize("word", ["--methods=euler", "--stopped=1", "--planets=1", "--planets=64"])
def test_a_bad_benchmark_is_refused(work, word):
    assert work.json("bench", "ensemble", "--device=cpu", word, status=2)["error"]
