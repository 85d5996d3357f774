import re

import pytest

from harness import PREFIX, build_program, mpiexec, run

pytestmark = pytest.mark.uninstrumented

VALGRIND = ["valgrind", "--quiet", "--error-exitcode=9", "--leak-check=full",
            f"--suppressions={PREFIX}/share/tenon/valgrind.supp"]
CHANGED = r"MPI_Waitall: memcheck: the send of 16 x MPI_INT at \w+ to rank 0 with tag 5 had its buffer changed"
OVERLAP = r"MPI_Irecv: memcheck: the receive .* tag 6 overlaps the buffer of the pending receive .* tag 5"
SHORT_SEND = r"the send of 17 x MPI_INT .* reaches outside its buffer"
SHORT_RECEIVE = r"the receive of 17 x MPI_INT .* reaches outside its buffer"


def program(*flags):
    return build_program("memcheck/faults.c", *flags)


@pytest.mark.parametrize("fault, report", [("changed", CHANGED), ("overlap", OVERLAP)])
def test_without_a_checker_it_stops_the_job_when_enabled(fault, report):
    assert run(program(), fault).stderr == ""
    env = {"TENON_MCA_pml_memcheck_enable": 1}
    assert re.search(report, run(program(), fault, env=env, status=1).stderr)
    assert re.search(report, run(program(), fault, env={**env, "TENON_MCA_pml_memcheck_stop": 0}).stderr)


@pytest.mark.parametrize("fault, report", [
    ("short_send", rf"(?s)0 bytes (to the right of|after) 64-byte region.*{SHORT_SEND}"),
    ("short_receive", SHORT_RECEIVE),
    ("early_read", r"(?s)use-after-poison.*READ of size 4.*commit_fault"),
    ("changed", CHANGED),
    ("overlap", OVERLAP),
], ids=lambda value: value[:13])
def test_under_address_sanitizer_it_starts_by_itself(fault, report):
    assert re.search(report, run(program("-fsanitize=address"), fault, status=1).stderr)


def test_it_can_be_turned_off_under_address_sanitizer():
    assert run(program("-fsanitize=address"), "early_read", env={"TENON_MCA_pml_memcheck_enable": 0}).stderr == ""


def test_under_valgrind_each_fault_is_reported():
    faults = ["undefined", "short_send", "short_receive", "early_read", "changed", "overlap"]
    said = run(*VALGRIND, program(), *faults, env={"TENON_MCA_pml_memcheck_stop": 0}, status=9).stderr
    for report in (r"Uninitialised byte\(s\) found", r"the send of 16 x MPI_INT .* holds undefined data",
                   r"Unaddressable byte\(s\) found", SHORT_SEND, SHORT_RECEIVE, CHANGED, OVERLAP,
                   r"Invalid read of size 4\n.* commit_fault"):
        assert re.search(report, said), said


def test_a_correct_program_is_clean_under_address_sanitizer():
    assert mpiexec("-n", 2, program("-fsanitize=address"), "correct").stderr == ""


@pytest.mark.parametrize("second_rank", [VALGRIND, []], ids=["both ranks", "one rank"])
def test_a_correct_program_is_clean_under_valgrind(second_rank):
    job = mpiexec("-n", 1, *VALGRIND, program(), "correct", ":", "-n", 1, *second_rank, program(), "correct")
    assert job.stderr == ""
