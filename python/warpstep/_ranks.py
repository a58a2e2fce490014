"""Whole runs under mpirun: whether the ranks share one, and how they end together."""

import atexit
import contextlib
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import NoReturn, TypeVar

from warpstep import _core
from warpstep._manners import Error, InputError, RunError

T = TypeVar("T")


def rank() -> int:
    """This process's number among those that mpirun or srun started, from 0."""
    return _core.launched_as()[0]


def rank_count() -> int:
    """How many processes mpirun or srun started. One without them, or with WARPSTEP_MPI=0."""
    return _core.launched_as()[1]


class _History:
    """What this rank has had to do with the others."""

    joined = False
    apart = False  # Their calls have differed, so they may not make equally many.
    shared_error: BaseException | None = None  # The last that all of them raised.


def on_ranks(call: Callable[[_core.Company | None], T], share: bool | None) -> T:
    """Makes the call alone, or in the company of the other ranks."""
    if not _seeks_company(share):
        return call(None)
    company = _join(insists=bool(share))
    try:
        with _clean_stop_on_sigterm():
            result = call(company)
    except BaseException as error:
        _part(company, error)
        raise
    _part(company, None)
    return result


def _script_has_mpi() -> bool:
    return "mpi4py.MPI" in sys.modules


def _seeks_company(share: bool | None) -> bool:
    if not isinstance(share, bool | None):
        raise TypeError(f"share is of type {type(share).__name__}. Give True, False or None.")
    if share is False or rank_count() == 1:
        return False
    # Calls from several threads would reach the ranks in different orders.
    on_main_thread = threading.current_thread() is threading.main_thread()
    if share and not on_main_thread:
        raise InputError("share is True, but only the main thread can share a run.")
    return share or (on_main_thread and not _History.apart and not _script_has_mpi())


def _join(insists: bool) -> _core.Company:
    company = _core.Company(insists)
    if not _History.joined:
        _History.joined = True
        atexit.register(_leave, company, os.getpid())
    return company


@contextlib.contextmanager
def _clean_stop_on_sigterm() -> Iterator[None]:
    """Open MPI passes Ctrl-C on as SIGTERM, of which Python would die without a checkpoint."""
    if signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _part(company: _core.Company, error: BaseException | None) -> None:
    """After a shared run, an exception that only some ranks had is raised on the others too."""
    if company.broken:
        traceback.print_exception(error)
        _end_all()  # The others are in the middle of the run, and cannot be told.
    if not company.agreed:
        _History.apart |= company.agreed is False
        return
    # All have the library's errors already, and Python's own come before those.
    is_own = error is not None and not isinstance(error, Error)
    first = company.first_given(_pickled(error) if is_own else b"")
    _History.shared_error = error
    if first and not is_own:
        _History.shared_error = theirs = pickle.loads(first)
        raise theirs from None


def _pickled(error: object) -> bytes:
    try:
        pickle.loads(pickled := pickle.dumps(error))
    except Exception:
        return pickle.dumps(RunError(f"On rank {rank()}: {error!r}"))
    return pickled


def _leave(company: _core.Company, process: int) -> None:
    """Ending MPI waits for all ranks, while the others may be waiting for this one."""
    if os.getpid() != process or _script_has_mpi():
        return
    uncaught = getattr(sys, "last_value", None)
    if uncaught is not None and uncaught is not _History.shared_error:
        _end_all()
    company.await_the_others()


def _end_all() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    _core.end_all_ranks(1)
    os._exit(1)
