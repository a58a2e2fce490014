"""Trajectories as other codes write them, with every digit of a double."""

import numpy as np


def edges(lx, ly, lz, xy=0, xz=0, yz=0):
    """One row for each edge, so that fractions @ edges are positions."""
    return np.array([[lx, 0, 0], [xy, ly, 0], [xz, yz, lz]], dtype=float)


def dump_frame(step, box, positions, *, periodic="pp pp pp", time=None, **columns):
    """A frame of a LAMMPS dump, in a box around the origin. Names like `ix_iy_iz` are vectors."""
    xy, xz, yz = box[1, 0], box[2, 0], box[2, 1]
    low = -box.sum(axis=0) / 2
    high = low + box.diagonal()
    low += [min(0, xy, xz, xy + xz), min(0, yz), 0]
    high += [max(0, xy, xz, xy + xz), max(0, yz), 0]
    columns = {"id": np.arange(len(positions)) + 1, "x_y_z": positions, **columns}
    lines = [] if time is None else ["ITEM: TIME", f"{time:g}"]
    lines += ["ITEM: TIMESTEP", str(step), "ITEM: NUMBER OF ATOMS", str(len(positions))]
    lines.append(f"ITEM: BOX BOUNDS xy xz yz {periodic}")
    lines += [" ".join(map(repr, row)) for row in np.c_[low, high, [xy, xz, yz]].tolist()]
    lines.append("ITEM: ATOMS " + " ".join(columns).replace("_", " "))
    rows = np.column_stack(list(columns.values())).tolist()
    lines += [" ".join(f"{value:.17g}" for value in row) for row in rows]
    return "\n".join(lines) + "\n"


def wrap(box, positions):
    """Positions in the box, and their image counts."""
    images = np.floor(positions @ np.linalg.inv(box) + 0.5)
    return positions - images @ box, images


def analyze(work, *words):
    """The table's columns, with NaN for an empty cell."""
    table = work.json("analyze", *words)
    return {name: np.array(values, dtype=float) for name, values in table.items()}


def refused(work, *words):
    return work.json("analyze", *words, status=2)["error"]
