"""Which calls coll/sm takes. The programs beside this file check the results, whoever computes them."""

import re

import pytest
from harness import build_program, mpiexec


def taken_by_sm(*arguments):
    """The operations and algorithms that coll/sm ran."""
    output = mpiexec("--mca", "coll_base_verbose", 1, *arguments).stderr
    return set(re.findall(r"coll: (\w+) on .* component sm, algorithm (\w+)", output))


def test_it_takes_every_kind_of_operation():
    flat = "bcast gatherv allgatherv scatterv alltoallv neighbor_alltoallv reduce allreduce reduce_scatter"
    expected = {(operation, "flat") for operation in [*flat.split(), "scan", "exscan"]}
    expected |= {("allreduce", "shares"), ("scan", "chain"), ("exscan", "chain")}
    assert taken_by_sm("-n", 3, build_program("coll/sm/operations.c")) >= expected


@pytest.mark.parametrize("limit, is_used", [("0", False), ("500K", True)])
def test_all_ranks_follow_the_one_with_least_memory(limit, is_used):
    program = build_program("coll/sm/operations.c")
    poor = ["env", f"TENON_MCA_coll_sm_memory_limit={limit}", "TENON_MCA_coll_sm_ring_size=128K", program]
    assert bool(taken_by_sm("-n", 1, program, ":", "-n", 1, *poor)) == is_used
