"""What ensembles compute, against other programs and closed forms, on the CPU and on a GPU."""

import json
import math
import os
import signal
import time

import numpy as np
import pytest
from ensemble_support import (
    CARTESIAN,
    ELEMENTS,
    POSITION,
    VELOCITY,
    Ensembles,
    elements_table,
    read_swarm,
)

WH = 'method = "wh"\ndt = 0.01'
RADAU = 'method = "radau"'
METHODS = {
    "wh": WH,
    "hermite": 'method = "hermite"\ndt = 0.002',
    "adaptive": 'method = "hermite"\neta = 1e-5',
    "radau": RADAU,
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)

TWO_PLANETS = CARTESIAN + "s,1,0,0,0,0,0,0\ns,1e-3,1,0,0,0,1,0.01\ns,1e-3,0,2,0,-0.7,0,0\n"
# Two planets run towards each other along one circle, and meet at about time pi / 2.
HEAD_ON = (
    "system,mass,x,y,z,vx,vy,vz,radius\n"
    "m,1,0,0,0,0,0,0,0.01\nm,2e-9,1,0,0,0,1,0,0.001\nm,1e-9,-1,0,0,0,1,0,0.001\n"
)


@pytest.fixture(params=["cpu", "gpu"])
def ensemble(request, work):
    if request.param == "gpu" and not any(gpu["usable"] for gpu in work.json("devices")["gpus"]):
        required = os.environ.get("WARPSTEP_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)("No GPU can be used")
    return Ensembles(work, request.param)


def distances(first, second):
    return np.linalg.norm(first - second, axis=-1)


@pytest.mark.parametrize("method", ["wh", "hermite", "radau"])
def test_swarm_ng_pairs_are_matched_within_their_thresholds(ensemble, data, method):
    pairs = [(f"test.{bodies}", 0.001, 1e-11) for bodies in (3, 4, 6, 8, 10, 12)]
    for name, step, limit in [*pairs, ("sample", 0.0001, 1e-10)]:
        stem = data / "gravity/swarm" / name
        ensemble.write(f'file = "{stem}.in.txt"', f'method = "{method}"\ndt = {step}\ntime = 1')
        ensemble.run("output.swarm=true")
        heads, bodies = read_swarm(ensemble.work / "e.out/final.txt")
        their_heads, theirs = read_swarm(stem.with_name(f"{name}.out.txt"))
        assert heads == pytest.approx(their_heads, abs=1e-12), name
        assert (bodies[:, :, 0] == theirs[:, :, 0]).all()
        assert distances(bodies[:, :, 1:4], theirs[:, :, 1:4]).max() < limit, name
        assert distances(bodies[:, :, 4:], theirs[:, :, 4:]).max() < limit, name
        assert (ensemble.numbers("final", "mass", *POSITION, *VELOCITY) == np.vstack(bodies)).all()


@pytest.mark.parametrize("method", ['method = "hermite"', RADAU], ids=["hermite", "radau"])
def test_the_same_15_systems_stop_as_in_swarm_ng(ensemble, data, method):
    folder = data / "gravity/swarm"
    ensemble.write(f'file = "{folder}/close_encounter.in.txt"', f"{method}\ntime = 40")
    summary = ensemble.run("stop.close_encounter=0.01", "output.swarm=true")
    ours, _ = read_swarm(ensemble.work / "e.out/final.txt")
    theirs, _ = read_swarm(folder / "close_encounter.out.txt")
    assert (summary["systems"], summary["active"], summary["time"]) == (128, 113, 40)
    assert (ours[:, 2] == theirs[:, 2]).all()
    assert ours[:, 1] == pytest.approx(theirs[:, 1], abs=5e-3)
    assert list(ensemble.numbers("events", "system")) == list(theirs[theirs[:, 2] == -1, 0])
    assert set(ensemble.words("events", "event")) == {"close_encounter"}


def test_jupiter_is_where_it_was_published_after_200000_days(ensemble, data):
    file = data / "gravity/classic/outer_solar_system.csv"
    ensemble.write(f'file = "{file}"\nG = 2.95912208286e-4', f"{RADAU}\ntime = 200000")
    assert ensemble.run()["energy_error"] < 1e-14
    jupiter = ensemble.numbers("final", *POSITION)[1]
    assert distances(jupiter, [2.61107957011, -5.07952549679, -2.24472067785]) < 1e-8


@pytest.mark.parametrize(("method", "limit"), [("radau", 1e-9), ("adaptive", 1e-7)])
def test_the_figure_eight_closes_though_one_body_starts_unaccelerated(
    ensemble, data, method, limit
):
    file = data / "gravity/classic/figure_eight.csv"
    ensemble.write(f'file = "{file}"\nG = 1', f"{METHODS[method]}\ntime = 6.3259139829")
    ensemble.run()
    start = np.loadtxt(file, delimiter=",", skiprows=1)[:, 2:]
    assert ensemble.numbers("final", *POSITION, *VELOCITY) == pytest.approx(start, abs=limit)


def run_koi_142(ensemble, folder, stage):
    gravity, star, *planets = (folder / "KOI142.in").read_text().split()
    rows = [star, ",".join(planets[:7]), ",".join(planets[7:])]
    epochs = ", ".join((folder / "RV_file").read_text().split())
    ensemble.start(
        elements_table("mass,period,e,inc,node,omega,mean_anomaly", *rows),
        f"{stage}\nuntil = 1700",
        keys=f'G = {gravity}\nelements = "jacobi-wh"\nangles = "deg"\ntime = -1045',
        more=f"[output]\ntransits = true\nrv_times = [{epochs}]",
    )
    ensemble.run()
    found = ensemble.numbers("transits", "planet", "epoch", "time", "rsky", "vsky")
    return found[np.lexsort((found[:, 1], found[:, 0]))]


def test_koi_142_has_the_transits_and_velocities_of_ttvfast_and_ias15(ensemble, data):
    folder = data / "gravity/ttvfast"
    ours = run_koi_142(ensemble, folder, RADAU)
    theirs = np.loadtxt(folder / "Times.expected")
    theirs = theirs[np.lexsort((theirs[:, 1], theirs[:, 0]))]
    assert len(ours) == 375
    assert (ours[:, :2] == theirs[:, :2]).all()
    assert ours[:, 2] == pytest.approx(theirs[:, 2], abs=30 / 86400)
    assert ours[:, 3:] == pytest.approx(theirs[:, 3:], abs=1e-6)
    ias15 = [-1044.92170781, 323.69826906, 1692.35377782]
    ias15 += [-1038.72508835, 341.44780679, 1699.34144702]
    assert ours[[0, 125, 250, 251, 313, 374], 2] == pytest.approx(ias15, abs=0.01 / 86400)
    velocities = np.loadtxt(folder / "RV_out.expected")
    assert ensemble.numbers("rv", "time", "rv") == pytest.approx(velocities, abs=1e-9)


def test_wh_at_the_step_of_ttvfast_finds_the_transits_of_koi_142(ensemble, data):
    folder = data / "gravity/ttvfast"
    exact = run_koi_142(ensemble, folder, RADAU)
    ours = run_koi_142(ensemble, folder, 'method = "wh"\ndt = 0.54\ncorrector = true')
    assert ours[:, :3] == pytest.approx(exact[:, :3], abs=30 / 86400)


def test_a_transit_time_among_the_elements_is_when_the_transit_comes(ensemble):
    table = elements_table("mass,period,e,inc,omega,transit_time", "1", "1e-3,10,0.3,88,50,103")
    ensemble.start(table, f"{WH}\ntime = 30", keys=f"{ELEMENTS}\ntime = 100")
    ensemble.run("output.transits=true")
    expected = [[0, 0, 103], [0, 1, 113], [0, 2, 123]]
    assert ensemble.numbers("transits", "planet", "epoch", "time") == pytest.approx(
        np.array(expected), abs=1e-8
    )


def test_relativity_turns_mercury_by_43_arcseconds_a_century(ensemble):
    ensemble.start(
        elements_table("mass,a,e,omega", "1", "0,0.387098,0.20563,10"),
        'method = "wh"\nsteps_per_orbit = 100\norbits = 415',
        keys='units = "au-yr-msun"\nelements = "jacobi"\nangles = "deg"\nrelativity = true',
    )
    years = ensemble.run()["time"]
    turn = (ensemble.numbers("elements", "omega")[1] - 10) * 3600
    assert turn / years * 100 == pytest.approx(42.98, abs=0.1)


def test_megno_tells_a_regular_system_from_a_chaotic_one(ensemble):
    ensemble.example("megno-map")
    ensemble.run("body.2.a=[1.28, 2.3]", "body.2.e=0", "stop.close_encounter=false")
    chaotic, regular = ensemble.numbers("systems", "megno")
    assert regular == pytest.approx(2, abs=0.1)
    assert chaotic > 4


def test_the_wh_energy_error_falls_as_the_square_of_the_step(ensemble):
    ensemble.example("planets")
    errors = [
        ensemble.run("system.copies=64", "stage.0.orbits=20", f"stage.0.steps_per_orbit={steps}")[
            "median_energy_error"
        ]
        for steps in (40, 80)
    ]
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.05)


@pytest.mark.parametrize("method", [WH, RADAU], ids=["wh", "radau"])
def test_every_conic_keeps_its_orbit(ensemble, method):
    orbits = [(e, inc) for e in (0, 0.999999, 1, 1e4) for inc in (0, 180)]
    rows = [row for e, i in orbits for row in (f"{e}/{i},1", f"{e}/{i},0,1,{e},{i},-60")]
    table = elements_table("system,mass,q,e,inc,true_anomaly", *rows)
    ensemble.start(table, f"{method}\ntime = 5", keys=ELEMENTS)

    assert ensemble.run()["active"] == len(orbits)
    r, v = np.hsplit(ensemble.numbers("final", *POSITION, *VELOCITY)[1::2], 2)
    momenta, energies = np.cross(r, v)[:, 2], (v * v).sum(axis=1) / 2 - 1 / distances(r, 0)
    assert momenta == pytest.approx([math.sqrt(1 + e) * (1 - i / 90) for e, i in orbits], rel=1e-10)
    assert energies == pytest.approx([(e - 1) / 2 for e, _ in orbits], rel=1e-10, abs=1e-12)
    assert ensemble.numbers("elements", "e", "inc")[1::2] == pytest.approx(np.array(orbits))


@each_method
@pytest.mark.parametrize("duration", [1.2345, -1.2345])
def test_a_run_ends_at_exactly_its_time_forwards_or_backwards(ensemble, method, duration):
    ensemble.start(CARTESIAN + "0,1,0,0,0,0,0,0\n0,0,1,0,0,0,1,0\n", f"{method}\ntime = {duration}")
    assert ensemble.run()["time"] == duration
    expected = [math.cos(duration), math.sin(duration), 0]
    assert ensemble.numbers("final", *POSITION)[1] == pytest.approx(expected, abs=1e-9)


@each_method
def test_massless_bodies_keep_their_places_and_move_nothing(ensemble, method):
    ensemble.start(TWO_PLANETS, f"{method}\ntime = 3")
    ensemble.run()
    alone = ensemble.numbers("final", *POSITION, *VELOCITY)
    header, star, inner, outer = TWO_PLANETS.splitlines(keepends=True)
    tracers = ("s,0,0,-0.5,0,1.4,0,0\n", "s,0,-1.5,0,0,0,-0.8,0\n")
    ensemble.start(header + star + tracers[0] + inner + tracers[1] + outer, f"{method}\ntime = 3")
    ensemble.run()
    assert list(ensemble.numbers("final", "id")) == [0, 1, 2, 3, 4]
    mixed = ensemble.numbers("final", *POSITION, *VELOCITY)[::2]
    assert mixed == pytest.approx(alone, abs=0 if "dt" in method else 1e-9)


@pytest.mark.parametrize("method", ["hermite", "adaptive", "radau"])
def test_bodies_that_are_all_massless_or_alone_move_in_straight_lines(ensemble, method):
    table = CARTESIAN + "0,0,0,0,0,1,0,0\n0,0,0,1,0,0,0,2\n1,5,1,1,1,0,-1,0\n"
    ensemble.start(table, f"{METHODS[method]}\ntime = 2")
    assert ensemble.run()["active"] == 2
    expected = np.array([[2, 0, 0], [0, 1, 4], [1, -1, 1]])
    assert ensemble.numbers("final", *POSITION) == pytest.approx(expected, abs=1e-12)


def test_a_mass_of_1e_minus_20_is_a_source(ensemble):
    ensemble.start(CARTESIAN + "0,1e-20,0,0,0,0,0,0\n0,0,1,0,0,0,0,0\n", f"{RADAU}\ntime = 1")
    ensemble.run()
    assert ensemble.numbers("final", "vx")[1] == pytest.approx(-1e-20, rel=1e-9, abs=0)


@each_method
def test_other_units_and_a_far_origin_give_the_same_orbits(ensemble, method):
    def run(length, mass, span, offset):
        rows = np.array([line.split(",")[1:] for line in TWO_PLANETS.splitlines()[1:]], dtype=float)
        rows *= [mass, *[length] * 3, *[length / span] * 3]
        rows[:, 1:4] += offset
        table = CARTESIAN + "".join(f"0,{','.join(map(str, row))}\n" for row in rows)
        gravity = length**3 / mass / span**2
        stage = method.replace("dt =", "steps_per_orbit = 3000 #")
        ensemble.start(table, f"{stage}\ntime = {5 * span}", keys=f"G = {gravity}")
        ensemble.run()
        return (ensemble.numbers("final", *POSITION) - offset) / length

    plain = run(1, 1, 1, 0)
    assert run(1.5e11, 2e30, 5e6, 0) == pytest.approx(plain, abs=1e-10)
    assert run(1, 1, 1, 1e6) == pytest.approx(plain, abs=1e-9)


def test_rows_of_mixed_systems_need_not_be_adjacent_and_keep_their_order(ensemble):
    header, *three = TWO_PLANETS.splitlines(keepends=True)
    two = [row.replace("s", '"b,c"') for row in three[:2]]
    ensemble.start(header + "".join(three + two), f"{WH}\ntime = 2")
    ensemble.run()
    plain = ensemble.table("final")
    order = [0, 3, 1, 4, 2]
    ensemble.start(header + "".join((three + two)[row] for row in order), f"{WH}\ntime = 2")
    ensemble.run()
    assert ensemble.table("final") == [plain[row] for row in order]
    assert ensemble.words("systems", "system") == ["s", "b,c"]


@pytest.mark.parametrize("method", ["adaptive", "radau"])
def test_a_system_that_blows_up_stops_alone(ensemble, method):
    stage = f"{METHODS[method]}\ntime = 3"
    ensemble.start(TWO_PLANETS, stage)
    ensemble.run()
    alone = ensemble.table("final")
    falling = "f,1,0,0,0,0,0,0\nf,1,1,0,0,0,0,0\nf,0,9,0,0,0,0.4,0\n"
    ensemble.start(TWO_PLANETS + falling, stage)
    assert ensemble.run()["active"] == 1
    assert "system f" in ensemble.work.stderr
    assert ensemble.table("final")[:3] == alone
    assert ensemble.words("systems", "reason") == ["", "blow_up"]
    assert ensemble.numbers("systems", "time") == pytest.approx([3, math.pi / 4], abs=1e-3)
    assert np.isfinite(ensemble.numbers("final", *POSITION, *VELOCITY)).all()


def test_a_collision_between_two_steps_is_found(ensemble):
    ensemble.start(HEAD_ON, 'method = "wh"\ndt = 0.1\ntime = 3', more="[stop]\ncollision = true")
    assert ensemble.run()["active"] == 0
    (event,) = ensemble.table("events")
    assert float(event.pop("time")) == pytest.approx(math.pi / 2 - 0.001, abs=1e-4)
    assert event == {"system": "m", "event": "collision", "id": "2", "other": "1", "action": "stop"}
    assert ensemble.words("systems", "status") == ["disabled"]


def test_a_merger_keeps_mass_and_momentum_and_leaves_one_body_fewer(ensemble):
    ensemble.start(HEAD_ON, f"{RADAU}\ntime = 1.7", more='[stop]\ncollision = { action = "merge" }')
    summary = ensemble.run("output.swarm=true")
    assert (summary["active"], summary["particles"]) == (1, 2)
    assert ensemble.words("final", "id") == ensemble.words("elements", "id") == ["0", "1"]
    masses = ensemble.numbers("final", "mass")
    assert masses == pytest.approx([1, 3e-9], rel=1e-15, abs=0)
    assert masses @ ensemble.numbers("final", *VELOCITY) == pytest.approx([0, 3e-9, 0], abs=1e-17)
    assert ensemble.numbers("final", "radius")[1] == pytest.approx(0.001 * 2 ** (1 / 3))
    assert list(read_swarm(ensemble.work / "e.out/final.txt")[1][0, :, 0]) == [*masses, 0]
    assert ensemble.work.json("inspect", "e.out/final.gsd")["particles"] == 2


@each_method
def test_a_tracer_that_plunges_into_the_star_is_removed_and_the_system_goes_on(ensemble, method):
    table = "system,id,mass,x,y,z,vx,vy,vz,radius\n0,7,1,0,0,0,0,0,0,0.1\n"
    table += "0,8,0,1,0,0,0,0,0,0\n0,9,1e-3,0,3,0,-0.6,0,0,0\n"
    ensemble.start(table, f"{method}\ntime = 2", more="[stop]\ncollision = true")
    assert ensemble.run()["active"] == 1
    (event,) = ensemble.table("events")
    assert (event["id"], event["other"], event["action"]) == ("8", "7", "remove")
    assert float(event["time"]) == pytest.approx((0.3 + math.acos(0.1**0.5)) / 2**0.5, abs=1e-3)
    assert ensemble.words("final", "id") == ["7", "9"]


def test_ejection_crossing_and_energy_rules_give_their_reasons(ensemble):
    rows = []
    planets = {"calm": "3,0,90", "leaves": "-2,3,1", "crosses": "2,0.6,180"}
    for name, orbit in planets.items():
        rows += [f"{name},1", f"{name},1e-5,1,0,0", f"{name},1e-5,{orbit}"]
    table = elements_table("system,mass,a,e,mean_anomaly", *rows)
    ensemble.start(table, f"{WH}\ntime = 50", keys=ELEMENTS, more="[stop]\nejection = 20")
    ensemble.run()
    assert ensemble.words("systems", "reason") == ["", "ejection", ""]
    assert distances(ensemble.numbers("final", *POSITION)[5], 0) == pytest.approx(20, abs=0.01)
    ensemble.run('stop.ejection={ distance = 20, action = "remove" }', "stop.crossing=true")
    assert ensemble.words("systems", "reason") == ["", "", "crossing"]
    assert ensemble.words("events", "action") == ["remove", "stop"]
    ensemble.run("stop.ejection=false", "stop.energy_error=1e-14")
    assert ensemble.words("systems", "reason") == ["energy_error"] * 3


def test_a_later_stage_takes_up_stopped_systems_only_when_asked(ensemble):
    ensemble.example("survival")
    small = ("system.copies=4", "body.2.spacing=[2, 12]", "stage.0.orbits=200")
    assert ensemble.run(*small)["active"] == 4
    first = ensemble.numbers("systems", "time")
    assert (first[:4] < 200).all()

    ensemble.run(*small, 'stage.1={ method = "radau", time = 5 }')
    assert ensemble.numbers("systems", "time") == pytest.approx(first + np.repeat([0, 5], 4))
    taking = 'stage.1={ method = "radau", time = 5, take_up = "close_encounter" }'
    assert ensemble.run(*small, taking)["active"] == 8
    assert ensemble.numbers("systems", "time") == pytest.approx(first + np.repeat([5, 0], 4))


def test_a_run_from_final_gsd_goes_on_and_leaves_stopped_systems_stopped(ensemble):
    table = HEAD_ON + TWO_PLANETS.removeprefix(CARTESIAN).replace("\n", ",0\n")
    ensemble.start(
        table, f"{RADAU}\ntime = 2", f"{RADAU}\ntime = 1", more="[stop]\ncollision = true"
    )
    ensemble.run()
    whole = ensemble.numbers("final", *POSITION)
    ensemble.run("stage.1.time=0", "output.folder=first.out")
    ensemble.write('file = "first.out/final.gsd"\nG = 1', f"{RADAU}\ntime = 1")
    assert ensemble.run()["time"] == 3
    assert ensemble.words("systems", "status") == ["disabled", "inactive"]
    assert ensemble.numbers("final", *POSITION) == pytest.approx(whole, abs=1e-13)


def test_durations_and_steps_can_follow_each_systems_own_period(ensemble):
    table = elements_table("system,mass,period", "a,1", "a,1e-3,2", "b,1", "b,1e-3,70")
    ensemble.start(table, 'method = "wh"\nsteps_per_orbit = 20\norbits = 3', keys=ELEMENTS)
    assert ensemble.run()["system_steps"] == pytest.approx(120, abs=2)
    assert ensemble.numbers("systems", "time") == pytest.approx([6, 210])


def test_neither_output_nor_threads_nor_any_plan_changes_a_bit(ensemble):
    ensemble.example("planets")
    base = ("system.copies=70", "stage.0.orbits=5", "output.transits=true")

    def outcome(*settings):
        summary = ensemble.run(*base, *settings)
        return summary["state_hash"], sorted(ensemble.text("transits.csv").splitlines())

    plain = outcome()
    assert outcome("output.log_every=0.37", "output.frames_every=1.1") == plain
    device = ensemble.options["flags"][1:]
    words = [word for setting in base for word in ("--set", setting)]
    for knob, values in ensemble.work.json("plan", "e.toml", *words, *device)["space"].items():
        for value in (values[0], values[-1]):
            assert outcome(f"plan.{knob}={json.dumps(value)}") == plain, knob
    ensemble.options["flags"] += ("--threads", "3")
    assert outcome() == plain


def test_snapshots_and_extremes_follow_the_orbits(ensemble):
    ensemble.start(TWO_PLANETS, f"{WH}\ntime = 30", keys="G = 1\ntime = 100")
    ensemble.run("output.frames_every=0.1", "output.snapshots=true", "output.extremes=true")
    seen = ensemble.numbers("snapshots", "time", "a", "e").reshape(301, 3, 3)
    assert seen[:, 0, 0] == pytest.approx(np.linspace(100, 130, 301))
    assert (ensemble.numbers("snapshots", "x")[-3:] == ensemble.numbers("final", "x")).all()
    assert ensemble.work.json("inspect", "e.out/frames.gsd")["frames"] == 301
    least = ensemble.numbers("extremes", "min_a", "min_e")
    most = ensemble.numbers("extremes", "max_a", "max_e")
    assert least == pytest.approx(seen[:, 1:, 1:].min(axis=0), abs=1e-4)
    assert most == pytest.approx(seen[:, 1:, 1:].max(axis=0), abs=1e-4)


def test_a_signal_leaves_a_checkpoint_that_a_run_can_start_from(ensemble):
    work = ensemble.work
    ensemble.start(TWO_PLANETS, f"{WH}\ntime = 1e9", more="[output]\nlog_every = 50")
    log = work / "e.out/log.csv"
    with work.popen("run", "e.toml", "--json", *ensemble.options["flags"]) as process:
        while process.poll() is None and not (log.exists() and log.read_text().count("\n") > 2):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        summary = json.loads(process.communicate()[0])
    assert process.returncode == 128 + signal.SIGTERM
    assert not summary["finished"]
    assert ensemble.numbers("log", "time")[-1] == summary["time"]
    assert not (work / "e.out/final.csv").exists()
    ensemble.write('file = "e.out/checkpoint.gsd"\nG = 1', f"{WH}\ntime = 1")
    assert ensemble.run("output.folder=next.out")["time"] == summary["time"] + 1


def test_the_benchmark_stops_the_share_of_systems_that_it_is_asked_to(ensemble):
    words = ("--methods=wh", "--planets=3", "--systems=2000", "--stopped=0,0.9", "--seconds=0.01")
    report = ensemble.work.json("bench", "ensemble", *words, *ensemble.options["flags"][1:])
    full, tenth = report["results"]
    assert (full["active"], tenth["active"]) == (2000, pytest.approx(200, abs=50))
    for result in (full, tenth):
        assert result["system_steps_per_second"] > 0
        assert 0 < result["median_energy_error"] < 1e-5
