from harness import build_program, mpiexec


def selection_log(*options):
    program = build_program("win/atomics.c")
    return mpiexec("-n", 2, "--mca", "osc_base_verbose", 1, *options, program).stderr


def test_sm_serves_every_window_on_one_host():
    log = selection_log()
    assert "sm chosen" in log
    assert "declined" not in log


def test_private_memory_falls_to_messages_where_copies_are_refused():
    log = selection_log("--mca", "btl_sm_single_copy_mechanism", "none")
    assert "sm declined a window: the memory is not from MPI_Alloc_mem" in log
    assert "message chosen" in log


def test_a_window_that_no_component_serves_says_why():
    result = mpiexec("-n", 3, "--mca", "osc", "message", build_program("win/one_host.c"), status=None)
    assert result.returncode != 0
    assert "no component can serve the window (osc/message: it has no shared memory)" in result.stderr
