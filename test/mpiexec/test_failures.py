import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import mpiexec, run
from launch_tools import (MPIEXEC, actor, background, lines, marked_processes, messages, new_mark, wait_until,
                          wait_until_gone)

# Ranks that ignore polite signals, and that have started processes of their own.
STUBBORN = ["sh", "-c", "trap '' TERM INT HUP; sleep 600 & echo ready; wait"]


@pytest.mark.parametrize("protocol", ["pmi", "pmix"])
@pytest.mark.parametrize("action, status, cause", [
    ("kill", 137, "killed by signal 9"),
    ("kill-in-finalize", 137, "killed by signal 9"),
    ("exit", 7, "exited with status 7 without calling MPI_Finalize"),
    ("leave", 1, "exited with status 0 without calling MPI_Finalize"),
    ("abort", 9, "MPI_Abort"),
])
def test_a_failed_rank_ends_the_job_with_one_message(tmp_path, protocol, action, status, cause):
    mark = new_mark()
    job = mpiexec("--mca", "rte", protocol, "-n", 3, actor(), action, 2, env={**mark, "TMPDIR": tmp_path},
                  status=status)
    [message] = job.stderr.splitlines()
    assert "rank 2" in message and cause in message
    assert job.stdout == ("last words" if action == "abort" else "")
    assert not marked_processes(mark) and not list(tmp_path.iterdir())


def test_ranks_that_all_abort_give_one_message():
    assert len(messages(mpiexec("-n", 4, actor(), "all-abort", status=9))) == 1


def test_a_rank_killed_in_the_middle_of_initialization_ends_the_job():
    job = mpiexec("-n", 2, actor(), ":", "-n", 1, "bash", "-c",
                  "echo cmd=init >&$PMI_FD; read <&$PMI_FD; kill -KILL $$", status=137)
    assert len(messages(job)) == 1 and "rank 2" in job.stderr


def test_a_request_that_mpiexec_does_not_serve_stops_the_job_with_the_reason():
    job = mpiexec("-n", 2, "bash", "-c", "echo mcmd=spawn >&$PMI_FD; read <&$PMI_FD", status=1)
    assert len(messages(job)) == 1 and "another MPI library" in job.stderr


def test_a_rank_that_never_initializes_ends_the_job():
    job = mpiexec("-n", 2, actor(), ":", "-n", 1, "true", status=1)
    assert messages(job) == ["tenon: rank 2 exited without calling MPI_Init, where the other ranks wait for it"]


def test_a_failure_after_finalize_lets_the_others_finish():
    job = mpiexec("-n", 3, actor(), "fail-late", 1, status=5)
    assert job.stdout == "finished\n" * 2
    assert job.stderr == "tenon: rank 1 exited with status 5\n"


def test_quiet_leaves_an_exit_status_unremarked():
    assert mpiexec("-q", "-n", 2, "false", status=1).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_mpiexec_ends_all_that_the_ranks_started(tmp_path, number):
    with background(MPIEXEC, "-n", 2, *STUBBORN, env={"TMPDIR": str(tmp_path)}) as job:
        assert job.stdout.readline() == job.stdout.readline() == "ready\n"
        job.send_signal(number)
        assert job.wait() == (-number if number == signal.SIGKILL else 128 + number)
        wait_until_gone(job.mark)
    assert not list(tmp_path.iterdir())


def test_user_signals_are_forwarded():
    script = "trap 'echo caught; exit 0' USR1; (trap '' USR1; echo ready; exec sleep 600 >&- 2>&-) & wait"
    with background(MPIEXEC, "-n", 2, "sh", "-c", script) as job:
        assert job.stdout.readline() == job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGUSR1)
        assert job.stdout.readline() == job.stdout.readline() == "caught\n"
        assert job.wait() == 0


def is_stopped(pid):
    return "\nState:\tT" in Path(f"/proc/{pid}/status").read_text()


def test_suspending_mpiexec_suspends_the_ranks():
    with background(MPIEXEC, "-n", 1, "sh", "-c", "echo $$; exec cat") as job:
        rank = int(job.stdout.readline())
        job.send_signal(signal.SIGTSTP)
        wait_until(lambda: is_stopped(rank) and is_stopped(job.pid), "both to stop")
        job.send_signal(signal.SIGCONT)
        assert job.communicate("again\n") == ("again\n", "")


def test_a_stopped_rank_is_named_and_still_ends_with_the_job():
    with background(MPIEXEC, "-n", 1, "sh", "-c", "kill -STOP $$") as job:
        assert "rank 0" in (note := job.stderr.readline()) and "was stopped" in note
        job.terminate()
        assert job.wait() == 128 + signal.SIGTERM


def test_time_limit():
    job = mpiexec("-n", 2, "sleep", 600, env={"MPIEXEC_TIMEOUT": 1}, status=124)
    assert "time limit of 1 s" in job.stderr


@pytest.mark.parametrize("variables", [
    {"OMPI_COMM_WORLD_SIZE": 4}, {"PMI_SIZE": 4, "PMI_RANK": 1, "PMI_FD": 77}, {"SLURM_STEP_NUM_TASKS": 4},
])
def test_a_launcher_that_does_not_answer_is_an_error(variables):
    job = run(actor(), "report", env=variables, status=1)
    assert "several ranks, but no launcher answers" in job.stderr and job.stdout == ""
    assert run(actor(), "report", env={**variables, "TENON_MCA_rte": "solo"}).stdout.startswith("0/1 ")


@pytest.mark.uninstrumented
def test_a_pmix_server_that_does_not_answer_is_an_error():
    job = run(actor(), "report", env={"PMIX_NAMESPACE": "gone", "PMIX_RANK": 1}, status=1)
    assert "PMIx server does not answer" in job.stderr and job.stdout == ""


def test_a_wrapper_that_closes_descriptors_leaves_the_ranks_pmix():
    wrapper = ["bash", "-c", 'eval "exec $PMI_FD>&-"; exec "$0" report', actor()]
    assert [line[:3] for line in lines(mpiexec("-n", 2, *wrapper).stdout)] == ["0/2", "1/2"]
    job = mpiexec("-n", 1, *wrapper, ":", "-n", 1, actor(), "report", status=1)
    assert len(messages(job)) == 1 and "--mca rte pmix" in job.stderr


@pytest.mark.parametrize("protocol", ["pmi", "pmix"])
def test_mpiexec_inside_a_rank_starts_an_independent_job(protocol):
    inner = f"'{MPIEXEC}' -n 3 '{actor()}' report"
    job = mpiexec("--mca", "rte", protocol, "-n", 2, actor(), "system", 1, env={"SAMPLE": inner})
    assert [line[:3] for line in lines(job.stdout)] == ["0/3", "1/3", "2/3"]


def test_twenty_jobs_at_once():
    program = actor()
    with ThreadPoolExecutor(20) as pool:
        jobs = list(pool.map(lambda number: mpiexec("-n", 2, program, "report", number), range(20)))
    assert [job.stdout.count(f"[{number}] [") for number, job in enumerate(jobs)] == [2] * 20


@pytest.mark.parametrize("protocol", ["pmi", "pmix"])
def test_any_tmpdir_will_do(tmp_path, protocol):
    long = tmp_path.joinpath(*["x" * 200] * 8)
    long.mkdir(parents=True)
    for folder in (long, "/missing", "/proc"):
        job = mpiexec("--mca", "rte", protocol, "-n", 2, actor(), "report", env={"TMPDIR": folder})
        assert len(lines(job.stdout)) == 2 and job.stderr == ""


@pytest.mark.uninstrumented
def test_256_ranks_under_a_low_soft_limit_on_descriptors():
    job = run("sh", "-c", 'ulimit -Sn 256; "$0" -n 256 "$1" report', MPIEXEC, actor())
    assert len(set(lines(job.stdout))) == 256


@pytest.mark.uninstrumented
@pytest.mark.parametrize("limit", [12, 20, 40])
def test_running_out_of_descriptors_gives_one_message(limit):
    mark = new_mark()
    job = run("sh", "-c", f'ulimit -n {limit}; "$0" -n 32 "$1"', MPIEXEC, actor(), env=mark, status=127)
    assert len(job.stderr.splitlines()) == 1 and "Too many open files" in job.stderr
    assert not marked_processes(mark)
