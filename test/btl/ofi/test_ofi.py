"""The network transport on one host, over loopback."""

import concurrent.futures
import random
import re
import socket
import struct
import time

import pytest

from harness import TEST, build_program, directives, mpiexec, run

OVER_OFI = ["--mca", "btl", "self,ofi", "--mca", "btl_ofi_if_include", "lo"]


def network(*arguments, options=OVER_OFI, ranks=2, **keywords):
    return mpiexec("-n", ranks, *options, build_program("btl/ofi/network.c"), *arguments, **keywords)


def provider_of(*options, **keywords):
    job = network(options=["--mca", "btl_ofi_if_include", "lo", "--mca", "btl_base_verbose", 1, *options],
                  **keywords)
    return re.search(r"provider (\S+)", job.stderr)[1]


def programs(*folders):
    """Each program of these folders, on the most ranks that it asks for."""
    for folder in folders:
        for source in sorted((TEST / folder).glob("*.c")):
            counts = [int(words[1]) for words in directives(source, "run") if len(words) == 2]
            if max(counts, default=1) > 1 and source.name not in ("flood.c", "huge.c"):
                yield pytest.param(source, max(counts), id=f"{folder}/{source.name}")


@pytest.mark.parametrize("source, ranks", programs("p2p", "bsend", "partitioned", "coll"))
def test_programs_pass_over_the_network(source, ranks):
    mpiexec("-n", ranks, *OVER_OFI, build_program(source))


def test_a_provider_that_completes_out_of_order_works():
    job = mpiexec("-n", 2, *OVER_OFI, "--mca", "btl_ofi_provider_include", "tcp;ofi_rxm", "--mca",
                  "btl_base_verbose", 1, build_program("p2p/calls.c"))
    assert "provider tcp;ofi_rxm" in job.stderr


def test_the_registration_rules_of_hardware_providers_are_kept(tmp_path):
    real = run("cc", "-print-file-name=libfabric.so.1").stdout.strip()
    run("cc", "-shared", "-fPIC", f'-DREAL_LIBRARY="{real}"', TEST / "btl/ofi/strict_fabric.c", "-o",
        tmp_path / "libfabric.so.1")
    job = mpiexec("-n", 2, *OVER_OFI, "-x", f"LD_LIBRARY_PATH={tmp_path}", build_program("p2p/calls.c"))
    assert all(f"checked a {kind}" in job.stdout for kind in ("send", "receive", "read"))


def test_a_process_reaches_itself():
    network(options=["--mca", "btl", "ofi", "--mca", "btl_ofi_if_include", "lo"])


def test_a_job_on_one_host_leaves_the_network_alone():
    shown = network("resources", options=[]).stdout
    assert "libfabric" not in shown and "network socket" not in shown
    shown = network("resources", options=["--mca", "btl", "^sm", "--mca", "btl_ofi_if_include", "lo"]).stdout
    assert "libfabric" in shown and "network socket" in shown


def test_providers_are_chosen_by_each_means():
    assert provider_of("--mca", "btl", "self,tcp") in ("tcp", "net")
    assert provider_of(*OVER_OFI, "--mca", "btl_ofi_provider_exclude", "net").startswith("tcp")
    assert provider_of(*OVER_OFI, env={"FI_PROVIDER": "tcp"}).startswith("tcp")


@pytest.mark.parametrize("name, value, explanation", [
    ("btl_ofi_provider", "nosuch", "leaves none of libfabric's providers here: "),
    ("btl_tcp_if_include", "nosuch0", "leaves none of this host's interfaces: "),
    ("btl_tcp_if_include", "127.0.0.0/33", "is not a network"),
])
def test_a_bad_choice_is_explained(name, value, explanation):
    job = network(options=["--mca", "btl", "self,ofi", "--mca", name, value], status=1)
    assert explanation in job.stderr and value in job.stderr


def test_a_burst_leaves_while_its_sender_computes(tmp_path):
    network("compute", cwd=tmp_path)


def test_a_busy_peer_is_not_taken_for_dead():
    network("busy", options=[*OVER_OFI, "--mca", "btl_ofi_timeout", 2])


def test_a_waiting_rank_sleeps():
    assert float(network("sleep").stdout) < 0.25


def test_messages_outlive_a_sender_that_exits():
    network("exit")


def test_jobs_connect_again_and_notice_a_death(tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        client = pool.submit(network, "client", ranks=1, cwd=tmp_path, status=None)
        network("server", ranks=1, cwd=tmp_path)
        assert client.result().returncode == 7


def hello_with_the_wrong_key():
    return struct.pack("=QII16s", 0x54656E6F6E4F6601, 0, 0, b"x" * 16).ljust(248, b"\0")


def test_strangers_are_turned_away(tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        job = pool.submit(network, "visitors", cwd=tmp_path)
        try:
            while not (tmp_path / "pid").exists() and not job.done():
                time.sleep(0.01)
            owner = f"pid={(tmp_path / 'pid').read_text()},"
            listeners = [line for line in run("ss", "-Hltnp").stdout.splitlines() if owner in line]
            # The transport's own listener is opened before libfabric's.
            first = min(listeners, key=lambda line: int(re.search(r"fd=(\d+)", line)[1]))
            port = int(re.search(r"127\.0\.0\.1:(\d+)", first)[1])
            for greeting in (b"GET / HTTP/1.0\r\n\r\n", random.Random(1).randbytes(200), hello_with_the_wrong_key()):
                with socket.create_connection(("127.0.0.1", port), timeout=20) as visitor:
                    visitor.sendall(greeting)
                    assert visitor.recv(100) == b""
        finally:
            (tmp_path / "done").touch()
        job.result()
