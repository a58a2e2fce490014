"""The program under the variables that launchers set, with no launcher behind them."""

import pytest

LAUNCHERS = {
    "Open MPI": {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "4"},
    "MPICH": {"PMI_RANK": "0", "PMI_SIZE": "4"},
    "srun with PMIx": {"PMIX_RANK": "0", "SLURM_STEP_NUM_TASKS": "4"},
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_that_cannot_be_joined_are_refused_unless_they_are_meant_to_run_alone(work, launcher):
    """A build with MPI finds itself alone, as it does under the mpirun of another."""
    library = work.json("devices")["mpi"]
    if "MPICH" in library and launcher == "srun with PMIx":
        pytest.skip("MPICH may refuse this itself")
    cause = "its MPI library sees one" if library else "this build has no MPI"
    work.environment |= LAUNCHERS[launcher]
    assert f"started on 4 ranks, but {cause}" in work.refusal()
    work.environment["WARPSTEP_MPI"] = "0"
    assert work.run()["ranks"] == 1


@pytest.mark.parametrize(
    "variables",
    [{"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, {"PMI_RANK": "0", "PMI_SIZE": "1"}],
    ids=["a batch script", "one rank"],
)
def test_one_process_runs_alone(work, variables):
    work.environment |= variables
    assert work.run()["ranks"] == 1
