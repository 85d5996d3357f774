"""Finds out which algorithms a job uses."""

import re

from harness import build_program, mpiexec

LINE = re.compile(r"coll: (\w+) on (\d+) ranks, (\d+) bytes: component (\w+), algorithm (\S+) \((.*)\)")


def probe(ranks, calls, *options, **keywords):
    return mpiexec("-n", ranks, *options, build_program("coll/probe.c"), *calls.split(), **keywords)


def choices(ranks, calls, *options, **keywords):
    """Returns "component/algorithm" and the cause, for each line that coll_base_verbose prints."""
    job = probe(ranks, calls, "--mca", "coll_base_verbose", 1, *options, **keywords)
    lines = LINE.findall(job.stderr)
    assert len(lines) == job.stderr.count(" coll: "), job.stderr
    return [(f"{line[3]}/{line[4]}", line[5]) for line in lines]
