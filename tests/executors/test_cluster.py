"""A real cluster of two nodes, neither of which can read regsweep's source or the user's folder."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path

import psutil
import pytest

from ray_support import IS_ROOT, isolated, kill_family, require_ray, wait_until
from regsweep.core.package import PACKAGE
from support import REGSWEEP, ROOT, UNTRACKED, regsweep, result_bytes

pytestmark = pytest.mark.system

HEAD = "127.0.0.2:6379"
SWEEP = [
    "sweep",
    "model=net.py:Net",
    "search.trials=6",
    "train.epochs=8",
    "confirm.seeds=2",
    "confirm.finalists=1",
]
ON_RAY = [*REGSWEEP, *SWEEP, UNTRACKED, "executor=ray"]
# A node has processes of its own, which all end with it, and an empty folder in place of each
# of the first two arguments.
NODE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c"]
NODE += ['mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"', "sh"]


class Cluster:
    def __init__(self, project, cleanup):
        self.project = project
        self._cleanup = cleanup
        self.environment = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
        network = self.start(
            isolated("sh", "-c", "echo ready && exec sleep 3600"), stdout=subprocess.PIPE
        )
        assert network.stdout.readline() == b"ready\n"
        self.enter = ["nsenter", f"--target={network.pid}", "--net"]
        if not IS_ROOT:
            self.enter += ["--user", "--preserve-credentials"]

    def start(self, command, **options):
        process = self._cleanup.enter_context(psutil.Popen(command, **options))
        self._cleanup.callback(kill_family, process)
        return process

    def add_node(self, *options):
        home = Path(tempfile.mkdtemp(prefix="ray-"))  # short, for its sockets
        self._cleanup.callback(shutil.rmtree, home, ignore_errors=True)
        # This keeps Ray from asking which cloud it is in.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        ray = [
            sys.executable,
            "-m",
            "ray.scripts.scripts",
            "start",
            "--block",
            "--num-cpus=1",
            "--num-gpus=0",
        ]
        ray += [
            f"--temp-dir={home}",
            "--object-store-memory=100000000",
            "--disable-usage-stats",
            *options,
        ]
        environment = self.environment | {"HOME": str(home), "PYTHONUNBUFFERED": "1"}
        with (home / "log").open("w") as log:
            command = [*self.enter, *NODE, PACKAGE, self.project, *ray]
            node = self.start(command, cwd=home, env=environment, stdout=log, stderr=log)
        wait_until(
            lambda: "Ray runtime started" in (home / "log").read_text() or node.poll() is not None
        )
        assert node.poll() is None, (home / "log").read_text()
        return node

    def start_sweep(self, *words, **environment):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return self.start(
            [*self.enter, *ON_RAY, *words],
            cwd=self.project,
            env=self.environment | environment,
            **pipes,
        )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_ray()
    project = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "examples/own_module/net.py", project)
    with ExitStack() as cleanup:
        cluster = Cluster(project, cleanup)
        quick_to_notice = json.dumps(
            {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
        )
        cluster.add_node(
            "--head",
            "--node-ip-address=127.0.0.2",
            "--include-dashboard=false",
            f"--system-config={quick_to_notice}",
        )
        yield cluster


def is_training(node):
    with suppress(psutil.NoSuchProcess):
        return any(
            " ".join(child.cmdline()).strip() == "ray::run"
            for child in node.children(recursive=True)
        )
    return False


def test_a_sweep_that_loses_a_node_gives_the_bytes_of_a_local_one(cluster):
    project = cluster.project
    ports = [
        "--min-worker-port=20000",
        "--max-worker-port=20999",
        "--dashboard-agent-listen-port=0",
    ]
    node = cluster.add_node(f"--address={HEAD}", "--node-ip-address=127.0.0.3", *ports)
    sweep = cluster.start_sweep("out=on_ray", RAY_ADDRESS=HEAD)
    wait_until(
        lambda: (
            sweep.poll() is not None
            or (any(project.glob(".regsweep/*/members/*")) and is_training(node))
        )
    )
    assert sweep.poll() is None, sweep.communicate()
    kill_family(node)
    said, errors = sweep.communicate(timeout=400)
    assert (sweep.returncode, errors) == (0, "")
    assert "on 2 cpu workers" in said and "raylet" not in said

    regsweep(*SWEEP, UNTRACKED, "out=local", "workers=1", cwd=project)
    assert any(name.endswith(".safetensors") for name in result_bytes(project / "local"))
    assert result_bytes(project / "on_ray") == result_bytes(project / "local")


def test_a_node_with_other_libraries_is_refused_by_name(cluster, tmp_path):
    (tmp_path / "scipy-1.0.0.dist-info").mkdir()
    (tmp_path / "scipy-1.0.0.dist-info/METADATA").write_text("Name: scipy\nVersion: 1.0.0\n")
    path = os.pathsep.join([str(tmp_path), str(PACKAGE.parent)])
    sweep = cluster.start_sweep("out=refused", f"executor.address={HEAD}", PYTHONPATH=path)
    (line,) = sweep.communicate(timeout=240)[1].splitlines()
    assert sweep.returncode == 2
    assert (
        f" has scipy {metadata.version('scipy')} (not 1.0.0); install the driver's versions" in line
    )
