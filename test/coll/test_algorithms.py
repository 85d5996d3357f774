"""Real processes run the algorithms that the built-in choice leaves out, and sum floats reproducibly."""

import pytest

from coll.choices import probe
from harness import build_program, mpiexec

SEGMENTED = {"allreduce": "segmented_ring", "bcast": "pipeline", "exscan": "linear", "reduce": "chain",
             "reduce_scatter": "ring", "reduce_scatter_block": "butterfly", "scan": "recursive_doubling",
             "allgather": "neighbor", "allgatherv": "default", "alltoall": "modified_bruck",
             "gather": "binomial", "scatter": "binomial"}


def test_segments_that_end_inside_an_element_leave_the_data_intact():
    settings = {}
    for operation, algorithm in SEGMENTED.items():
        settings[f"TENON_MCA_coll_tuned_{operation}_algorithm"] = algorithm
        settings[f"TENON_MCA_coll_tuned_{operation}_algorithm_segmentsize"] = 5001
    mpiexec("-n", 4, build_program("coll/results.c"), 3600, env=settings)


@pytest.mark.parametrize("options", [[], ["--mca", "coll", "tuned"], *(
    ["--mca", "coll_tuned_allreduce_algorithm", number] for number in (1, 2, 4, 7))], ids=str)
def test_a_floating_point_sum_has_the_same_bits_on_every_rank_and_run(options):
    lines = [line for _ in range(2)
             for line in probe(5, "floats:40 floats:4000 floats:100000", *options).stdout.splitlines()]
    assert len(lines) == 2 * 5 * 10 and len(set(lines)) == 10
