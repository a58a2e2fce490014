"""Particle dynamics that plans and tunes its own execution.

`MD`, `Cluster` and `Ensemble` are live simulations that take a run file's tables as keywords.
`run` and `scan` take a whole run file, and write its output folder.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from warpstep._core import version as __version__
from warpstep._manners import Error, InputError, InputWarning, RunError

if TYPE_CHECKING:
    from warpstep import amuse as amuse
    from warpstep import analysis as analysis
    from warpstep import plot as plot
    from warpstep._cluster import Cluster as Cluster
    from warpstep._ensemble import Ensemble as Ensemble
    from warpstep._files import Trajectory as Trajectory
    from warpstep._files import convert as convert
    from warpstep._files import inspect as inspect
    from warpstep._files import read as read
    from warpstep._files import read_bodies as read_bodies
    from warpstep._files import write as write
    from warpstep._frame import Frame as Frame
    from warpstep._md import MD as MD
    from warpstep._planner import devices as devices
    from warpstep._planner import plan as plan
    from warpstep._planner import plan_grid as plan_grid
    from warpstep._ranks import rank as rank
    from warpstep._ranks import rank_count as rank_count
    from warpstep._runs import Result as Result
    from warpstep._runs import example as example
    from warpstep._runs import run as run
    from warpstep._runs import scan as scan
    from warpstep._tables import read_table as read_table
    from warpstep._tuner import Trial as Trial
    from warpstep._tuner import Tuner as Tuner

# Names are loaded on first use, so that the command starts without NumPy.
_HOMES = {
    "MD": "_md",
    "Cluster": "_cluster",
    "Ensemble": "_ensemble",
    "Frame": "_frame",
    "read_table": "_tables",
    **dict.fromkeys(["Trajectory", "convert", "inspect", "read", "read_bodies", "write"], "_files"),
    **dict.fromkeys(["devices", "plan", "plan_grid"], "_planner"),
    **dict.fromkeys(["rank", "rank_count"], "_ranks"),
    **dict.fromkeys(["Result", "example", "run", "scan"], "_runs"),
    **dict.fromkeys(["Trial", "Tuner"], "_tuner"),
}
_SUBMODULES = ["analysis", "plot"]

__all__ = ["Error", "InputError", "InputWarning", "RunError", "__version__"]
__all__ += list(_HOMES)


def __dir__() -> list[str]:
    return __all__ + _SUBMODULES


if not TYPE_CHECKING:  # A type checker would take any misspelt name for one of these.

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES or name == "amuse":  # Not listed, or help() would need AMUSE.
            return import_module(f"warpstep.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'warpstep' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"warpstep.{_HOMES[name]}"), name)
        return globals()[name]
