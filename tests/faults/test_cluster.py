"""A real two-node cluster, inside a network namespace that has only loopback.

Each node has a private, empty folder in place of the one with the task's files, as another machine would.
"""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

import hpobench
from tests import toy
from tests.conftest import HPOBENCH
from tests.faults.processes import rows_in, wait_for

pytestmark = pytest.mark.slow

ADDRESS = "127.0.0.1:6379"
# At 0, Ray takes the loopback address but refuses to be a second node. That one is given its address.
LOOPBACK_UNLESS_SET = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
RAY = str(Path(sys.executable).with_name("ray"))


class Cluster:
    def __init__(self, root):
        self.root, self.drivers_own, self.storage = root, root / "drivers-own", root / "storage"
        self.drivers_own.mkdir(), self.storage.mkdir()
        (root / "ray_bootstrap_config.yaml").write_text("{}")
        self.environment = os.environ | {
            "HOME": str(root),
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            LOOPBACK_UNLESS_SET: "0",
        }
        self.network = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self.network.stdout.readline() == b"up\n"
        self.inside = ["nsenter", f"--net=/proc/{self.network.pid}/ns/net"]
        self.nodes = {}

    def add_node(self, name, *options):
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', self.drivers_own]
        log = self.root / f"{name}.log"
        with log.open("w") as output:
            self.nodes[name] = subprocess.Popen(
                [
                    *self.inside,
                    *hide,
                    RAY,
                    "start",
                    "--block",
                    "--num-cpus=3",
                    '--resources={"TPU": 0}',
                    *options,
                ],
                env=self.environment
                | {"TOY_NODE": name, "PYTHONUNBUFFERED": "1", LOOPBACK_UNLESS_SET: str(int(name != "head"))},
                cwd=self.root,
                stdout=output,
                stderr=output,
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or self.nodes[name].poll() is not None)
        assert self.nodes[name].poll() is None, log.read_text()

    def lose_node(self, name):
        node = self.nodes.pop(name)
        if node.poll() is not None:
            return
        for process in [*psutil.Process(node.pid).children(recursive=True), node]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        node.wait()

    def start(self, *words):
        return subprocess.Popen(
            [*self.inside, HPOBENCH, *map(str, words)],
            env=self.environment,
            cwd=self.drivers_own,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *words):
        process = self.start(*words)
        _, stderr = process.communicate(timeout=600)
        return process.returncode, stderr


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        pytest.skip("namespaces, which keep `ray start` off the network, need root and iproute2")
    # Short, for Ray's sockets.
    with tempfile.TemporaryDirectory(prefix="hpc", dir="/tmp") as root:
        cluster = Cluster(Path(root))
        try:
            cluster.add_node("head", "--head", "--include-dashboard=false", f"--temp-dir={root}/r")
            cluster.add_node(
                "second",
                f"--address={ADDRESS}",
                "--node-ip-address=127.0.0.2",
                "--min-worker-port=20000",
                "--max-worker-port=20999",
            )
            for name in ("toy.py", "toy_space.yaml"):
                shutil.copy(Path(toy.__file__).with_name(name), cluster.drivers_own)
            (cluster.drivers_own / "book.txt").write_text("It was a dark and stormy night. " * 200)
            yield cluster
        finally:
            for name in list(cluster.nodes):
                cluster.lose_node(name)
            cluster.network.communicate()


JOIN = f"backend.address={ADDRESS}"
NODES_TASK = ["task=custom", "task.target=toy.py:NotesNode", "task.space=toy_space.yaml"]
BOOK = ["task=text", "task.path=book.txt", "budget=smoke"]


def test_pbt_clones_across_nodes_on_six_workers(cluster):
    budget = ["budget.workers=6", "budget.max_trials=8", "budget.max_steps=30"]
    outcome = cluster.run(
        "run", "method=pbt", *NODES_TASK, *budget, JOIN, f"backend.storage={cluster.storage}", "out=pbt"
    )
    assert outcome == (0, "")
    [run] = hpobench.load_runs(cluster.drivers_own / "pbt")
    assert run.trace["worker"].nunique() == 6 and run.record["actions"]["exploits"] > 0
    assert run.best["val_loss"] < -5, "no state went from one node to the other"
    assert run.record["failures"] == [] and list(cluster.storage.iterdir()) == []


def test_checkpoints_need_shared_storage_and_workers_need_cpus(cluster):
    code, stderr = cluster.run("run", "method=pbt", *NODES_TASK, JOIN)
    assert code == 2 and "Set backend.storage" in stderr
    code, stderr = cluster.run("run", *NODES_TASK, JOIN, "budget.workers=7")
    assert code == 2 and "hold only 6" in stderr


def test_workers_need_no_copy_of_the_text(cluster):
    assert cluster.run("run", *BOOK, JOIN, "budget.workers=2", "budget.max_trials=4", "out=book") == (0, "")
    assert hpobench.load_runs(cluster.drivers_own / "book")[0].best["val_loss"] < 3.2


def test_studies_and_recordings_fan_out_with_the_same_results(cluster):
    own = cluster.drivers_own
    (own / "s.yaml").write_text(
        "set: {task: text, task.path: book.txt, budget: smoke, backend: sim, budget.max_trials: 8}\n"
        "vary: {method: [asha, pbt]}\nseeds: 2"
    )
    for where, words in {"here": ["jobs=1"], "there": [f"cluster={ADDRESS}", "jobs=2"]}.items():
        assert cluster.run("study", "s.yaml", f"out=study-{where}", *words) == (0, "")
        assert cluster.run("table", "record", *BOOK, "rows=6", f"out=table-{where}", *words) == (0, "")
    assert hpobench.load_traces(own / "study-there").equals(hpobench.load_traces(own / "study-here"))
    here, there = (
        [path.read_bytes() for path in sorted((own / f"table-{w}").rglob("*.parquet"))]
        for w in ("here", "there")
    )
    assert here and here == there


def test_a_lost_node_costs_only_the_trials_that_it_was_running(cluster):
    out = cluster.drivers_own / "lost"
    budget = ["budget.workers=4", "budget.max_trials=60", "budget.max_steps=20", "budget.time_s=null"]
    process = cluster.start("run", "method=random", *NODES_TASK, *budget, JOIN, "out=lost")
    wait_for(lambda: rows_in(out) > 100)
    cluster.lose_node("second")
    _, stderr = process.communicate(timeout=300)
    assert process.returncode == 0, stderr
    [run] = hpobench.load_runs(out)
    assert 1 <= run.record["trials"]["failed"] <= 3
    assert run.record["trials"]["finished"] == 60 - run.record["trials"]["failed"]
    assert cluster.nodes["head"].poll() is None
