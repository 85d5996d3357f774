"""coll/check."""

import re

import pytest

from harness import build_program, mpiexec


def run_with(mistake, **keywords):
    return mpiexec("-n", 3, "--mca", "coll_check_enable", 1, build_program("coll/mismatch.c"), mistake, **keywords)


@pytest.mark.parametrize("mistake, facts", [
    ("call", ["calls MPI_Barrier", "calls MPI_Bcast"]),
    ("form", ["calls MPI_Ibcast", "calls MPI_Bcast"]),
    ("root", ["in MPI_Bcast", "has root 2", "has root 0"]),
    ("type", ["expects 4 bytes of MPI_FLOAT, but rank 0 gives 4 bytes of MPI_INT"]),
    ("op", ["in MPI_Iallreduce", "uses MPI_MAX", "uses MPI_SUM"]),
    ("count", ["in MPI_Gatherv", "expects 8 bytes of MPI_INT, but rank 1 gives 4 bytes"]),
])
def test_a_mismatch_ends_the_job_and_names_both_sides(mistake, facts):
    job = run_with(mistake, status=1)
    (line,) = re.findall("collective mismatch.*", job.stderr)
    assert all(fact in line for fact in ["rank 1", *facts]), line
    assert "done" not in job.stdout


def test_matching_calls_pass_in_silence():
    job = run_with("none")
    assert (job.stdout, job.stderr) == ("done\n" * 3, "")
