"""`warpstep inspect` on every format that a run can start from."""

import gzip

import pytest

NOTHING = {"types": [], "bonds": 0, "angles": 0, "dihedrals": 0, "box": None, "frames": 1}


@pytest.mark.parametrize(
    ("name", "kind", "particles", "systems"),
    [
        ("clusters/plummer1k.in", "table", 1024, 0),
        ("clusters/input128", "table", 128, 0),
        ("clusters/N1k.dat.10", "table", 1000, 0),
        ("classic/outer_solar_system.csv", "table", 6, 1),
        ("swarm/close_encounter.in.txt", "swarm-text", 512, 128),
    ],
)
def test_gravity_files_have_the_counts_of_their_data_sheet(
    work, data, name, kind, particles, systems
):
    report = work.json("inspect", data / "gravity" / name)
    assert report.items() >= NOTHING.items()
    assert (report["format"], report["particles"], report["systems"]) == (kind, particles, systems)


def test_other_programs_files_match_their_data_sheet(work, data):
    folder = data / "md/formats"
    for row in work.table(folder / "expected.csv"):
        report = work.json("inspect", folder / row["file"])
        report["types"] = len(report["types"])
        for key in ("format", "frames", "particles", "types", "bonds", "angles", "dihedrals"):
            # A dump with no type column has one type.
            assert str(report[key]) == (row[key] or "1"), (row["file"], key)
        box = {key: float(row[key]) for key in ("lx", "ly", "lz", "xy", "xz", "yz") if row[key]}
        assert (report["box"] or {}) == pytest.approx(box, abs=1e-6), row["file"]


def test_a_trajectory_is_described_by_its_first_frame(work):
    lattice = 'Lattice="8 0 0 1 7 0 2 3 6" Properties=species:S:1:pos:R:3'
    text = f"2\n{lattice}\nAr 0 0 0\nKr 1 1 1\n1\n\nAr 0 0 0\n"
    (work / "start").write_bytes(gzip.compress(text.encode()))
    report = work.json("inspect", "start")
    assert (report["format"], report["frames"], report["types"]) == ("extxyz", 2, ["Ar", "Kr"])
    assert report["box"] == {"lx": 8, "ly": 7, "lz": 6, "xy": 1, "xz": 2, "yz": 3}


def test_columns_that_cannot_be_told_apart_can_be_named(work):
    work.write("0 0 0 5 0.5\n1 0 0 5 0.5\n", "stars")
    assert "stars:1: " in work.json("inspect", "stars", status=2)["error"]
    text = work.call("inspect", "--columns", "x,y,z,-,m", "stars")
    assert "particles  2\n" in text
    assert "x, y, z, -, mass" in text
