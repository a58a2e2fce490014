"""`warpstep convert`, and what other programs find in the files that it writes."""

import csv
import gzip
import shutil
import subprocess

import numpy as np
import pytest

NAMES = ["=SUM(A1)", 'big, "soft" one', "Ar"]
CELL = np.array([[8.0, 0, 0], [1, 9, 0], [-2, 1.5, 10]])
COUNT = 12
BONDS = [[k, k + 1] for k in range(COUNT - 1)]
ANGLES = [[k, k + 1, k + 2] for k in range(COUNT - 2)]


class Chain:
    """Two frames of a chain in a tilted box, written to chain.gsd by the gsd package."""

    def __init__(self, work):
        hoomd = pytest.importorskip("gsd.hoomd")
        random = np.random.default_rng(1)
        self.types = np.arange(COUNT) % 3
        self.masses = 1.0 + self.types
        self.positions = (random.uniform(-0.45, 0.45, (2, COUNT, 3)) @ CELL).astype(np.float32)
        self.velocities = random.normal(size=(2, COUNT, 3)).astype(np.float32)
        self.images = random.integers(-2, 3, (2, COUNT, 3))
        self.unwrapped = self.positions + self.images @ CELL
        with hoomd.open(work / "chain.gsd", "w") as file:
            for index in range(2):
                file.append(self.frame(hoomd, index))

    def frame(self, hoomd, index):
        frame = hoomd.Frame()
        frame.configuration.step = 100 * index
        frame.configuration.box = [8, 9, 10, 1 / 9, -0.2, 0.15]
        particles = frame.particles
        particles.N, particles.types, particles.typeid = COUNT, NAMES, self.types
        particles.position, particles.velocity = self.positions[index], self.velocities[index]
        particles.image, particles.mass = self.images[index], self.masses
        for links, group in ((frame.bonds, BONDS), (frame.angles, ANGLES)):
            links.N, links.types, links.group = len(group), ["a", "b"], group
            links.typeid = np.arange(len(group)) % 2
        frame.log = {"time": np.array([0.5 * index]), "energy": np.array([-3.0 - index])}
        return frame


@pytest.fixture
def chain(work):
    return Chain(work)


def close(found, expected):
    return np.allclose(found, expected, rtol=0, atol=1e-5)


def test_the_gsd_package_reads_what_went_through_lammps_data(work, chain):
    import gsd.hoomd

    work.call("convert", "chain.gsd", "chain.data.gz")
    work.call("convert", "chain.data.gz", "back.gsd")
    with gsd.hoomd.open(work / "back.gsd") as file:
        (frame,) = file
    assert (frame.configuration.step, frame.particles.types) == (100, NAMES)
    assert close(frame.configuration.box, [8, 9, 10, 1 / 9, -0.2, 0.15])
    assert (frame.particles.position == chain.positions[1]).all()
    assert (frame.particles.image == chain.images[1]).all()
    assert (frame.particles.mass == chain.masses).all()
    assert (frame.bonds.types, frame.bonds.group.tolist()) == (["a", "b"], BONDS)
    assert (frame.angles.typeid.tolist()[:3], frame.angles.group.tolist()) == ([0, 1, 0], ANGLES)


def test_time_and_log_values_pass_through_xyz(work, chain):
    import gsd.hoomd

    work.call("convert", "chain.gsd", "chain.xyz")
    work.call("convert", "chain.xyz", "back.gsd")
    log = gsd.hoomd.read_log(work / "back.gsd")
    assert (log["log/time"].tolist(), log["log/energy"].tolist()) == ([0, 0.5], [-3, -4])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.xyz.gz", "extxyz"), ("a.lammpstrj", "lammps-dump-text"), ("a.data", "lammps-data")],
)
def test_ase_reads_every_text_format(work, chain, name, kind):
    ase_io = pytest.importorskip("ase.io")
    work.call("convert", "chain.gsd", name)
    atoms = ase_io.read(work / name, index=-1, format=kind)
    assert close(atoms.cell, CELL)
    assert close(atoms.positions, (chain.unwrapped if "data" in kind else chain.positions)[1])
    assert close(atoms.arrays["type"], chain.types + (kind != "extxyz"))


@pytest.mark.filterwarnings("ignore")
def test_mdanalysis_reads_data_dumps_xyz_and_gsd(work, chain):
    analysis = pytest.importorskip("MDAnalysis")
    for name in ("a.data", "a.lammpsdump", "a.xyz", "a.gsd"):
        work.call("convert", "chain.gsd", name)
        universe = analysis.Universe(str(work / name))
        assert len(universe.trajectory) == (1 if name == "a.data" else 2), name
        universe.trajectory[-1]
        # It moves a dump's particles by the box's corner.
        positions = universe.atoms.positions
        assert close(positions - positions[0], chain.positions[1] - chain.positions[1, 0]), name
        if name in {"a.data", "a.gsd"}:
            assert close(positions, chain.positions[1])
            assert close(universe.atoms.masses, chain.masses)
            assert sorted(universe.bonds.indices.tolist()) == BONDS
        if name in {"a.data", "a.lammpsdump"}:
            assert close(universe.trajectory.ts.triclinic_dimensions, CELL)


def through_lammps(work, style, commands, fields):
    """The rows that LAMMPS dumps after it has read a.data."""
    if shutil.which("lmp") is None:
        pytest.skip("LAMMPS (lmp) is not installed")
    dump = f"write_dump all custom seen.dump {fields} modify sort id format float %.15g"
    script = f"atom_style {style}\nread_data a.data\n{commands}\n{dump}\n"
    done = subprocess.run(
        ["lmp", "-log", "none", "-nocite"],
        input=script,
        cwd=work.folder,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return np.loadtxt(work / "seen.dump", skiprows=9, ndmin=2)


def test_lammps_reads_our_data_and_dump_and_we_read_its_own(work, chain):
    work.call("convert", "chain.gsd", "a.data", "--frame", "0")
    work.call("convert", "chain.gsd", "a.dump")
    commands = "write_data own.data\nread_dump a.dump 100 x y z ix iy iz vx vy vz"
    seen = through_lammps(work, "angle", commands, "id type mass xu yu zu vx vy vz")
    assert close(seen[:, 1:3], np.c_[chain.types + 1, chain.masses])
    assert close(seen[:, 3:], np.c_[chain.unwrapped[1], chain.velocities[1]])

    report = work.json("inspect", "own.data")
    assert (report["bonds"], report["angles"]) == (len(BONDS), len(ANGLES))
    work.call("convert", "own.data", "own.csv")
    read = [[float(row[axis]) for axis in "xyz"] for row in work.table("own.csv")]
    assert close(read, chain.positions[0])


def test_lammps_finds_the_masses_of_our_spheres(work):
    work.write(
        "type,x,y,z,vx,vy,vz,mass,diameter\n3,0,0,1,1,0,0,2,0.5\n1,1,1,1,0,0,0,7,2\n", "a.csv"
    )
    work.call("convert", "a.csv", "a.data")
    seen = through_lammps(work, "sphere", "", "id type mass diameter vx")
    assert close(seen, [[1, 3, 2, 0.5, 1], [2, 1, 7, 2, 0]])


@pytest.mark.parametrize("name", ["a.gsd", "a.xyz", "a.data", "a.csv", "a.txt.gz"])
def test_type_names_stay_text(work, chain, name):
    work.call("convert", "chain.gsd", name)
    assert work.json("inspect", name)["types"] == NAMES
    if name == "a.csv":
        assert [row["type"] for row in work.table(name)[:3]] == ["'=SUM(A1)", *NAMES[1:]]


def test_all_that_is_left_out_is_said_once(work, chain):
    (warning,) = work.json("convert", "chain.gsd", "a.dump")["warnings"]
    assert warning.endswith('"Ar" is 3), 11 bonds, 10 angles, the time, energy.')
    assert work.stderr.count("11 bonds") == 1
    assert work.json("convert", "chain.gsd", "a.gsd")["warnings"] == []


def test_a_frame_is_counted_from_either_end(work):
    work.write("".join(f"1\n\nA {k} 0 0\n" for k in range(3)), "in.xyz")
    for flags, x in (([], "2"), (["--frame", "1"], "1"), (["--frame", "-3"], "0")):
        work.call("convert", "in.xyz", "out", "--to", "csv", "--overwrite", *flags)
        assert work.table("out")[0]["x"] == x
        assert ("the last of 3" in work.stderr) == (not flags)
    for frame in (3, -4):
        message = work.json("convert", "in.xyz", "a.xyz", "--frame", frame, status=2)["error"]
        assert "The file has 3" in message
    assert work.json("convert", "in.xyz", "all.xyz.gz")["frames"] == 3
    assert gzip.decompress((work / "all.xyz.gz").read_bytes()).count(b"Properties") == 3


@pytest.mark.parametrize("between", ["a.gsd", "a.xyz", "a.dump"])
def test_a_box_off_the_origin_comes_back_where_it_was(work, between):
    box = "1 11 xlo xhi\n0 8 ylo yhi\n-2 4 zlo zhi\n"
    atom = "\n1 1 10.5 7.25 3 0 1 0\n"
    work.write(f"\n1 atoms\n1 atom types\n{box}\nAtoms\n{atom}", "in.data")
    work.call("convert", "in.data", between)
    work.call("convert", between, "out.data")
    text = (work / "out.data").read_text(encoding="utf-8")
    assert box in text
    assert atom in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["in.xyz", "in.xyz", "--overwrite"], "this is the input"),
        (["in.xyz", "link.xyz", "--overwrite"], "this is the input"),
        (["in.xyz", "old.xyz"], "--overwrite"),
        (["in.xyz", "a.pdb"], "give --to"),
        (["in.xyz", "a.gsd.gz"], "gzipped GSD"),
        (["in.xyz", "a", "--to", "rumd-xyz"], "not written"),
        (["in.xyz", "a", "--to", "pdb"], "Use one of: gsd,"),
        (["in.xyz", "a.xyz", "--from", "lammps-data"], "number of atoms"),
        (["in.xyz", "a.xyz", "--atom-style", "full"], "is for LAMMPS data files"),
        (["in.xyz", "none/a.xyz"], "its folder"),
        (["bad.xyz", "old.xyz", "--overwrite"], "bad.xyz:6: column 3"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(work, words, cause):
    work.write("1\n\nA 0 0 0\n", "in.xyz")
    work.write("1\n\nA 0 0 0\n1\n\nA 0 ? 0\n", "bad.xyz")
    work.write("precious", "old.xyz")
    (work / "link.xyz").symlink_to("in.xyz")
    before = work.contents()
    assert cause in work.json("convert", *words, status=2)["error"]
    assert work.contents() == before


def test_an_ensemble_passes_through_gsd_and_swarm_text(work):
    header = ["system", "id", "mass", "x", "y", "z", "vx", "vy", "vz", "radius", "time"]
    rows = [[k // 2, k % 2, 1 - k % 2, 0.1 + k, 0, 0, 0, 0.3, 0, 0.01, 2.5] for k in range(4)]
    with (work / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
    for source, target in (("in.csv", "a.gsd"), ("a.gsd", "a.swarm.gz"), ("a.swarm.gz", "out.csv")):
        work.call("convert", source, target)
    assert work.table("out.csv") == work.table("in.csv")
    assert "the one system" in work.json("convert", "in.csv", "a.xyz", status=2)["error"]


def test_a_cut_gsd_file_gives_its_whole_frames(work, chain):
    whole = (work / "chain.gsd").read_bytes()
    (work / "cut.gsd").write_bytes(whole[:-4])
    assert work.json("convert", "cut.gsd", "a.xyz")["frames"] == 1
    assert "truncated" in work.stderr
