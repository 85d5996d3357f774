"""The command line of bench/run."""
import argparse
import dataclasses
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import libraries
import report
from groups import Group, find_groups
from measure import TENON, Result, Settings, build_programs, measure


def parse_arguments(groups: dict[str, Group]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Times Tenon against other MPI libraries.")
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)} (default: all)")
    add("-c", "--cases", default="", metavar="REGEX", help="only the cases whose names match")
    add(
        "-p", "--peers", default=",".join(libraries.PEER_NAMES), help="a list, or none (default: %(default)s)"
    )
    add("-s", "--samples", type=int, default=3, help="samples per case and library (default: 3)")
    add("-m", "--milliseconds", type=float, default=4, help="length of a sample (default: 4)")
    add("-x", "--mpiexec-options", default="", help="for Tenon, as in -x='--mca coll ^sm'")
    add("--rival", action="append", default=[], metavar="OPTIONS", help="adds Tenon with these as a peer")
    add("--no-floor", action="store_true", help="do not time the floors")
    add("--build-only", action="store_true", help="install and compile, but time nothing")
    add("--json", type=Path, metavar="FILE", help="also write every library's values here")
    build = libraries.BENCH.parent / "build"
    add(
        "--prefix", type=Path, default=os.environ.get("TENON_PREFIX", build / "prefix"), help="where Tenon is"
    )
    add(
        "--peer-folder",
        type=Path,
        default=os.environ.get("TENON_PEERS", "/opt/peers"),
        help="for conda packages",
    )
    add("--build-folder", type=Path, default=build / "bench", help="for the compiled programs")
    arguments = parser.parse_args()
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    for given, known in ((arguments.groups, list(groups)), (arguments.peers, libraries.PEER_NAMES)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"{unknown[0]} is not one of {', '.join(known)}")
    if arguments.samples < 1 or arguments.milliseconds <= 0:
        parser.error("--samples and --milliseconds must be positive")
    return arguments


def take_two_cores() -> list[int]:
    """Confines this process and its jobs to one CPU of each of two cores."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(
            Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text(), cpu
        )
    cpus = list(cores.values())[:2]
    if len(cpus) < 2:
        sys.exit("the benchmarks need two cores")
    os.sched_setaffinity(0, cpus)
    return cpus


def leave_the_network() -> None:
    """Starts again where only loopback exists, since some launchers listen on every other interface."""
    if os.environ.get("BENCH_ISOLATED"):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    os.environ["BENCH_ISOLATED"] = "1"
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    os.execvp("unshare", ["unshare", "--net", *as_root, sys.executable, *sys.argv])


def make_settings(arguments: argparse.Namespace) -> Settings:
    tenon = libraries.tenon(arguments.prefix.resolve(), shlex.split(arguments.mpiexec_options))
    peers = [libraries.peer(name, arguments.peer_folder.resolve()) for name in arguments.peers]
    if peers:
        leave_the_network()
    for number, options in enumerate(arguments.rival, 1):
        launcher = [tenon.launcher[0], *shlex.split(options)]
        peers.append(dataclasses.replace(tenon, name=f"rival{number}", launcher=launcher))
    environment = {
        "BENCH_CPUS": ",".join(map(str, take_two_cores())),
        "BENCH_MILLISECONDS": str(arguments.milliseconds),
    }
    folder = arguments.build_folder.resolve()
    return Settings(
        [tenon, *peers],
        re.compile(arguments.cases),
        arguments.samples,
        not arguments.no_floor,
        environment,
        folder,
    )


def run_group(group: Group, settings: Settings) -> list[Result]:
    print(f"### {group.name}\n\n{report.heading(report.CASE_COLUMNS, report.CASE_WIDTHS)}", flush=True)
    results = []
    for result in measure(group, settings):
        results.append(result)
        print(report.case_row(result), flush=True)
    print()
    return results


def main() -> int:
    # Leaving by an exception stops the jobs.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    known = find_groups()
    arguments = parse_arguments(known)
    settings = make_settings(arguments)
    groups = [known[name] for name in arguments.groups or known]
    if arguments.build_only:
        return 0 if all([TENON in build_programs(group, settings) for group in groups]) else 1

    results = {group.name: run_group(group, settings) for group in groups}
    print(f"### Summary\n\n{report.heading(report.GROUP_COLUMNS, report.GROUP_WIDTHS)}")
    for name, cases in results.items():
        print(report.group_row(name, cases))
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=dataclasses.asdict, indent=1))
    measured = [result for cases in results.values() for result in cases]
    return 0 if measured and all(TENON in result.values for result in measured) else 1
