"""How the tests start several ranks."""

import contextlib
import json
import subprocess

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


@contextlib.contextmanager
def launched(work, preludes, *settings, flags=("--overwrite",)):
    """A rank for each line of shell, which it runs first."""
    words = [work.program, "run", "melt.toml", "--json", "--device", work.device, *flags]
    words += [word for setting in settings for word in ("--set", setting)]
    command = []
    for prelude in preludes:
        command += [":", "-n", "1", "sh", "-c", f'{prelude}\nexec "$0" "$@"', *words]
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
