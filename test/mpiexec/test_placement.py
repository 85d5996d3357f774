"""Placement is shown on a described machine: 2 packages of 4 cores, each with 2 hardware threads."""

import os
import re

import pytest

from harness import mpiexec, run
from launch_tools import MPIEXEC, lines

MACHINE = {"HWLOC_SYNTHETIC": "package:2 numa:1 l3:1 core:4 pu:2"}
ALLOWED = sorted(os.sched_getaffinity(0))
SHOW_CPUS = ["grep", "Cpus_allowed_list", "/proc/self/status"]


def bindings(*options):
    """Each rank's CPUs, or - for one that is not bound."""
    report = mpiexec("--report-bindings", *options, "true", env=MACHINE).stderr
    return " ".join("-" if "not bound" in line else re.search(r"\(CPUs? (.*)\)", line)[1]
                    for line in report.splitlines())


@pytest.mark.parametrize("options, expected", [
    ("", "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15"),
    ("-n 3", "- - -"),
    ("-n 9", "- - - - - - - - -"),
    ("-n 16", "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15"),
    ("-n 8 --bind-to none", "- - - - - - - -"),
    ("-n 3 --bind-to core", "0-1 2-3 4-5"),
    ("-n 3 --bind-to hwthread", "0 1 2"),
    ("-n 3 --bind-to socket", "0-7 8-15 0-7"),
    ("-n 2 --map-by numa", "0-7 8-15"),
    ("-n 4 --map-by package --bind-to core", "0-1 8-9 2-3 10-11"),
    ("-n 4 --map-by l3cache --bind-to core --rank-by core", "0-1 2-3 8-9 10-11"),
    ("--map-by ppr:2:socket --bind-to core", "0-1 2-3 8-9 10-11"),
    ("--map-by ppr:2:socket --bind-to core --rank-by socket", "0-1 8-9 2-3 10-11"),
    ("--map-by SLOT:PE=3", "0-5 6-11"),
    ("-n 3 --map-by socket:pe=2:oversubscribe", "0-3 8-11 4-7"),
    ("-n 2 --use-hwthread-cpus --map-by slot:pe=3", "0-2 3-5"),
    ("--cpu-set 1,4-5", "2-3 8-9 10-11"),
    ("--cpu-set 2-3 -n 3 --bind-to core:overload-allowed", "4-5 6-7 4-5"),
])
def test_mapping_and_binding(options, expected):
    assert bindings(*options.split()) == expected


@pytest.mark.parametrize("options, cause", [
    ("--map-by planet", '"planet" is not one of'),
    ("--map-by core:fast", 'unknown modifier "fast"'),
    ("--map-by ppr:0:core", "ppr:N:OBJECT"),
    ("--map-by socket:pe=5", "the package has 4"),
    ("-n 3 --map-by ppr:1:socket", "places only 2"),
    ("--bind-to l2cache", "no l2cache"),
    ("--cpu-set 7-8", "cores from 0 to 7"),
])
def test_impossible_placement_is_refused(options, cause):
    assert cause in mpiexec(*options.split(), "true", env=MACHINE, status=1).stderr


def test_ranks_are_really_bound_and_stay_inside_the_inherited_mask():
    job = mpiexec("-n", len(ALLOWED), "--bind-to", "hwthread", *SHOW_CPUS)
    assert sorted(int(line.split()[1]) for line in lines(job.stdout)) == ALLOWED
    job = run("taskset", "-c", ALLOWED[-1], MPIEXEC, "-n", 2, "--bind-to", "core", *SHOW_CPUS)
    assert job.stdout == f"Cpus_allowed_list:\t{ALLOWED[-1]}\n" * 2


def test_display_map():
    job = mpiexec("--display-map", "--bind-to", "core", "-n", 1, "true", ":", "-n", 1, "echo", env=MACHINE)
    assert "8 slots, 2 ranks" in job.stdout
    assert "rank 1: echo, bound to package 0, core 1 (CPUs 2-3)" in job.stdout


def saved_forms(text):
    """The same file, as various editors and people would save it."""
    yield text
    yield "\ufeff" + text.replace("\n", "\r\n")
    yield text.replace(" ", "\t").replace("\n", "  \n").rstrip()
    yield re.sub(r"=([^\s=]+)", r' = "\1"', text)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mes h\u00f4tes.txt"


def test_host_files_as_people_save_them(file):
    for text in saved_forms("localhost slots=2 max_slots=4 # here\n\n# spare\n127.0.0.1:1\n"):
        file.write_bytes(text.encode())
        assert mpiexec("--hostfile", file, "printenv", "OMPI_UNIVERSE_SIZE").stdout == "3\n" * 3
    job = mpiexec("printenv", "OMPI_UNIVERSE_SIZE", env={"OMPI_MCA_orte_default_hostfile": file})
    assert job.stdout == "3\n" * 3


def test_rank_files_as_people_save_them(file):
    for text in saved_forms("rank 1=localhost slot=1:0-1\nrank 0=+n0 slot=3 # one\nrank 2=localhost slot=0:0;1:*\n"):
        file.write_bytes(text.encode())
        assert bindings("--rankfile", file) == "6-7 8-11 0-1,8-15"


@pytest.mark.parametrize("option, text, cause", [
    ("--hostfile", "# nobody\n", "names no host"),
    ("--hostfile", "localhost\nlocalhost slots=many\n", ':2: "many" is not a number'),
    ("--hostfile", "localhost cores=2\n", ':1: unknown word "cores"'),
    ("--hostfile", "$(reboot)\n", "not a host name"),
    ("--hostfile", "localhost max_slots=1\n", "max_slots=1"),
    ("--rankfile", "rank 0 localhost\n", ":1: a line is"),
    ("--rankfile", "rank 1=localhost slot=0\n", "does not place rank 0"),
    ("--rankfile", "rank 0=localhost slot=0\n" * 2, "rank 0 is placed twice"),
    ("--rankfile", "rank 0=localhost slot=0\n", "places only 1"),
    ("--rankfile", "rank 0=localhost slot=0\nrank 1=localhost slot=1:4\n", ':2: "4" is not a list of cores'),
])
def test_bad_files_are_refused_with_their_place(file, option, text, cause):
    file.write_text(text)
    assert cause in mpiexec("-n", 2, option, file, "true", env=MACHINE, status=1).stderr


def test_a_file_past_the_limit_is_refused(file):
    file.write_text("localhost\n" * ((16 << 20) // 10 + 1))
    job = mpiexec("--hostfile", file, "true", status=1)
    assert file.name in job.stderr and "limit" in job.stderr
