"""Energies, forces and pressures of the pair potentials, against LAMMPS."""

import numpy as np
import pytest
from lammps_support import TENSOR, jiggled_lattice, lammps_values

MIXTURE = "epsilon = [[1.0, 1.5], [1.5, 0.5]]\nsigma = [[1.0, 0.8], [0.8, 0.88]]\n"
LJ = 'potential = "lj"\ncutoff_sigma = 2.5\n' + MIXTURE
LJ_PAIRS = "pair_coeff 1 1 1 1 2.5\npair_coeff 1 2 1.5 0.8 2\npair_coeff 2 2 0.5 0.88 2.2\n"
MIE = 'potential = "mie"\nepsilon = 1.2\nsigma = 0.9\nn = 14.5\nm = 7\ncutoff = 2.5\n'
MIE_STYLE = "pair_style mie/cut 2.5\npair_coeff * * 1.2 0.9 14.5 7\n"
MORSE = 'potential = "morse"\nD0 = 0.7\nalpha = 3\nr0 = 1.2\ncutoff = 2.5\n'
YUKAWA = 'potential = "yukawa"\nepsilon = 3\nkappa = 1.5\ncutoff = 3\n'
BUCKINGHAM = (
    'potential = "formula"\nformula = "A*exp(-r/rho) - C/r^6"\n'
    "A = 900\nrho = 0.17\nC = 1.1\ncutoff = 2.5\n"
)
BUCKINGHAM_STYLE = "pair_style buck 2.5\npair_coeff * * 900 0.17 1.1\n"
TAIL = "pair_modify tail yes"

# Our keys, and LAMMPS's commands.
MODELS = {
    "lj": (LJ, "pair_style lj/cut 2.5\n" + LJ_PAIRS),
    "lj-tail": (LJ + "tail = true", "pair_style lj/cut 2.5\n" + LJ_PAIRS + TAIL),
    "lj-energy": (
        LJ + 'shift = "energy"',
        "pair_style lj/cut 2.5\n" + LJ_PAIRS + "pair_modify shift yes",
    ),
    "lj-force": (LJ + 'shift = "force"', "pair_style lj/smooth/linear 2.5\n" + LJ_PAIRS),
    "lj-expand": (
        'potential = "lj"\nepsilon = 1\nsigma = 0.9\ncutoff = 2.5\ndiameters = "shift"',
        "pair_style lj/expand 2.5\n"
        "pair_coeff 1 1 1 0.9 -0.1\npair_coeff 1 2 1 0.9 0.05\npair_coeff 2 2 1 0.9 0.2",
    ),
    "lj-scaled": (
        'potential = "lj"\nepsilon = 1\ncutoff_sigma = 2\ndiameters = "scale"',
        "pair_style lj/cut 2.5\n"
        "pair_coeff 1 1 1 0.8 1.6\npair_coeff 1 2 1 0.95 1.9\npair_coeff 2 2 1 1.1 2.2",
    ),
    "wca": (
        'potential = "wca"\nepsilon = 2\nsigma = 1',
        f"pair_style lj/cut {2 ** (1 / 6)}\npair_coeff * * 2 1\npair_modify shift yes",
    ),
    "mie": (MIE, MIE_STYLE),
    "mie-tail": (MIE + "tail = true", MIE_STYLE + TAIL),
    "ipl": (
        'potential = "ipl"\nepsilon = 2\nsigma = 1\nn = 6\ncutoff = 2.5',
        "pair_style buck 2.5\npair_coeff * * 0 1 -2",
    ),
    "gaussian": (
        'potential = "gaussian"\nepsilon = 2\nsigma = 0.8\ncutoff = 3',
        "pair_style gauss 3\npair_coeff * * -2 1.5625",
    ),
    "morse": (MORSE, "pair_style morse 2.5\npair_coeff * * 0.7 3 1.2"),
    "morse-force": (
        MORSE + 'shift = "force"',
        "pair_style morse/smooth/linear 2.5\npair_coeff * * 0.7 3 1.2",
    ),
    "yukawa": (YUKAWA, "pair_style yukawa 1.5 3\npair_coeff * * 3"),
    "soft": (
        'potential = "soft"\nepsilon = 20\nsigma = 1.5',
        "pair_style soft 1.5\npair_coeff * * 20",
    ),
    "formula": (BUCKINGHAM, BUCKINGHAM_STYLE),
    "formula-tail": (BUCKINGHAM + "tail = true", BUCKINGHAM_STYLE + TAIL),
    "table": (
        'potential = "table"\nfile = "pairs.table"\nkeyword = "SECOND"',
        MIE_STYLE + "pair_write 1 1 50 r 1 2 pairs.table FIRST\n"
        "pair_write 1 1 5000 rsq 0.6 2.4999999 pairs.table SECOND",
    ),
    "overlay": (
        f'{MORSE}[[pair]]\n{YUKAWA}types = ["1", "2"]',
        "pair_style hybrid/overlay morse 2.5 yukawa 1.5 3\n"
        "pair_coeff * * morse 0.7 3 1.2\npair_coeff 1 2 yukawa 3",
    ),
}
BOXES = {
    "cubic": {},
    "triclinic": {"side": 7, "tilts": (1.1, -0.7, 0.9)},
    "flat": {"side": 12, "dimensions": 2, "tilts": (1.5, 0, 0)},
}
CASES = [(model, "triclinic") for model in MODELS]
CASES += [(model, box) for model in ("lj", "formula", "overlay") for box in ("cubic", "flat")]


@pytest.mark.parametrize(("model", "box"), CASES)
def test_energy_pressure_and_forces_equal_those_of_lammps(work, device, model, box):
    sample = jiggled_lattice(**BOXES[box])
    keys, commands = MODELS[model]
    expected, forces = lammps_values(work.folder, sample, commands)
    work.write(
        f'[system]\nfile = "sample.data"\ndimensions = {sample.dimensions}\n'
        f'types = ["1", "2"]\ndiameters = [0.8, 1.1]\n[[pair]]\n{keys}\n'
        '[[stage]]\nmethod = "nve"\ndt = 0.001\nsteps = 0\n'
        '[output]\nframes_every = 1\nfields = ["forces"]\ndump = true\n'
    )
    exact = 1e-7 if "formula" in model or model == "table" else 1e-10
    stress = max(abs(expected[name]) for name in TENSOR)
    for precision, tolerance in [("double", exact), ("mixed", 1e-6)]:
        work.run(f"precision={precision}")
        row = work.table()[0]
        for name, value in expected.items():
            size = abs(value) if name == "potential_energy" else 2 * stress
            assert float(row[name]) == pytest.approx(value, abs=tolerance * size), name
        found = np.loadtxt(work / "melt.out/frames.lammpstrj", skiprows=9)[:, -3:]
        assert np.linalg.norm(found - forces) < 10 * tolerance * np.linalg.norm(forces)
