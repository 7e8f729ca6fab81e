"""A real scheduler and its workers, each a process of its own on loopback."""

import json
import socket
import subprocess
import sys
import time
from unittest import mock

import pytest

import sim
from sim.errors import InputError
from sim.runner import workers
from sim.runner.tasks import Compute
from sim.runner.teams import play_teams, team_cells
from tests.commands import cli
from tests.experiments.cases import RANDOM
from tests.support import REPLY, SMALL, rounds, write_trace

distributed = pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
PATIENCE = 120  # seconds; it only keeps a broken cluster from hanging the suite
VARY = ["window=150K,200K,300K", "turns=10:17:8"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
        with (self.folder / f"{role}.log").open("a") as log:
            self.processes.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        return self.processes[-1]

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        deadline = time.monotonic() + PATIENCE
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def ensure_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < count:
            flags = ("--no-nanny", "--nthreads", "2", "--local-directory", self.folder)
            self.workers.append(self._start("worker", self.address, *flags))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=PATIENCE)


def kill(*processes):
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    try:
        cluster.start()
        yield cluster
    finally:
        kill(*cluster.processes)


@pytest.fixture
def cluster(shared_cluster, small_tasks):
    if shared_cluster.scheduler.poll() is not None:
        kill(*shared_cluster.workers)
        (shared_cluster.folder / "scheduler.json").unlink()
        shared_cluster.start()
    return shared_cluster


def test_a_cluster_gives_the_local_result(cluster, engine):
    cluster.ensure_workers(2)
    scenario = sim.load(RANDOM, runs=70)
    remote = sim.run(scenario, engine=engine, scheduler=cluster.address)
    assert remote.to_frame().equals(sim.run(scenario, engine=engine, jobs=1).to_frame())


def test_a_cluster_gives_a_team_s_local_result(cluster):
    cluster.ensure_workers(2)
    team = sim.load(RANDOM, {"turns": 2, "runs": 3, "team": {"people": 3, "days": 2}, "limits.requests": 1})
    remote = sim.sweep(team, "team.people=2,3", engine="simpy", scheduler=cluster.address)
    assert remote.to_frame()["throttled_share"].all()
    assert remote.to_dict() == sim.sweep(team, "team.people=2,3", engine="simpy", jobs=1).to_dict()


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    cluster.ensure_workers(2)
    monkeypatch.setattr(workers, "this_build", lambda: "0.0.0+0")
    with pytest.raises(InputError, match=r"a worker has .*, not 0\.0\.0\+0"):
        sim.run(RANDOM, scheduler=cluster.address)


def test_a_team_s_trace_goes_with_its_work(cluster, tmp_path):
    cluster.ensure_workers(2)
    trace = write_trace(tmp_path / "trace.csv", [*rounds(300), REPLY])
    team = {"people": 3, "days": 1, "sessions_per_day": 1, "start": 0}
    cells = team_cells([sim.load(SMALL, {"workload.trace": trace, "team": team, "runs": 1})])
    write_trace(tmp_path / "trace.csv", [REPLY])  # as a worker's own file might be
    ((period,),) = play_teams(cells, Compute("simpy", scheduler=cluster.address))
    assert period.totals["requests"] == 3 * 2


def test_a_sweep_survives_the_death_of_a_worker(cluster):
    cluster.ensure_workers(2)
    scenario, victim, left = sim.load(RANDOM, runs=256), cluster.workers[0], []

    def kill_once(done, total):
        if not left:
            kill(victim)
            left.append(total - done)

    remote = sim.sweep(scenario, VARY, engine="fast", scheduler=cluster.address, progress=kill_once)
    # Of 8 workloads × 4 blocks, one task had come back, with 64 runs of 3 cells.
    assert left == [24 * 256 - 3 * 64]
    assert remote.to_dict() == sim.sweep(scenario, VARY, engine="fast", jobs=1).to_dict()


def test_losing_every_worker_is_an_error_and_not_a_hang(cluster, monkeypatch):
    cluster.ensure_workers(1)
    monkeypatch.setattr(workers, "SECONDS_BETWEEN_CHECKS", 0.1)
    monkeypatch.setattr(workers, "SECONDS_FOR_A_WORKER", 0.5)
    with pytest.raises(InputError, match="it has no workers"):
        sim.sweep(
            RANDOM,
            VARY,
            engine="simpy",
            scheduler=cluster.address,
            progress=lambda *_: kill(*cluster.workers),
        )


def test_losing_the_scheduler_is_an_error(cluster, monkeypatch):
    cluster.ensure_workers(1)
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 1)
    with pytest.raises(InputError, match="could not do the work"):
        sim.sweep(
            RANDOM,
            VARY,
            engine="simpy",
            scheduler=cluster.address,
            progress=lambda *_: kill(cluster.scheduler),
        )


def test_an_unreachable_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr(workers, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    status, out, err = cli("sweep", "light_chat", "--vary", "window=100K,200K", "--scheduler", address)
    assert (status, out) == (2, "")
    assert err.startswith(f"error: --scheduler {address}")
    assert len(err.splitlines()) == 1


@pytest.mark.parametrize(
    "address", ["", "tcp://", "tcp://:8786", "8786", "127.0.0.1", "127.0.0.1:0", "127.0.0.1:99999"]
)
def test_an_incomplete_address_is_never_dialled(address):
    with mock.patch.object(distributed, "Client", side_effect=AssertionError("dialled")):
        status, _, err = cli("sweep", "light_chat", "--vary", "window=100K,200K", "--scheduler", address)
    assert status == 2
    assert "HOST:PORT" in err
