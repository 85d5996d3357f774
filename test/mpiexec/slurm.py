"""A private Slurm cluster of one node, in a network namespace that has only loopback."""

import contextlib
import os
import shutil

import pytest

import harness
from launch_tools import background, wait_until

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
TmpFS={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
"""

DAEMONS = """
ip link set lo up
ip link add spare up type veth peer name spare-end
ip address add 10.77.1.1/32 dev spare
mungekey --create --keyfile "$0/munge.key"
munged --foreground --force --key-file "$0/munge.key" --socket "$0/munge.socket" --pid-file "$0/munge.pid" \\
    --seed-file "$0/munge.seed" &
until [ -S "$0/munge.socket" ]; do sleep 0.05; done
slurmctld -D &
slurmd -D &
echo started
wait
"""


@contextlib.contextmanager
def one_node_cluster(folder):
    """Yields a function that runs a command in the cluster, as harness.run does."""
    if not all(shutil.which(name) for name in ("slurmctld", "slurmd", "munged", "srun")):
        pytest.skip("Slurm is not installed")
    if harness.run("unshare", "--net", "true", status=None).returncode != 0:
        pytest.skip("network namespaces are not allowed here")
    host = os.uname().nodename.split(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder))
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}

    with open(folder / "daemons.log", "w") as log, \
            background("unshare", "--net", "sh", "-ec", DAEMONS, folder, env=variables, stderr=log) as daemons:
        assert daemons.stdout.readline() == "started\n", (folder / "daemons.log").read_text()

        def run(*command, **keywords):
            return harness.run("nsenter", f"--net=/proc/{daemons.pid}/ns/net", *command, env=variables, **keywords)

        wait_until(lambda: run("sinfo", "-h", "-o", "%t", status=None).stdout == "idle\n", "the node")
        yield run
