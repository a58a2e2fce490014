"""`analyze log` and `viscosity`."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from analysis_support import analyze, refused
from numpy.testing import assert_allclose


def write(work, **columns):
    rows = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(work / "log.csv", rows, "%.17g", ",", header=",".join(columns), comments="")


def summary(work, *words, file="log.csv", stage="0"):
    return work.json("analyze", "log", file, *words)["stages"][stage]


def markov(rows, memory, seed):
    """Unit variance, and a correlation of exp(-lag / memory)."""
    noise = np.random.default_rng(seed).normal(size=rows + 30 * memory)
    kernel = np.exp(-np.arange(30 * memory + 1) / memory)
    return np.convolve(noise, kernel, "valid") / np.linalg.norm(kernel)


def test_the_error_of_a_mean_allows_for_correlation(work):
    slow, fast = markov(2**15, 20, seed=1), np.random.default_rng(2).normal(size=2**15)
    write(work, slow=slow, fast=fast, fixed=0.1)
    found = summary(work)
    assert found["slow"]["mean"] == pytest.approx(slow.mean())
    assert found["slow"]["error"] == pytest.approx(np.sqrt(2 * 20 / 2**15), rel=0.3)
    assert found["fast"]["error"] == pytest.approx(np.sqrt(1 / 2**15), rel=0.3)
    assert found["fixed"] == {"mean": 0.1, "error": 0, "samples": 2**15}


def test_fluctuations_give_the_heat_capacity_of_each_ensemble_and_r_and_gamma(work):
    first, second, third = np.random.default_rng(3).normal(size=(3, 2000))
    potential, kinetic = -700 + 6 * first, 75 + 4 * second
    virial = 5 * potential + 9 * third
    common = {"temperature": kinetic / 150, "kinetic_energy": kinetic}
    temperature = kinetic.mean() / 150

    write(work, **common, potential_energy=potential, virial=2 * virial)
    found = summary(work, "--particles", 100, "--dimensions", 2)
    excess = potential.var() / temperature**2
    assert found["excess_heat_capacity_per_particle"]["mean"] == pytest.approx(excess / 100)
    assert found["heat_capacity"]["mean"] == pytest.approx(150 + excess)
    assert found["heat_capacity"]["error"] == pytest.approx(excess * np.sqrt(2 / 2000), rel=0.5)
    assert found["R"]["mean"] == pytest.approx(np.corrcoef(potential, virial)[0, 1])
    assert found["gamma"]["mean"] == pytest.approx(np.polyfit(potential, virial, 1)[0])

    write(work, **common, potential_energy=-kinetic)
    isolated = 150 / (1 - 150 * kinetic.var() / kinetic.mean() ** 2)
    assert summary(work)["heat_capacity"]["mean"] == pytest.approx(isolated)

    write(work, **common, potential_energy=potential, pressure=2, volume=90 + third, W=virial)
    found = summary(work)
    isobaric = 150 + (potential + 2 * third).var() / temperature**2
    assert found["isobaric_heat_capacity"]["mean"] == pytest.approx(isobaric)
    assert not {"R", "heat_capacity"} & found.keys()


def test_an_exponential_stress_correlation_gives_its_viscosity(work):
    stress = {
        name: 0.1 * markov(30_000, 8, seed) for seed, name in enumerate(["pxy", "pxz", "pyz"])
    }
    time = 0.05 * np.r_[-0.3, 0:29_998, 29_997.5]
    write(work, time=time, volume=500, temperature=2, **stress)
    found = summary(work)["viscosity"]
    assert found["mean"] == pytest.approx(500 / 2 * 0.01 * 8 * 0.05, abs=3 * found["error"])
    assert 0.01 < found["error"] < 0.1

    table = analyze(work, "viscosity", "log.csv")
    even = np.array(list(stress.values()))[:, 1:-1]
    direct = [250 * np.mean(even[:, lag:] * even[:, : even.shape[1] - lag]) for lag in range(32)]
    assert_allclose(table["modulus"][:32], direct)
    pairs = even.reshape(3, -1, 2).mean(axis=2)
    assert table["time"][32] == pytest.approx(32 * 0.05)
    assert table["modulus"][32] == pytest.approx(250 * np.mean(pairs[:, 16:] * pairs[:, :-16]))
    trapezoid = 0.05 * (sum(direct[:21]) - (direct[0] + direct[20]) / 2)
    assert summary(work, "--window", 1)["viscosity"]["mean"] == pytest.approx(trapezoid)


def test_rows_too_far_apart_give_no_viscosity(work):
    write(work, time=np.arange(500), volume=1, temperature=1, pxy=markov(5000, 1, seed=1)[::10])
    assert "viscosity" not in summary(work)
    assert "Log more often" in work.stderr


def test_a_run_is_summarised_by_stage(work):
    work.append('[[stage]]\nname = "=hot, late"\nmethod = "nve"\ndt = 0.005\nsteps = 40\n')
    work.run("output.log_every=2")
    late = [float(row["pressure"]) for row in work.table() if row["stage"] != "0"][10:]
    printed = work.call(
        "analyze", "log", "melt.out/log.csv", "--stage", "=hot, late", "--discard", 0.5
    )
    rows = {row["quantity"]: row for row in csv.DictReader(printed.splitlines())}
    assert {row["stage"] for row in rows.values()} == {"'=hot, late"}
    assert float(rows["pressure"]["mean"]) == pytest.approx(np.mean(late))
    assert {"R", "gamma", "heat_capacity"} <= rows.keys()
    assert "It has 0, =hot, late" in refused(work, "log", "melt.out/log.csv", "--stage", "cold")


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,2\n2.5,\n2,4\n",
        '\ufeffMy results\r\n\r\n"a";"b"\r\n1,5;2\r\n2,5;\r\n2;4\r\n',
        "# Averages\n# a b\n1.5D+00 2\n2.5 nan\n# a b\n2 4\n7",
        "a\tb\tnote\n1.5\t2\tok\n2.5\t\tok\na\tb\tnote\n2\t4\t\n",
    ],
)
def test_a_table_as_users_save_it_gives_the_same_means(work, text):
    (work / "log.csv").write_bytes(text.encode())
    found = summary(work)
    assert {name: (each["mean"], each["samples"]) for name, each in found.items()} == {
        "a": (2, 3),
        "b": (3, 2),
    }


def test_a_name_picks_all_its_repeats_and_bare_columns_are_numbered(work):
    work.write('stage,x\n"cool#0",1\ncooler,2\n"cool#1",3\n', "log.csv")
    stages = work.json("analyze", "log", "log.csv", "--stage", "cool")["stages"]
    assert stages == {
        f"cool#{k}": {"x": {"mean": mean, "error": None, "samples": 1}}
        for k, mean in enumerate([1, 3])
    }
    work.write("1 2\n3 4\n", "log.csv")
    assert summary(work)["column_2"]["mean"] == 3


def test_a_number_picks_a_named_stage_unless_it_is_a_name(work):
    work.write('stage,x\n"a#0",1\n"b#0",2\n"a#1",3\n"b#1",4\nc,5\n0,6\n', "log.csv")
    for number, labels in enumerate([["0"], ["b#0", "b#1"], ["c"]]):
        assert list(work.json("analyze", "log", "log.csv", "--stage", number)["stages"]) == labels


def test_a_missing_column_is_named(work):
    write(work, Temp=1, PotEng=markov(20, 1, seed=1), KinEng=150, Press=2)
    assert "heat_capacity" in summary(work)
    assert "no R or gamma, because there is no full column of volume" in work.stderr
    write(work, Temp=1, PotEng=markov(20, 1, seed=1))
    summary(work)
    assert "no heat capacity, because there is no full column of kinetic_energy" in work.stderr


@pytest.mark.parametrize("name", ["strain", "Xy"])
def test_a_sheared_stage_gets_only_its_means(work, name):
    columns = {"temperature": 1, "K": 150, "U": markov(20, 1, 1), "W": markov(20, 1, 2)}
    write(work, **columns, **{name: 0.3})
    assert {"heat_capacity", "R", "gamma"} <= summary(work).keys()
    write(work, **columns, **{name: np.arange(20)})
    assert summary(work).keys() == {*columns, name}
    assert "the strain changes" in work.stderr


def test_a_cell_of_nan_draws_a_warning(work):
    work.write("step,T\n0,1\n1,nan\n2,3\n", "log.csv")
    assert summary(work)["T"]["mean"] == 2
    assert 'log.csv:3: "nan"' in work.stderr


def write_lammps(work, units, *tables):
    runs = [f"Per MPI rank memory allocation\n{table}Loop time of 1\n" for table in tables]
    work.write(f"LAMMPS (29 Sep 2021)\nunits\t{units} # chosen\n" + "".join(runs), "log.csv")


def test_a_log_in_other_units_than_lj_gets_only_its_means(work):
    table = "Step Temp PotEng KinEng\n" + "".join(f"{k} 1 {k % 3} 150\n" for k in range(20))
    write_lammps(work, "lj", table)
    assert "heat_capacity" in summary(work)
    write_lammps(work, "real", table)
    assert summary(work).keys() == {"Temp", "PotEng", "KinEng"}
    assert '"real" units' in work.stderr
    assert '"real" units' in refused(work, "viscosity", "log.csv")


def test_a_run_with_thermo_style_multi_is_said_to_be_skipped(work):
    multi = "---------------- Step 0 ----- CPU = 0.0 (sec) ----------------\nTotEng = -1 Temp = 2\n"
    write_lammps(work, "lj", "Step Temp\n0 1\n", multi)
    summary(work)
    assert "run 1 is skipped" in work.stderr
    write_lammps(work, "lj", multi)
    assert "multi" in refused(work, "log", "log.csv")


@pytest.mark.skipif(shutil.which("lmp") is None, reason="LAMMPS is not installed")
def test_a_log_of_lammps_gives_the_same_per_particle_or_in_total(work):
    script = """lattice fcc 0.8442\nregion box block 0 3 0 3 0 3\ncreate_box 1 box
    create_atoms 1 box
    mass 1 1\nvelocity all create 1.4 1\npair_style lj/cut 2.4\npair_coeff 1 1 1 1
    fix 1 all nvt temp 1 1 0.2\nthermo 5\nthermo_style custom step temp pe ke press vol
    thermo_modify norm ${norm} format float %.14g\nrun 100\nrun 200\n"""
    for norm in ("yes", "no"):
        command = ["lmp", "-var", "norm", norm, "-log", f"{norm}.log", "-screen", "none", "-nocite"]
        subprocess.run(command, input=script, text=True, cwd=work.folder, check=True)
    total = summary(work, file="no.log", stage="1")
    assert total["Temp"]["samples"] == 41
    assert 0.8 < total["R"]["mean"] < 1
    assert "R" not in summary(work, file="yes.log", stage="1")
    assert "--particles" in work.stderr
    each = summary(work, "--particles", 108, file="yes.log", stage="1")
    for name in ("R", "gamma", "heat_capacity"):
        assert each[name]["mean"] == pytest.approx(total[name]["mean"])


@pytest.mark.parametrize(
    ("command", "text", "complaint"),
    [
        ("log", "", "no rows of numbers"),
        ("log", "a,b\n1,2\n1,x\n", 'log.csv:3: "x" under "b" is not a number'),
        ("log", "a b\n1 2\n1\n1 2\n", "log.csv:3: the row has 1 cells"),
        ("log", "a,b\n1,2\n1,2,3\n", "log.csv:3: the row has 3 cells"),
        ("viscosity", "a,b\n1,2\n", "needs two rows or more of pxy"),
    ],
)
def test_bad_input_is_refused_by_its_cause(work, command, text, complaint):
    work.write(text, "log.csv")
    assert complaint in refused(work, command, "log.csv")
