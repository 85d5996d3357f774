"""coll/hier, across packages and across hosts."""

import os

import pytest

from coll.choices import LINE
from harness import build_program, mpiexec

OPERATIONS = {"allgather", "allreduce", "barrier", "bcast", "reduce"}
SETTINGS = {"TENON_MCA_coll_base_verbose": 1, "TENON_MCA_coll_hier_segment_size": 5000}


def split_operations(job, ranks):
    return {line[0] for line in LINE.findall(job.stderr) if line[3] == "hier" and int(line[1]) == ranks}


def run_on_packages(packages):
    """Tells hwloc that each CPU is a package, and binds each rank to the given ones."""
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    machine = {"HWLOC_SYNTHETIC": f"package:{cpus[-1] + 1} core:1 pu:1", "HWLOC_THISSYSTEM": 1,
               "TENON_MCA_coll_hier_package_min_ranks": 3}
    command = []
    for rank in packages:
        bound = ",".join(str(cpus[int(package)]) for package in rank)
        command += [":", "-n", 1, "taskset", "-c", bound, build_program("coll/results.c"), 1500]
    return mpiexec("--bind-to", "none", *command[1:], env={**SETTINGS, **machine})


@pytest.mark.parametrize("packages", ["00011", "1010"], ids=["in runs", "interleaved"])
def test_ranks_are_grouped_by_package(packages):
    assert split_operations(run_on_packages(packages), len(packages)) == OPERATIONS


def test_an_unbound_rank_keeps_the_host_flat():
    assert not split_operations(run_on_packages(["0", "1", "01"]), 3)


@pytest.mark.uninstrumented
@pytest.mark.parametrize("hosts, ranks", [("alpha:3,beta:1", 4), ("alpha:1,beta:2", 5)])
def test_hosts_may_have_uneven_numbers_of_ranks(two_hosts, hosts, ranks):
    job = two_hosts.hydra("-n", ranks, build_program("coll/results.c"), 1500, hosts=hosts, env=SETTINGS)
    assert split_operations(job, ranks) == OPERATIONS
