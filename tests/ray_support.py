"""Keeps Ray, which probes outside addresses, in a network namespace that has only loopback."""

import os
import subprocess
import time
from contextlib import suppress
from importlib.util import find_spec

import psutil
import pytest

IS_ROOT = os.geteuid() == 0
UNSHARE = ["unshare", *([] if IS_ROOT else ["--map-root-user"])]


def isolated(*command):
    """Returns a command that runs another in a new network namespace, with the same process id."""
    return [*UNSHARE, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def require_ray():
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    if not find_spec("ray"):
        give_up("Ray is not installed")
    try:
        subprocess.run(
            isolated("unshare", "--pid", "--fork", "--mount-proc", "true"),
            check=True,
            capture_output=True,
        )
    except (OSError, subprocess.CalledProcessError) as error:
        reason = getattr(error, "stderr", error)
        give_up(f"Ray is tested only inside namespaces, which cannot be made here: {reason}")


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kill_family(process):
    """Kills a `psutil.Popen` and its descendants."""
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
