"""Reading LAMMPS's files, RUMD's and tables, as people write them and get them wrong."""

import gzip
import math

import pytest

DATA = """\
Three beads

3 atoms
2 atom types
2 bonds
1 bond types

0 10 xlo xhi
-2 8 ylo yhi
1 11 zlo zhi

Masses

1 1.5
2 2.5

Atoms

30 7 2 1.0 2.0 3.0 0 0 1
10 7 1 4.0 5.0 6.0 -1 0 0
20 8 1 7.0 7.5 9.0 0 0 0

Velocities

20 0.4 0.5 0.6
10 0.1 0.2 0.3
30 0.7 0.8 0.9

Bonds

1 1 10 20
2 1 20 30
"""

DUMP = """\
ITEM: TIMESTEP
100
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS pp pp ff
0 10
-2 8
1 11
ITEM: ATOMS id type x y z
2 10 1.0 2.0 3.0
1 9 4.0 5.0 6.0
"""

RUMD = """\
2
ioformat=2 timeStepIndex=8 numTypes=3 integrator=IntegratorNVT,0.25,1,0.2,0 \
sim_box=LeesEdwardsSimulationBox,6,7,8,-1.5 mass=1,2,3 columns=type,x,y,z,imx,imy,imz,vx,vy,vz,pe
2 1.0 2.0 3.0 0 1 0 0.1 0.2 0.3 -5
0 -1.0 -2.0 -3.0 0 0 0 0.4 0.5 0.6 -5
"""

XYZ = "2\nstep 100\nA 1.0 2.0 3.0\nB 4.0 5.0 6.125\n"

TABLE = "type,x,y,z,vx,vy,vz\nB,1.0,2.0,3.0,0.5,0,0\nA,4.0,5.0,6.0,0,0,0\n"


def converted(work, text, *flags, to="out.xyz", status=0):
    """The text as another format, or the message that refuses it."""
    (work / "sample").write_bytes(text if isinstance(text, bytes) else text.encode())
    report = work.json("convert", "sample", to, "--overwrite", *flags, status=status)
    return report["error"] if status else (work / to).read_text(encoding="utf-8")


def columns(work, text, *flags):
    converted(work, text, *flags, to="out.csv")
    rows = work.table("out.csv")
    return {
        key: [row[key] if key == "type" else float(row[key]) for row in rows] for key in rows[0]
    }


def atoms_only(rows, comment="", header=""):
    box = "".join(f"-5 5 {axis}lo {axis}hi\n" for axis in "xyz")
    body = "\n".join(rows)
    return f"\n{len(rows)} atoms\n2 atom types\n{box}{header}\nAtoms {comment}\n\n{body}\n"


def test_atoms_are_ordered_by_id_and_keep_their_coordinates(work):
    read = columns(work, DATA)
    assert read["id"] == [10, 20, 30]
    assert read["type"] == ["1", "1", "2"]
    assert (read["x"], read["ix"], read["vx"]) == ([4, 7, 1], [-1, 0, 0], [0.1, 0.4, 0.7])
    assert (read["mass"], read["molecule"]) == ([1.5, 1.5, 2.5], [7, 8, 7])
    assert "1 1 10 20\n2 1 20 30\n" in converted(work, DATA, to="out.data")


def with_exponents(text):
    return text.replace(" 4.0", " 0.4D+01").replace(",4.0", ",0.4D+01").replace(" 1.0 ", " +1.0e0 ")


SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "upper case": lambda text: text.upper(),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last line end": lambda text: text[:-1],
    "exponents": with_exponents,
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("text", [DATA, DUMP, RUMD, TABLE], ids=["data", "dump", "rumd", "table"])
def test_the_way_a_file_was_saved_changes_nothing(work, text):
    clean = converted(work, text)
    for name, save in SAVINGS.items():
        assert converted(work, save(text)) == clean, name
    if text is not RUMD:
        assert converted(work, "Made on 3 May 2020\n" + text) == clean


def test_a_table_may_come_from_a_spreadsheet(work):
    clean = converted(work, TABLE)
    for text in (
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "  "),
        TABLE.replace("type,x,y,z", '"Species","X (nm)","Y (nm)","Z (nm)"') + ",,,,,,\n",
        "# " + TABLE.replace("\n", ",\n"),
    ):
        assert converted(work, text) == clean, text
    rows = TABLE.partition("\n")[2]
    assert "needs a header" in converted(work, rows, status=2)
    assert converted(work, rows, "--columns", "type,x,y,z,vx,vy,vz") == clean


def test_a_row_of_totals_does_not_become_a_particle_in_silence(work):
    converted(work, TABLE + "Total,5.0,7.0,9.0,0.5,0,0\n")
    assert 'particle of type "Total"' in work.stderr


def test_a_row_too_many_is_not_taken_for_a_truncated_frame(work):
    for text in (DUMP + "3 9 0 0 0", "1\n\nA 0 0 0\nA 1 1 1"):
        assert "more rows than" in converted(work, text, status=2)


def test_a_table_needs_only_x_and_y(work):
    read = columns(work, "x,y\n1,2\n3,4\n")
    assert read == {"type": ["A", "A"], "x": [1, 3], "y": [2, 4], "z": [0, 0]}
    assert columns(work, "x y radius\n1 2 0.25\n")["diameter"] == [0.5]


@pytest.mark.parametrize(
    ("row", "comment", "expected"),
    [
        ("1 2 1 2 3", "", {"type": ["2"]}),
        ("1 2 1 2 3 0 0 1", "# a remark", {"type": ["2"], "iz": [1]}),
        ("1 2 -0.5 1 2 3", "", {"type": ["2"]}),
        ("1 2 1.0 1 2 3", "", {"type": ["2"]}),
        ("1 9 2 1 2 3", "", {"type": ["2"], "molecule": [9]}),
        ("1 1 2 1 2 3", "# angle/kk", {"type": ["2"], "molecule": [1]}),
        ("1 1 2 0.0 1 2 3", "", {"type": ["2"], "molecule": [1]}),
        ("1 2 2.0 3.0 1 2 3", "", {"type": ["2"], "diameter": [2], "mass": [4 * math.pi]}),
        ("1 2 0 3.0 1 2 3 0 0 0", "# sphere", {"type": ["2"], "mass": [3]}),
    ],
)
def test_the_atom_style_is_known_from_its_name_or_its_values(work, row, comment, expected):
    read = columns(work, atoms_only([row], comment))
    assert (read["x"], read["y"], read["z"]) == ([1], [2], [3])
    assert ("molecule" in read) == ("molecule" in expected)
    for key, values in expected.items():
        assert read[key] == pytest.approx(values)


def test_an_ambiguous_style_is_refused_until_it_is_named(work):
    text = atoms_only(["1 1 2 0 0 1"])
    message = converted(work, text, status=2)
    assert "style charge or of style molecular" in message
    assert "--atom-style" in message
    assert columns(work, text, "--atom-style", "bond")["type"] == ["2"]
    assert columns(work, text, "--atom-style", "charge")["type"] == ["1"]
    assert "not used: charges" in work.stderr


def test_type_labels_name_the_types_and_may_stand_in_rows(work):
    labels = "\nAtom Type Labels\n\n1 Na+\n2 Cl-\n\nMasses\n\nCl- 35\nNa+ 23\n"
    read = columns(work, atoms_only(["1 Cl- 0 0 1", "2 1 1 1 1"], header=labels))
    assert (read["type"], read["mass"]) == (["Cl-", "Na+"], [35, 23])


def test_a_general_triclinic_box_is_turned_with_its_atoms(work):
    edges = "0 4 0 avec\n-5 1 0 bvec\n0 0 6 cvec\n0 0 0 abc origin\n"
    data = f"\n1 atoms\n1 atom types\n{edges}\nAtoms\n\n1 1 -1 2 3\n"
    bounds = "abc origin pp pp pp\n0 4 0 0\n-5 1 0 0\n0 0 6 0\n"
    dump = f"ITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS {bounds}ITEM: ATOMS x y z\n-1 2 3\n"
    for text in (data, dump):
        read = columns(work, text)
        assert (read["x"], read["y"], read["z"]) == ([2], [1], [3])
        box = work.json("inspect", "sample")["box"]
        assert box == {"lx": 4, "ly": 5, "lz": 6, "xy": 1, "xz": 0, "yz": 0}


def test_a_thin_box_with_every_z_zero_is_two_dimensional(work):
    text = atoms_only(["1 1 1 2 0"])
    assert "dimensions=2" not in converted(work, text)
    for height in ("-0.5 0.5 zlo zhi\n", ""):
        assert "dimensions=2" in converted(work, text.replace("-5 5 zlo zhi\n", height))
        assert "two-dimensional" in work.stderr


@pytest.mark.parametrize(
    ("names", "row", "unwrapped"),
    [
        ("xs ys zs", "0.25 0.5 0.75", (2.5, 3, 8.5)),
        ("xsu ysu zsu ix iy iz", "1.25 0.5 0.75 1 0 0", (12.5, 3, 8.5)),
        ("zs ys xs ix iy iz", "0.75 0.5 0.25 1 0 0", (12.5, 3, 8.5)),
        ("xu yu zu ix iy iz", "12.5 3 8.5 1 0 0", (12.5, 3, 8.5)),
        ("x y z xu yu zu", "2.5 3 8.5 12.5 3 8.5", (12.5, 3, 8.5)),
        ("xu yu z", "12.5 3 8.5", (12.5, 3, 8.5)),
    ],
)
def test_every_form_of_a_dumps_positions_counts_its_crossings_once(work, names, row, unwrapped):
    head = DUMP[: DUMP.index("ITEM: ATOMS")].replace("ATOMS\n2", "ATOMS\n1")
    read = columns(work, f"{head}ITEM: ATOMS {names}\n{row}\n")
    assert tuple(read[axis][0] + 10 * read.get("i" + axis, [0])[0] for axis in "xyz") == unwrapped


def test_rumds_header_gives_types_masses_shear_and_time(work):
    read = columns(work, RUMD)
    assert (read["type"], read["mass"], read["vx"]) == (["2", "0"], [3, 1], [0.1, 0.4])
    comment = converted(work, RUMD).splitlines()[1]
    for part in ('Lattice="6 0 0 -1.5 7 0 0 0 8"', "step=8", "time=2", 'types="0 1 2"'):
        assert part in comment


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (DATA, "20 8 1", "10 8 1", ":21: duplicate id 10, which line 20 has too"),
        (DATA, "2 1 20 30", "2 1 20 25", "names atom 25, which is missing"),
        (DATA, "2 1 20 30", "2 1 30 30", ":32: bond 2 joins atom 30 to itself"),
        (DATA, "2 1 20 30", "2 3 20 30", "one of the 1 types"),
        (DATA, "2 1 20 30\n", "", "row 2 of the 2 that line 5 announces for Bonds"),
        (DATA, "\nBonds", "\nBnods", "announces 2 bonds, and no section has them"),
        (DATA, "30 7 2", "30 7 3", "on line 19, as style molecular, column 3 is 3"),
        (DATA, "3 atoms", "2 atoms", ":21: expected the name of a section"),
        (DATA, "3 atoms", "4 atoms", "atom 4 of the 4 that line 3 announces"),
        (DATA, "3 atoms", "3000000000 atoms", "limit of 2147483647"),
        (DATA, "2 atom types", "1025 atom types", "limit of 1024"),
        (DATA, "30 0.7", "20 0.7", "duplicate"),
        (DATA, "2 2.5", "2 -2.5", "positive mass"),
        (DATA, "7.5", "7,5", '"7,5"'),
        (DATA, "0 10 xlo", "10 0 xlo", "no volume"),
        (DATA, "-2 8 ylo yhi\n", "", "lacks the box along x or y"),
        (DATA, "1 11 zlo zhi\n", "", "lacks the box along z"),
        (DATA, "\nAtoms", "\nAtoms # full", "style full has 7 columns"),
        (DATA, "\nAtoms", "\nAtoms # ellipsoid", '"ellipsoid"'),
        (DUMP, "1 9 4.0", "2 9 4.0", "duplicate id 2"),
        (DUMP, "ATOMS\n2", "ATOMS\n3", "ends after 2 of the 3"),
        (DUMP, "ATOMS\n2", "ATOMS\n1", "more rows than it announces"),
        (DUMP, "x y z", "vx vy vz", "no columns give the positions"),
        (DUMP, "OF ATOMS", "OF ENTRIES", "no atoms"),
        (RUMD, "2 1.0", "3 1.0", "one of the 3 types"),
        (RUMD, "mass=1,2,3", "mass=1,2", "one for each type"),
        (RUMD, "LeesEdwards", "Spherical", "the box is not understood"),
        (TABLE, "5.0,", "", "has 6 of 7 columns"),
        (TABLE, "5.0", "#N/A", '"#N/A"'),
        (TABLE, "vz", "pos_x", "cannot be told apart"),
    ],
    ids=lambda value: value[:12].strip(),
)
def test_a_fault_is_refused_with_its_cause(work, text, old, new, cause):
    assert old in text
    message = converted(work, text.replace(old, new), status=2)
    assert message.startswith("sample:")
    assert cause in message
    assert not (work / "out.xyz").exists()


def test_gzip_that_is_cut_short_gives_its_whole_frames(work):
    frames = "".join(DUMP.replace("100", str(step**3)) for step in range(200))
    packed = gzip.compress(frames.encode())
    (work / "cut").write_bytes(packed[: len(packed) // 2])
    assert 1 < work.json("inspect", "cut")["frames"] < 200
    assert work.stderr.count("warning") == 1
    assert "cut short" in work.stderr


def test_a_warning_is_given_once_for_a_trajectory(work):
    work.write(3 * DUMP.replace("id type", "id q"), "sample")
    assert work.json("inspect", "sample")["frames"] == 3
    assert work.stderr.count("not used: q.") == 1


@pytest.mark.parametrize("frame", [DUMP, XYZ], ids=["dump", "xyz"])
def test_a_last_frame_that_a_crash_has_cut_is_dropped(work, frame):
    whole = converted(work, 2 * frame)
    nul = "\0" * (3 << 20)
    for rest in (frame[:-1], frame[:-3], frame[:-3] + nul, nul, nul[:50]):
        assert converted(work, 2 * frame + rest) == whole
        assert work.stderr.count("only the 2 before it") == 1
    assert "NUL byte" in converted(work, frame + nul + frame, status=2)


def test_a_single_frame_with_no_last_line_end_draws_a_warning_only_from_lammps(work):
    for text in (DATA, DUMP, XYZ, TABLE):
        converted(work, text[:-1])
        assert ("the last line has no end" in work.stderr) == (text in (DATA, DUMP))


def test_plain_xyz_may_be_double_spaced(work):
    assert converted(work, 2 * XYZ.replace("\n", "\n\n")) == converted(work, 2 * XYZ)


@pytest.mark.parametrize("comment", ["step 100", 'Lattice="8 0 0 0 8 0 0 0 8"'])
def test_a_title_above_xyz_is_named_as_the_fault(work, comment):
    cause = "sample:2: XYZ needs the number of particles on its first line"
    assert cause in converted(work, "My run\n" + XYZ.replace("step 100", comment), status=2)
    assert cause in work.json("inspect", "sample", status=2)["error"]


@pytest.mark.parametrize("text", [DATA, DUMP], ids=["data", "dump"])
def test_semicolons_in_a_lammps_file_are_named_as_the_fault(work, text):
    assert "semicolons" in converted(work, text.replace(" ", ";"), status=2)


def test_one_of_a_kind_is_singular(work):
    converted(work, DATA + "\nImpropers\n\n1 1 10 20 30 10\n")
    assert "not used: 1 improper." in work.stderr
    assert "the 1 particle that" in converted(work, "1\n\n", status=2)


def write_crossing(work, **chunks):
    """A particle that leaves through a face. Each of `chunks` has its x in the four frames."""
    hoomd = pytest.importorskip("gsd.hoomd")
    with hoomd.open(work / "a.gsd", "w") as file:
        for step, x in enumerate([1.25, 1.75, -1.75, -1.25]):
            frame = hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [4, 4, 4, 0, 0, 0]
            frame.particles.N, frame.particles.position = 1, [[x, 0, 0]]
            for name, values in chunks.items():
                setattr(frame.particles, name, [[values[step], 0, 0]])
            file.append(frame)


@pytest.mark.parametrize(("images", "stride"), [([3, 3, 3, 3], 0.5), ([3, 3, 5, 5], 4.5)])
def test_images_count_crossings_only_if_a_later_frame_stores_them(work, images, stride):
    write_crossing(work, image=images)
    for name in ("a.gsd", "b.gsd", "b.dump", "b.xyz"):
        if name != "a.gsd":
            work.json("convert", "a.gsd", name)
        msd = work.json("analyze", "msd", name, "--keep-drift")["msd"]
        assert msd[0] == pytest.approx((2 * 0.5**2 + stride**2) / 3), name
    assert columns(work, (work / "a.gsd").read_bytes())["ix"] == images[-1:]


@pytest.mark.parametrize(("speeds", "warnings"), [([1, 1, 1, 1], 1), ([1, 1, 2, 1], 0)])
def test_velocities_of_the_first_frame_alone_draw_one_warning(work, speeds, warnings):
    write_crossing(work, velocity=speeds)
    work.json("convert", "a.gsd", "b.xyz")
    assert work.stderr.count("velocities are those of frame 0") == warnings
