import os
import pty
import re
import signal
import subprocess

from harness import TIMEOUT, mpiexec, run
from launch_tools import MPIEXEC, background, lines, marked_processes, wait_until

RANK = "$OMPI_COMM_WORLD_RANK"


def test_long_lines_of_different_ranks_never_mix():
    job = mpiexec("-n", 4, "sh", "-c", f"head -c 400000 /dev/zero | tr '\\0' {RANK} | fold -w 10000; echo")
    assert lines(job.stdout) == [str(rank) * 10000 for rank in range(4) for _ in range(40)]


def test_bytes_pass_unchanged_in_both_directions():
    data = bytes(range(256)) * 8192
    job = subprocess.run([MPIEXEC, "-n", "2", "cat"], input=data, stdout=subprocess.PIPE, timeout=TIMEOUT)
    assert job.returncode == 0 and job.stdout == data


def test_input_goes_where_it_is_asked_to():
    def readers(choice):
        return lines(mpiexec("-n", 3, "-l", "--stdin", choice, "cat", input="text\n").stdout)

    assert readers(2) == ["[2] text"]
    assert readers("all") == ["[0] text", "[1] text", "[2] text"]
    assert readers("none") == []


def test_input_that_no_rank_reads_is_left_for_the_next_command():
    assert run("sh", "-c", '"$0" -n 2 true; cat', MPIEXEC, input="kept\n").stdout == "kept\n"


def test_a_prompt_appears_and_a_terminal_answers_it():
    keyboard, terminal = pty.openpty()
    script = 'printf "name? "; read name; echo "hello $name"'
    with background("setsid", "--ctty", "--wait", MPIEXEC, "-n", 1, "sh", "-c", script, stdin=terminal) as job:
        assert job.stdout.read(6) == "name? "
        os.write(keyboard, b"Ada\n")
        assert job.stdout.read() == "hello Ada\n"
        assert job.wait() == 0
    os.close(keyboard)
    os.close(terminal)


def test_tags_and_timestamps():
    job = mpiexec("-n", 2, "--tag-output", "sh", "-c", "printf 'a\\nb'; echo c >&2")
    assert lines(job.stdout) == [f"[1,{rank}]<stdout>:{text}" for rank in (0, 1) for text in "ab"]
    assert lines(job.stderr) == ["[1,0]<stderr>:c", "[1,1]<stderr>:c"]
    job = mpiexec("-n", 1, "--timestamp-output", "--merge-stderr-to-stdout", "sh", "-c", "echo c >&2")
    assert re.fullmatch(r"\w+ \w+ +\d+ \d\d:\d\d:\d\d \d{4}<stderr>:c\n", job.stdout)


def test_output_files(tmp_path):
    job = mpiexec("-n", 2, "--output-filename", tmp_path / "a b", "sh", "-c", f"echo {RANK}; echo e >&2")
    assert lines(job.stdout) == ["0", "1"]
    assert (tmp_path / "a b/1/rank.1/stdout").read_text() == "1\n"
    assert (tmp_path / "a b/1/rank.0/stderr").read_text() == "e\n"
    assert mpiexec("-n", 1, "--output-filename", f"{tmp_path}:nocopy,nojobid", "echo", "x").stdout == ""
    assert (tmp_path / "rank.0/stdout").read_text() == "x\n"


def test_a_reader_that_leaves_ends_the_job():
    with background(MPIEXEC, "-n", 2, "yes") as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.wait() == 128 + signal.SIGPIPE
        assert job.stderr.read() == "tenon: the job's output cannot be written (Broken pipe), so the job ends\n"


def test_output_that_cannot_be_written_is_a_failure():
    job = run("sh", "-c", '"$0" -n 1 echo lost >/dev/full', MPIEXEC, status=1)
    assert "No space left" in job.stderr


def test_closed_streams_do_no_harm():
    assert run("sh", "-c", '"$0" -n 2 sh -c "echo a; echo b >&2" <&- >&-', MPIEXEC).stderr == "b\nb\n"


def test_a_failure_ends_the_ranks_while_nobody_reads_the_output():
    with background(MPIEXEC, "-n", 1, "sh", "-c", "read line; exit 3", ":", "-n", 2, "yes") as job:
        job.stdout.readline()
        job.stdin.close()
        wait_until(lambda: len(marked_processes(job.mark)) == 2, "all but mpiexec and its keeper to end")
        job.stdout.read()
        assert job.wait() == 3
