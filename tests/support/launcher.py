"""How the tests start several ranks, and reach each of them."""

import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

# Open MPI otherwise refuses root, and more ranks than cores. MPICH ignores these.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


def mpirun(ranks):
    return ["mpirun", "-n", str(ranks)]


def id_file(work, rank):
    return Path(work.environment["WARPSTEP_CACHE"], f"rank-{rank}")


@contextlib.contextmanager
def launched(work, ranks, *settings, file="melt.toml", flags=("--overwrite",)):
    """`ranks` is their number, or a line of shell for each, which it runs first."""
    words = [work.program, "run", file, "--json", "--device", work.device, *flags]
    words += [word for setting in settings for word in ("--set", setting)]
    command = []
    for rank, prelude in enumerate([""] * ranks if isinstance(ranks, int) else ranks):
        script = f'echo $$ > "{id_file(work, rank)}"\n{prelude}\nexec "$0" "$@"'
        command += [":", "-n", "1", "sh", "-c", script, *words]
    with subprocess.Popen(
        ["mpirun", *command[1:]],
        cwd=work.folder,
        env=work.environment,
        encoding="utf-8",
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def report_of(work, process, status):
    stdout, work.stderr = process.communicate(timeout=120)
    assert process.returncode == status, work.stderr
    return json.loads(stdout)


def signal_rank(work, rank, number):
    """Of the run that is `launched`, once it is under way."""
    os.kill(int(id_file(work, rank).read_text()), number)


def catches(work, rank, number):
    """Whether the rank has become the program, and has a handler for this signal."""
    file = id_file(work, rank)
    if not (file.exists() and file.read_text()):
        return False
    process = Path(f"/proc/{int(file.read_text())}")
    if (process / "comm").read_text().strip() == "sh":
        return False
    return (
        int(re.search(r"SigCgt:\s+(\w+)", (process / "status").read_text())[1], 16) >> number - 1
        & 1
    )


def megabytes_of(work, rank):
    """What it has allocated and holds now, and the most that it has held."""
    text = Path(f"/proc/{int(id_file(work, rank).read_text())}/status").read_text(encoding="utf-8")
    sizes = {name: int(size) / 1e3 for name, size in re.findall(r"(\w+):\s+(\d+) kB", text)}
    return sizes["RssAnon"], sizes["VmHWM"] - sizes["RssFile"] - sizes["RssShmem"]
