"""No wait for a Dask cluster is endless. Each test starts its own cluster on the loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import compare
from compare.harness import cluster_client
from compare.harness.cluster_client import ClusterClient
from tests.commands import UNRULY, cli, wait_until

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, processes = f"tcp://127.0.0.1:{port}", []
    environment = dict(os.environ)  # imports change it, and a run is reused only in the same one

    def start_dask(*words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        processes.append(subprocess.Popen(command, env=environment))
        return processes[-1]

    def start_worker():
        worker = start_dask("worker", address, "--no-nanny", "--nthreads", "1")
        with closing(ClusterClient(address, timeout=1)) as client:
            wait_until(client.list_workers)
        return worker

    scheduler = start_dask("scheduler", "--port", str(port), "--scheduler-file", "scheduler.json")
    try:
        wait_until(Path("scheduler.json").exists)
        yield SimpleNamespace(address=address, scheduler=scheduler, start_worker=start_worker)
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def plan():
    Path("plan.toml").write_text(
        f"backends = [{UNRULY!r}]\nseeds = 2\n[[data]]\ncounts = '70/100'\nprior = 'beta:4,4'\n"
    )
    return "plan.toml"


def test_sweep_without_workers_times_out(cluster, plan):
    process = cli("sweep", plan, "--scheduler", cluster.address, "--timeout", 1, timeout=120)
    assert process.returncode == 2
    assert "no workers for 1 s (--timeout)" in process.stderr.splitlines()[-1]


def test_wait_times_out_when_the_last_worker_dies_during_a_task(cluster):
    worker = cluster.start_worker()
    with closing(ClusterClient(cluster.address, timeout=0.5)) as client:
        future = client.submit_task(lambda: (Path("started").touch(), time.sleep(600)))
        wait_until(Path("started").exists)
        worker.kill()
        with pytest.raises(TimeoutError, match="no workers"):
            client.wait_for_any([future])


def test_resumed_sweep_without_workers_times_out_and_keeps_its_runs(cluster, plan):
    """A resumed sweep first asks a worker whether its runs can be reused."""
    worker = cluster.start_worker()
    options = {"backends": "mh", "scheduler": cluster.address, "out": "o"}
    compare.sweep(plan, **options)
    worker.kill()
    with pytest.raises(compare.InputError, match=r"no workers.*resume with --out o"):
        compare.sweep(plan, timeout=0.5, **options)
    cluster.start_worker()
    assert compare.sweep(plan, **options).reused == 2


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP])
def test_sweep_stops_when_its_scheduler_does(cluster, plan, monkeypatch, signal_number):
    def stop_scheduler(step):
        monkeypatch.setattr(cluster_client, "_REPLY_SECONDS", 1)
        cluster.scheduler.send_signal(signal_number)

    with pytest.raises(compare.InputError, match=r"scheduler.*no longer answers.*resume"):
        compare.sweep(plan, scheduler=cluster.address, progress=stop_scheduler)


def test_unresponsive_worker_times_out(cluster, plan, monkeypatch):
    cluster.start_worker().send_signal(signal.SIGSTOP)

    def shorten_waits(step):
        monkeypatch.setattr(cluster_client, "_REPLY_SECONDS", 5)
        monkeypatch.setattr(cluster_client, "_STARTUP_SECONDS", 0)

    with pytest.raises(compare.InputError, match="finished no job"):
        compare.sweep(plan, scheduler=cluster.address, timeout=0.2, progress=shorten_waits)


@pytest.mark.parametrize("is_listening", [False, True])
def test_unreachable_scheduler_is_refused(plan, monkeypatch, is_listening):
    monkeypatch.setattr(cluster_client, "_REPLY_SECONDS", 1)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen()
        with pytest.raises(compare.InputError, match="no Dask scheduler answers"):
            compare.sweep(plan, scheduler=f"tcp://127.0.0.1:{server.getsockname()[1]}")
