"""What an MPI launcher says about this process, read without importing MPI."""

import os

# MPICH and Intel MPI, Open MPI, and Slurm or Open MPI 5 through PMIx.
_RANK_VARIABLES = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK")
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")


def rank() -> int:
    """This process's number in the job, or 0 without a launcher."""
    return next((int(os.environ[name]) for name in _RANK_VARIABLES if name in os.environ), 0)


def has_peers() -> bool:
    """Whether a launcher may have started other processes beside this one."""
    sizes = [int(os.environ[name]) for name in _SIZE_VARIABLES if name in os.environ]
    return sizes[0] > 1 if sizes else "PMIX_RANK" in os.environ
