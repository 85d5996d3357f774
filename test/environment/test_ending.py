import pytest

from harness import build_program, mpiexec


@pytest.mark.parametrize("code, status", [(42, 42), (256, 1), (-1, 255)])
def test_abort_ends_the_job_with_a_failing_status(code, status):
    result = mpiexec("-n", 2, build_program("environment/ending.c"), code, status=status)
    assert "last words" in result.stdout
    assert f"rank 1: MPI_Abort was called on MPI_COMM_WORLD with the error code {code}" in result.stderr


def test_a_second_init_points_to_sessions():
    result = mpiexec("-n", 1, build_program("environment/ending.c"), "again", status=None)
    assert result.returncode != 0
    assert "a session can open it again" in result.stderr
