"""The documented sbatch script, on a private single-node Slurm that lives for one test."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from series import contents, left_to_do, make_series, rows, times, wait_until

PATH = os.environ["PATH"] + ":/usr/sbin"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=32 RealMemory=65536
PartitionName=test Nodes=ALL Default=YES
"""


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture
def slurm():
    """Runs one of Slurm's commands, and returns what it printed."""
    missing = [name for name in ("munged", "slurmctld", "slurmd", "sbatch") if not shutil.which(name, path=PATH)]
    if missing:
        pytest.skip(f"Slurm is not installed: {missing} are missing")
    # The daemons listen on the address of the machine's name.
    host = socket.gethostname().split(".")[0]
    address = "none"
    with contextlib.suppress(OSError):
        address = socket.gethostbyname(socket.gethostname())
    if not address.startswith("127."):
        pytest.skip(f"Slurm cannot be kept to loopback: the address of {host} is {address}")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))  # short enough for a socket
        folder.chmod(0o755)
        text = CONFIGURATION.format(
            host=host, address=address, ports=free_ports(2), user=getpass.getuser(), folder=folder
        )
        (folder / "slurm.conf").write_text(text)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        environment |= {"PATH": PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        log = stack.enter_context((folder / "log").open("w"))
        daemons = []

        def call(*words, **options):
            command = list(map(str, words))
            done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout.strip()

        def start(words, is_ready):
            daemons.append(stack.enter_context(subprocess.Popen(words, env=environment, stdout=log, stderr=log)))
            stack.callback(daemons[-1].terminate)
            try:
                wait_until(lambda: any(one.poll() is not None for one in daemons) or is_ready(), 30, 0.1)
                assert all(one.poll() is None for one in daemons)
            except AssertionError:
                pytest.skip(f"{words[0]} cannot be started here: {(folder / 'log').read_text()[-500:]}")

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={folder}/munge.{ending}" for option, ending in files.items()]
        start(["munged", "--foreground", *options], (folder / "munge.socket").exists)
        start(["slurmctld", "-D"], lambda: "Running as primary" in (folder / "log").read_text())
        start(["slurmd", "-D"], lambda: call("sinfo", "--noheader", "--format=%t") == "idle")
        try:
            yield call
        finally:
            call("scancel", "--partition=test")
            wait_until(lambda: not call("squeue", "--noheader"), interval=0.2)


@pytest.mark.heavy
def test_an_array_is_cancelled_and_submitted_again(maxent, slurm, repository):
    def submit(array):
        options = ["--parsable", "--gres=none", f"--array={array}", f"--export=ALL,MAXENT={maxent.program}"]
        return slurm("sbatch", *options, repository / "configs/batch.sbatch", job, cwd=maxent.folder)

    def logs_at_end(number):
        wait_until(lambda: not slurm("squeue", "--noheader"), interval=0.2)
        return [path.read_text() for path in maxent.folder.glob(f"maxent-{number}_*.log")]

    make_series(maxent, 60, device="cpu")
    job, done = maxent.folder / "job.yaml", maxent.folder / "done"
    count = 3000
    for number in range(60, count):
        os.link(maxent.folder / f"raw/f{number % 60}.npy", maxent.folder / f"raw/f{number}.npy")
    first = submit("0-1")
    wait_until(lambda: {int(name[1:]) % 2 for name in times(done)} == {0, 1}, interval=0.02)
    slurm("scancel", first)
    assert ["Stopped" in log for log in logs_at_end(first)] == [True, True]
    before = times(done)
    assert sum(row["status"] == "done" for row in rows(done)) == len(before) < count

    logs = logs_at_end(submit("1-3"))
    assert len(logs) == 3
    assert sum(map(left_to_do, logs)) == count - len(before)
    assert before.items() <= times(done).items()
    assert [row["status"] for row in rows(done)] == ["done"] * count
    maxent("batch", job, "--set", "input=raw/f?.npy", "--set", "output=calm/{stem}.npy")
    assert contents(maxent.folder / "calm").items() <= contents(done).items()
