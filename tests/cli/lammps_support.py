"""LAMMPS as a reference: the same particles and box, and what it computes for them."""

import shutil
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest


def run_lammps(folder, script):
    """Runs an input script in `folder` and returns what it printed. Skips without LAMMPS."""
    program = shutil.which("lmp")
    if program is None:
        pytest.skip("LAMMPS (lmp) is not installed")
    (folder / "in.lammps").write_text(script, encoding="utf-8")
    command = [program, "-in", "in.lammps", "-log", "none", "-nocite"]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", timeout=120, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Sample:
    """Particles at rest with unit masses. The box's edges are the rows of `cell`."""

    cell: np.ndarray
    positions: np.ndarray
    types: np.ndarray  # From 1.
    dimensions: int = 3
    links: dict = field(default_factory=dict)  # "bond": rows of (type, ids from 1); and so on.

    def write(self, path):
        """As a LAMMPS data file, of atom style `molecular` if there are links."""
        (lx, _, _), (xy, ly, _), (xz, yz, lz) = self.cell.tolist()
        lines = ["A sample", "", f"{len(self.types)} atoms", f"{max(self.types)} atom types"]
        for kind, rows in self.links.items():
            lines += [f"{len(rows)} {kind}s", f"{max(row[0] for row in rows)} {kind} types"]
        corner = (-self.cell.sum(axis=0) / 2).tolist()
        for axis, low, length in zip("xyz", corner, (lx, ly, lz), strict=True):
            lines.append(f"{low!r} {low + length!r} {axis}lo {axis}hi")
        if xy or xz or yz:
            lines.append(f"{xy!r} {xz!r} {yz!r} xy xz yz")
        lines += ["", "Masses", "", *(f"{kind} 1" for kind in range(1, max(self.types) + 1))]
        lines += ["", f"Atoms # {self.atom_style}", ""]
        for index, position in enumerate(self.positions.tolist()):
            molecule = [1] if self.links else []
            lines.append(" ".join(map(str, [index + 1, *molecule, self.types[index], *position])))
        for kind, rows in self.links.items():
            lines += ["", f"{kind.title()}s", ""]
            lines += [" ".join(map(str, [index + 1, *row])) for index, row in enumerate(rows)]
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    @property
    def atom_style(self):
        return "molecular" if self.links else "atomic"


def jiggled_lattice(side=6, spacing=1.12, dimensions=3, tilts=(0, 0, 0), types=2, seed=1):
    """A simple cubic or square lattice with every particle moved a little. `tilts`: xy, xz, yz."""
    random = np.random.default_rng(seed)
    sites = np.indices([side] * dimensions).reshape(dimensions, -1).T
    fractions = np.zeros((len(sites), 3))
    fractions[:, :dimensions] = (
        sites + 0.5 + random.uniform(-0.12, 0.12, sites.shape)
    ) / side - 0.5
    edge = side * spacing
    xy, xz, yz = tilts
    cell = np.array([[edge, 0, 0], [xy, edge, 0], [xz, yz, edge if dimensions == 3 else 1]])
    return Sample(cell, fractions @ cell, np.arange(len(sites)) % types + 1, dimensions)


TENSOR = ["pxx", "pyy", "pzz", "pxy", "pxz", "pyz"]


def lammps_values(folder, sample, model):
    """Writes sample.data, and gives the energy, pressures and forces under the commands `model`."""
    sample.write(folder / "sample.data")
    names = ["pe", "press", *TENSOR]
    printed = run_lammps(
        folder,
        f"""
        units lj
        dimension {sample.dimensions}
        atom_style {sample.atom_style}
        read_data sample.data
        {model}
        thermo_style custom {" ".join(names)}
        thermo_modify norm no
        dump forces all custom 1 forces.dump id fx fy fz
        dump_modify forces sort id format float %.17g
        run 0 post no
        print "VALUES {" ".join(f"$({name}:%.17g)" for name in names)}"
        """,
    )
    line = next(line for line in printed.splitlines() if line.startswith("VALUES"))
    values = dict(
        zip(["potential_energy", "pressure", *TENSOR], map(float, line.split()[1:]), strict=True)
    )
    return values, np.loadtxt(folder / "forces.dump", skiprows=9)[:, 1:]
