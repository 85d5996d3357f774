"""Each trial ends with the right result or one clear message, and leaves nothing behind."""

import os
import re
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from harness import PREFIX, TEST, build_program, mpiexec, run


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    mark = f"TRIAL_{uuid.uuid4().hex}"
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv(mark, "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    yield
    monkeypatch.delenv(mark)
    assert run("sh", "-c", f"grep -las {mark}= /proc/[0-9]*/environ", status=None).stdout == ""
    assert not list((tmp_path / "tmp").iterdir())


@pytest.fixture
def trials():
    return build_program("trials/trials.c", "-O2")


def is_right(job):
    return (job.returncode, job.stdout, job.stderr) == (0, "right\n", "")


def require(*command):
    if run(*command, status=None).returncode != 0:
        pytest.skip(f"this system does not allow: {' '.join(command)}")


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSEGV])
@pytest.mark.parametrize("phase", ["transfer", "collective", "lock"])
def test_a_rank_that_dies_ends_the_job_with_one_message(trials, phase, fault):
    job = mpiexec("-n", 3, trials, phase, int(fault), status=128 + fault)
    assert re.fullmatch(rf"tenon: rank 2 .*signal {int(fault)}.*\n", job.stderr)


@pytest.mark.parametrize("phase", ["transfer", "collective", "lock"])
def test_a_rank_that_is_stopped_and_continued_changes_nothing(trials, phase):
    command = ["timeout", "60", PREFIX / "bin/mpiexec", "-n", "3", trials, phase, str(int(signal.SIGSTOP))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        process = re.match(r"tenon: rank 2 \(process (\d+)\) was stopped", job.stderr.readline())[1]
        os.kill(int(process), signal.SIGCONT)
        assert (*job.communicate(), job.returncode) == ("right\n", "", 0)


@pytest.mark.parametrize("trial", ["no_copies", "no_writes", "no_barrier", "fork", "interrupted"])
def test_the_result_is_right(trials, trial):
    assert is_right(mpiexec("-n", 3, trials, trial))


def test_a_message_of_five_gibibytes(trials):
    assert is_right(mpiexec("-n", 2, trials, "five_gibibytes"))


@pytest.mark.parametrize("mount_options", ["size=4k", "ro"])
def test_shared_memory_needs_no_room_in_dev_shm(trials, mount_options):
    require("unshare", "--mount", "true")
    script = f'mount -t tmpfs -o {mount_options} none /dev/shm && exec mpiexec -n 3 "$0" everything'
    assert is_right(run("unshare", "--mount", "sh", "-c", script, trials))


def test_ranks_in_different_pid_namespaces(trials):
    require("unshare", "--pid", "--fork", "true")
    assert is_right(mpiexec("-n", 3, "unshare", "--pid", "--fork", trials, "everything"))


@pytest.mark.parametrize("limit, advice", [
    *((f"-n {descriptors}", "ulimit -n") for descriptors in [8, 10, 12, 14, 16, 18, 20, 32]),
    *((f"-v {kibibytes}", "ulimit -v|out of memory") for kibibytes in [18000, 21000, 24000, 28000, 60000]),
    *((f"-f {blocks}", "ulimit -f") for blocks in [1, 10000]),
])
def test_a_low_limit_is_enough_or_is_named(trials, limit, advice):
    job = mpiexec("-n", 3, "sh", "-c", f'ulimit {limit} && exec "$0" everything', trials, status=None)
    if not is_right(job):
        assert 0 < job.returncode < 128
        assert job.stderr.count("tenon:") == 1 and re.search(advice, job.stderr), job.stderr


def test_a_cpu_quota(trials):
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    version_1 = next((names for names in own if "cpu" in names.split(",")), None)
    parent = Path("/sys/fs/cgroup", version_1 or "", own[version_1 or ""].lstrip("/"))
    group = parent / f"tenon-test-{os.getpid()}"
    try:
        group.mkdir()
    except OSError:
        pytest.skip("this system does not allow making a control group")
    try:
        quota = group / ("cpu.cfs_quota_us" if version_1 else "cpu.max")
        if not quota.exists():
            pytest.skip("this control group has no CPU controller")
        quota.write_text("30000")
        script = f'echo $$ >"{group}/cgroup.procs" && exec mpiexec -n 2 "$0" everything'
        assert is_right(run("sh", "-c", script, trials))
    finally:
        group.rmdir()


def test_failing_each_allocation_gives_an_error_or_the_right_result(trials, tmp_path):
    """Tries one allocation from each place in the code; with EVERY_ALLOCATION=1, all of them."""
    heap = tmp_path / "failing_heap.so"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", TEST / "trials/failing_heap.c", "-o", heap)

    def job_failing_at(number):
        failing = ["-x", f"LD_PRELOAD={heap}", "-x", f"FAIL_AT={number}", trials, "brief"]
        return mpiexec("-n", 1, trials, "brief", ":", "-n", 1, *failing, status=None, timeout=20)

    allocations = re.findall(r"allocation (\d+) from (\S+)", job_failing_at(0).stdout)
    every = os.environ.get("EVERY_ALLOCATION")
    errors = 0
    for number in {number if every else place: number for number, place in reversed(allocations)}.values():
        job = job_failing_at(number)
        if not is_right(job):
            assert 0 < job.returncode < 128 and "memory" in job.stderr, f"{number}: {job.stderr}"
            errors += 1
    assert errors > 50
