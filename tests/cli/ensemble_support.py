"""Ensemble run files, and their tables as arrays."""

import numpy as np

CARTESIAN = "system,mass,x,y,z,vx,vy,vz\n"
ELEMENTS = 'G = 1\nelements = "jacobi"\nangles = "deg"'
POSITION = ("x", "y", "z")
VELOCITY = ("vx", "vy", "vz")


def elements_table(header, *rows):
    """Rows may stop short, as a star's does. Elements that the header leaves out are 0."""
    names = header.split(",")
    rest = [name for name in ("e", "inc", "node", "omega") if name not in names]
    rest += [] if {"mean_anomaly", "true_anomaly", "transit_time"} & {*names} else ["mean_anomaly"]
    lines = [",".join(names + rest)]
    for row in rows:
        missing = len(names) - len(row.split(","))
        lines.append(row + ("," * (missing + len(rest)) if missing else ",0" * len(rest)))
    return "\n".join(lines) + "\n"


class Ensembles:
    """A workspace whose runs are of e.toml, on one device."""

    def __init__(self, work, device="cpu"):
        self.work = work
        self.options = {"file": "e.toml", "flags": ("--overwrite", "--device", device)}

    def write(self, system, *stages, more=""):
        tables = "".join(f"[[stage]]\n{stage}\n" for stage in stages)
        self.work.write(f'kind = "ensemble"\n[system]\n{system}\n{tables}{more}\n', "e.toml")

    def start(self, table, *stages, keys="G = 1", more=""):
        self.work.write(table, "start.csv")
        self.write(f'file = "start.csv"\n{keys}', *stages, more=more)

    def example(self, name):
        self.work.write(self.work.call("example", name), "e.toml")

    def run(self, *settings):
        return self.work.run(*settings, **self.options)

    def refusal(self, *settings):
        return self.work.refusal(*settings, **self.options)

    def table(self, name):
        return self.work.table(f"e.out/{name}.csv")

    def text(self, name):
        return (self.work / f"e.out/{name}").read_text(encoding="utf-8")

    def words(self, name, column):
        return [row[column] for row in self.table(name)]

    def numbers(self, name, *columns):
        """Rows by columns, or one column alone. An empty cell is NaN."""
        rows = [[float(row[column] or "nan") for column in columns] for row in self.table(name)]
        return np.array(rows)[:, 0] if len(columns) == 1 else np.array(rows)


def read_swarm(path):
    """Each system's id, time and state, and each body's mass, position and velocity."""
    words = path.read_text().split()
    bodies, systems, system_extras, body_extras = map(int, words[2:6])
    rows = np.array(words[6:], dtype=float).reshape(systems, -1)
    states = rows[:, 3 + system_extras :].reshape(systems, bodies, 7 + body_extras)
    return rows[:, :3], states[:, :, :7]
