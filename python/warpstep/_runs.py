"""Whole run files, with their output folders."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, overload

from warpstep import _core
from warpstep._arrays import Table
from warpstep._functions import tabulated, with_rows
from warpstep._manners import InputError, RunError
from warpstep._ranks import on_ranks
from warpstep._tables import path_of, read_table

Source = str | os.PathLike[str] | Mapping[str, Any]


class Result:
    """An output folder: of a run that has just returned, or of any earlier one.

    Each CSV file is an attribute, such as `log`, `points` or `transits`: a dict of columns, which
    `pandas.DataFrame` takes. So is each name in `summary` that no file has.
    """

    __module__ = "warpstep"

    def __init__(
        self, folder: str | os.PathLike[str], summary: dict[str, Any] | None = None
    ) -> None:
        self.folder = path_of(folder, "folder").absolute()
        if summary is None:
            try:
                summary = json.loads((self.folder / "summary.json").read_text(encoding="utf-8"))
            except (OSError, ValueError) as error:
                raise InputError(f"folder = {folder} holds no run's summary: {error}") from None
        self.summary: dict[str, Any] = summary
        self._stamps = {path.stem: _stamp(path) for path in sorted(self.folder.glob("*.csv"))}
        self._tables: dict[str, Table] = {}

    @property
    def tables(self) -> tuple[str, ...]:
        """The names of the CSV files."""
        return tuple(self._stamps)

    def table(self, name: str) -> Table:
        """The columns of NAME.csv, which is read when it is first asked for."""
        if name not in self._stamps:
            raise InputError(f"name = {name!r} is not a table. There are {', '.join(self.tables)}.")
        if name not in self._tables:
            path = self.folder / f"{name}.csv"
            if _stamp(path) != self._stamps[name]:
                raise RunError(
                    f"{path} has changed since this run. Give each run its own folder, or read "
                    "its tables before the next."
                )
            self._tables[name] = read_table(path)
        return self._tables[name]

    def member(self, row: int) -> "Result":
        """The run of a scan that stands in this row of `points`."""
        return Result(self.folder / str(self.table("points")["folder"][row]))

    def __fspath__(self) -> str:
        return str(self.folder)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_stamps" in vars(self):
            if name in self._stamps:
                return self.table(name)
            if name in self.summary:
                return self.summary[name]
        raise AttributeError(f"This result has no table or value named {name!r}.")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._stamps, *self.summary})

    def __repr__(self) -> str:
        what = f"{self.summary.get('kind')} {'scan' if self.summary.get('scan') else 'run'}"
        state = "finished" if self.summary.get("finished", True) else "stopped"
        return f"<Result of a {state} {what} in {self.folder}: {', '.join(self.tables)}>"


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def run(
    source: Source,
    *,
    set: Mapping[str, Any] | None = None,
    folder: str | os.PathLike[str] | None = None,
    device: str = "auto",
    threads: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    max_seconds: float | None = None,
    share: bool | None = None,
) -> Result:
    """Runs a run file, or a dict of its tables, and writes the output folder as the command does.

    `set` changes keys, like `{"system.cells": 20}`. `folder` stands in for `output.folder`, and
    starts from the working folder. After `max_seconds` the result has `finished` false, and after
    Ctrl-C there is a checkpoint too: `resume=True` goes on from either.

    Under mpirun, ranks that all make the same call share one run. `share=False` keeps a run on
    the calling rank, and `share=True` insists on sharing, in a script that uses mpi4py too.
    """
    changes = _changes(set)
    if folder is not None:
        changes["output.folder"] = path_of(folder, "folder").absolute()
    keywords = {"resume": resume, "overwrite": overwrite, "max_seconds": max_seconds}
    call = partial(_core.run, with_rows(source), changes, device, threads, keywords)
    return Result(*on_ranks(call, share))


def scan(
    source: Source,
    *,
    grid: Mapping[str, Any] | None = None,
    zip: Mapping[str, Any] | None = None,
    file: str | os.PathLike[str] | None = None,
    replicas: int | None = None,
    tempering: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """Like `run`, with the keys of `[scan]` as keywords, beside those that `source` has.

    The result's `points` has a row for each run, and `member(row)` is that run's own result.
    """
    keys = {"grid": grid, "zip": zip, "file": file, "replicas": replicas, "tempering": tempering}
    scanned = {f"scan.{key}": value for key, value in keys.items() if value is not None}
    return run(source, set=_changes(set) | scanned, **options)


def _changes(given: Mapping[str, Any] | None) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"set is of type {type(given).__name__}. Give a dict of keys.")
    return {key: tabulated(value) for key, value in (given or {}).items()}


@overload
def example() -> dict[str, str]: ...
@overload
def example(name: str) -> dict[str, Any]: ...
def example(name: str | None = None) -> dict[str, Any]:
    """The tables of a built-in run file, to change and `run`. With no name, their titles."""
    return _core.example_titles() if name is None else _core.example(name)
