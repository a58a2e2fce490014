"""The starts that clusters and ensembles share, seen in the final.csv of a run of no length."""

import math

import pytest

STATE = ("mass", "x", "y", "z", "vx", "vy", "vz")
ELEMENTS = "system,mass,a,e,inc,node,omega,mean_anomaly\n"
DEGREES = 'G = 1\nangles = "deg"\nelements = "heliocentric"'


def prepare(work, table, keys="G = 1", kind="ensemble"):
    work.write(table, "start.txt")
    method = "radau" if kind == "ensemble" else "hermite"
    stage = f'[[stage]]\nmethod = "{method}"\ntime = 0\n'
    work.write(f'kind = "{kind}"\n[system]\nfile = "start.txt"\n{keys}\n{stage}')


def final(work, *settings):
    work.run(*settings)
    return work.table("melt.out/final.csv")


def numbers(row):
    return [float(row[key]) for key in STATE]


@pytest.mark.parametrize("name", ["final.csv", "final.gsd"])
def test_a_final_state_reads_back_exactly_with_its_labels(work, name):
    labels = ["007", '"a, ""b"""', "=1+1", "-3"]
    rows = [f"{label},{x / 3},{x / 7},0,1e-300,0,{x / 9},0\n" for x in (1, 2) for label in labels]
    prepare(work, f"system,{','.join(STATE)}\n" + "".join(rows))
    first = final(work)
    assert [row["system"] for row in first] == ["007", 'a, "b"', "'=1+1", "-3"] * 2
    assert numbers(first[-1]) == [2 / 3, 2 / 7, 0, 1e-300, 0, 2 / 9, 0]
    (work / "melt.out" / name).rename(work / "start.txt")
    assert sorted(final(work), key=str) == sorted(first, key=str)


@pytest.mark.parametrize(
    ("units", "mass", "period", "a"),
    [
        ("au-day-msun", 1, 2 * math.pi / 0.01720209895, 1),  # Gauss's constant
        ("au-yr-msun", 1, 2 * math.pi / 0.01720209895 / 365.25, 1),
        ("pc-kms-msun", 1, 2 * math.pi / math.sqrt(4.300917e-3), 1),
        ("pc-myr-msun", 1, 2 * math.pi / math.sqrt(4.498502e-3), 1),
        ("si", 1.98841e30, 365.2569 * 86400, 1.495978707e11),
    ],
)
def test_each_system_of_units_obeys_keplers_third_law(work, units, mass, period, a):
    table = ELEMENTS.replace(",a,", ",period,") + f"0,{mass}\n0,0,{period},0,0,0,0,90\n"
    prepare(work, table, DEGREES.replace("G = 1", f'units = "{units}"'))
    assert float(final(work)[1]["y"]) == pytest.approx(a, rel=1e-6)


def test_elements_are_moved_to_the_barycentre(work):
    prepare(work, ELEMENTS + "0,3\n0,1,4,0,90,0,0,90\n", DEGREES)
    star, planet = map(numbers, final(work))
    assert star == pytest.approx([3, 0, 0, -1, 0.25, 0, 0], abs=1e-14)
    assert planet == pytest.approx([1, 0, 0, 3, -0.75, 0, 0], abs=1e-14)


@pytest.mark.parametrize(
    ("table", "keys", "part"),
    [
        (ELEMENTS + "a,1\nb,1\na,0,1,0,0,0,0,0\nb,0,1,2,0,0,0,0", DEGREES, ':5: system "b": a = 1'),
        (ELEMENTS + "a,0\na,1,1,0,0,0,0,0", DEGREES, ':2: system "a": the first body is the star'),
        (ELEMENTS + "a,1", 'G = 1\nelements = "jacobi"', "angles"),
        (ELEMENTS + "a,1", 'G = 1\nangles = "rad"', "jacobi-wh"),
        (ELEMENTS.replace("inc", "inc [rad]") + "a,1", DEGREES, "contradicts"),
        ("1 0 0 0 0 0 0", "", "has no G or units"),
        ("1 0 0 0 0 0 0", 'G = 1\nunits = "si"', "only one of"),
        ("1 0 0 0 0 0 0\n" * 65, "G = 1", "start.txt:65: "),
    ],
)
def test_a_bad_start_is_refused_before_anything_is_written(work, table, keys, part):
    prepare(work, table, keys)
    assert part in work.refusal()


@pytest.mark.parametrize(
    ("keys", "warned"),
    [
        ("G = 1", True),
        ('units = "pc-myr-msun"', True),
        ("G = 4.3e-3", False),
        ('units = "pc-kms-msun"', False),
    ],
)
def test_a_header_in_other_units_than_the_run_draws_a_warning(work, keys, warned):
    header = "#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]\n"
    prepare(work, header + "1 0 0 0 0 0 0\n1 1 0 0 0 0 0\n", keys, "cluster")
    work.run()
    assert ("No units are converted" in work.stderr) == warned


def test_tracers_start_about_the_stars_that_their_ids_name(work):
    keys = 'G = 1\nangles = "deg"\ntracer_file = "comets.csv"'
    prepare(work, "9 4 100 0 0 0 0 1\n5 1 0 0 0 0 0 0\n", keys, "cluster")
    header = "host,q,e,inc,node,omega,true_anomaly\n"
    work.write(header + "9,2,1,0,0,0,0\n", "comets.csv")
    rows = final(work)
    assert [row["id"] for row in rows] == ["9", "5", "10"]
    assert numbers(rows[2]) == pytest.approx([0, 102, 0, 0, 0, 2, 1])
    work.write(header + "0,2,1,0,0,0,0\n", "comets.csv")
    assert "comets.csv:2: no star has the id 0" in work.refusal()
