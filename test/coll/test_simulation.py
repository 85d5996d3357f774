"""Every algorithm of coll/tuned, on ranks simulated in one process.

The algorithms that take P^2 steps or data need minutes and 8 GB on 4,096 ranks. They run on fewer ranks
unless TENON_TEST_LONG is set.
"""

import os

import pytest

from harness import ROOT, build_program, run

LONG = bool(os.environ.get("TENON_TEST_LONG"))
pytestmark = pytest.mark.timeout(2000 if LONG else 300)


def simulate(*arguments):
    program = build_program("coll/simulation.c", "-O2", f"-I{ROOT}", "-ltenon")
    return run(program, *arguments, timeout=1800 if LONG else 120)


def test_every_algorithm_is_right_on_1_to_33_ranks():
    simulate("small")


@pytest.mark.uninstrumented
@pytest.mark.parametrize("arguments", [(1000, "all"), (4096, "all")] if LONG else
                         [(150, "all"), (1000, "most"), (4096, "light")], ids=str)
def test_rounds_and_bytes_stay_within_textbook_bounds(arguments):
    simulate("bounds", *arguments)


def test_scratch_of_a_large_reduction_is_bounded_by_the_segment():
    simulate("memory")


@pytest.mark.uninstrumented
@pytest.mark.parametrize("ranks", [6, 16, 64] + LONG * [200, 1000])
def test_the_built_in_choice_is_near_the_cheapest(ranks):
    assert "cheapest" in simulate("defaults", ranks).stdout
