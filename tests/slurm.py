"""A study on a real one-node Slurm, beside the same study run locally: make slurm

It needs Debian's slurmctld, slurmd, slurm-client and munge. The cluster lives in a temporary folder,
listens on loopback, and neither reads nor writes the machine's own Slurm or MUNGE configuration.
"""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from helpers import claims_table

from treetrial.pipeline.reproduce import fingerprints

CLIENTS = "sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo", "sacct", "sacctmgr", "sshare"
STUDY = """
task: classification
data: ../claims.csv
target: outcome
id: claim
ignore: [opened]
capacity: 0.1
models: [hist_gbdt]
tuning: {trials: 2}
folds: 2
explain: false
"""
CONFIGURATION = """
ClusterName=treetrial
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
PlugStackConfig={home}/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs={cores} RealMemory={memory}
PartitionName=main Nodes={host} Default=YES State=UP
"""


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return found or sys.exit(
        f"{name} is missing: apt-get install slurmctld slurmd slurm-client munge"
    )


def free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as first,
        socket.create_server(("127.0.0.1", 0)) as second,
    ):
        return [each.getsockname()[1] for each in (first, second)]


def wait_for(ready, home):
    for _ in range(100):
        if ready():
            return
        time.sleep(0.2)
    sys.exit("Slurm did not start:\n" + "".join(log.read_text() for log in home.glob("*.log")))


@contextmanager
def daemon(home, name, *arguments):
    with (home / f"{name}.log").open("w") as log:
        process = subprocess.Popen([program(name), *map(str, arguments)], stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def configure(home):
    fit_info = {
        "host": socket.gethostname().partition(".")[0],
        "user": getpass.getuser(),
        "cores": os.cpu_count(),
    }
    memory = psutil.virtual_memory().total >> 20
    (conf := home / "slurm.conf").write_text(
        CONFIGURATION.format(home=home, ports=free_ports(), memory=memory, **fit_info)
    )
    for name in "state", "spool", "bin":
        (home / name).mkdir()
    # The plugin clears SLURM_* variables inside a job, so each client is told again where to look.
    for name in filter(shutil.which, CLIENTS):
        (wrapper := home / "bin" / name).write_text(
            f'#!/bin/sh\nSLURM_CONF={conf} exec {program(name)} "$@"\n'
        )
        wrapper.chmod(0o755)
    os.environ |= {"SLURM_CONF": str(conf), "PATH": f"{home}/bin:{os.environ['PATH']}"}
    (home / "munge.key").touch(0o600)
    (home / "munge.key").write_bytes(os.urandom(128))


@contextmanager
def cluster(home):
    configure(home)
    files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
    with ExitStack() as running:
        running.enter_context(
            daemon(
                home, "munged", "--foreground", "--force", f"--socket={home}/munge.socket", *files
            )
        )
        wait_for((home / "munge.socket").exists, home)
        daemons = [
            running.enter_context(daemon(home, name, "-D")) for name in ("slurmctld", "slurmd")
        ]
        running.callback(subprocess.run, ["scancel", "--partition=main"])
        wait_for(lambda: "idle" in subprocess.getoutput("sinfo"), home)
        listening = {
            each.laddr.ip
            for own in daemons
            for each in psutil.Process(own.pid).net_connections()
            if each.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}, listening
        yield


def build(folder, *options):
    folder.mkdir()
    (folder / "s.yaml").write_text(STUDY)
    command = [
        Path(sys.executable).with_name("treetrial"),
        "run",
        "s.yaml",
        "--cores",
        "2",
        *options,
    ]
    subprocess.run(command, cwd=folder, check=True, timeout=900)
    return fingerprints(folder)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="treetrial-slurm-") as name:
        claims_table().to_csv((home := Path(name)) / "claims.csv", index=False)
        local = build(home / "local")
        with cluster(home):
            spread = build(home / "spread", "--profile", "slurm")
            states = subprocess.getoutput("squeue --noheader --states=all --format=%T").split()
    assert set(states) == {"COMPLETED"}, states
    assert spread == local, sorted(
        name for name in local | spread if local.get(name) != spread.get(name)
    )
    print(
        f"{len(states)} Slurm jobs gave the same bytes as a local run, in all {len(local)} tables."
    )
