"""Small molecules and their run files, and the particles that a run ends with."""

import numpy as np
import pytest
from lammps_support import Sample, lammps_values

DUMP = "output={ frames_at_end = true, dump = true, fields = ['velocities', 'forces'] }"


def write_model(work, system, *tables, stage="method = 'nve'\ndt = 0.005\nsteps = 0"):
    """Writes melt.toml. Each table is like "bond: k = 1; r0 = 2". Pairs default to none."""
    if not any(table.startswith("pair:") for table in tables):
        tables = (*tables, "pair: potential = 'none'")
    text = f"kind = 'md'\n[system]\n{system}\n[[stage]]\n{stage}\n"
    text += "".join("[[{}]]\n{}\n".format(*table.split(":", 1)) for table in tables)
    work.write(text.replace(";", "\n"))


def write_sample(work, positions, edges=(10, 10, 10), types=None, **links):
    types = np.array(types or [1] * len(positions))
    Sample(np.diag(edges), np.array(positions, float), types, links=links).write(
        work / "sample.data"
    )


def last_frame(work, *names):
    """Columns of the last frame of a run with DUMP."""
    text = (work / "melt.out/frames.lammpstrj").read_text(encoding="utf-8")
    header, *rows = text.rsplit("ITEM: ATOMS ", 1)[1].splitlines()
    return np.loadtxt(rows, ndmin=2)[:, [header.split().index(name) for name in names]]


def expect_lammps(work, precision, sample, model):
    """The run file, on sample.data, gives what LAMMPS does under the commands `model`."""
    values, forces = lammps_values(work.folder, sample, model.replace(";", "\n"))
    work.run(f"precision={precision}", DUMP)
    tolerance = 1e-9 if precision == "double" else 1e-5
    for name, value in values.items():
        scale = abs(values["potential_energy" if name == "potential_energy" else "pressure"])
        assert work.column(name)[0] == pytest.approx(value, abs=tolerance * scale), name
    error = np.linalg.norm(last_frame(work, "fx", "fy", "fz") - forces) / np.linalg.norm(forces)
    assert error < max(tolerance, 1e-7)
