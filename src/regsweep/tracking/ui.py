"""Opens the MLflow UI on the store that the sweeps write to."""

import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from ..config.schema import TrackingConfig
from ..core.errors import InputError, RegsweepError
from .address import Address, locate, spell_command
from .connection import connect
from .database import follow_move, has_content
from .environment import QUIET, import_mlflow
from .redact import MASK, redact
from .views import STUDIES, save_views, studies_tags, view_link

_HOST = "127.0.0.1"


def ui_hint(tracking: TrackingConfig) -> str:
    """Returns the command that opens the UI, or the address of a server's own."""
    address = locate(tracking)
    return _browsable(address) if address.is_server else spell_command(["ui"], tracking.uri)


def serve_ui(tracking: TrackingConfig, port: int) -> int:
    """Serves the UI on loopback until it is interrupted, and returns the command's exit code."""
    address = locate(tracking)
    address.check()
    if address.is_server:
        print(f"The MLflow UI is at {_browsable(address)}")
        return 0
    if address.database:
        if not has_content(address.database):
            raise InputError(
                f"there is no MLflow database at {address}; "
                "run a sweep here first, or set tracking.uri"
            )
        try:
            follow_move(address.database)
        except sqlite3.Error as error:
            raise InputError(f"{address} cannot be used as an MLflow database: {error}") from None
    _check_port(port)
    print(f"Starting the MLflow UI for {address}. Ctrl-C stops it.", flush=True)
    _run_server(address, port, tracking.experiment)
    return 0


def _run_server(address: Address, port: int, experiment: str) -> None:
    # The URI goes by the environment, where other users cannot read its password.
    light = {"MLFLOW_BACKEND_STORE_URI": address.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    options = ["--host", _HOST, "--port", str(port), "--workers", "1"]
    command = [sys.executable, "-m", "mlflow", "server", *options]
    environment = QUIET | {"MLFLOW_LOGGING_LEVEL": "ERROR"} | dict(os.environ) | light
    with subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as server:
        arguments = (server, address, port, experiment)
        threading.Thread(target=_announce, args=arguments, daemon=True).start()
        try:
            last_line = "".join(deque(filter(str.strip, server.stderr or ()), maxlen=1))
            if server.wait():
                raise RegsweepError(f"the MLflow UI stopped: {redact(last_line).strip()}")
        finally:
            server.terminate()
            server.wait()


def _announce(
    server: "subprocess.Popen[str]", address: Address, port: int, experiment: str
) -> None:
    """Prints the link once it works."""
    import_mlflow()  # while the server starts
    while not _is_listening(port):
        if server.returncode is not None:
            return
        time.sleep(0.2)
    print(f"Ready: http://{_HOST}:{port}/{_first_page(address, experiment)}", flush=True)


def _first_page(address: Address, experiment: str) -> str:
    with suppress(Exception):  # the UI says itself what is wrong with its store
        client = connect(address)
        if found := client.get_experiment_by_name(experiment):
            save_views(client, found.experiment_id, studies_tags())
            return view_link(found.experiment_id, STUDIES)
    return "#/experiments?workflowType=machine_learning"


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((_HOST, port)):
        return True
    return False


def _browsable(address: Address) -> str:
    return str(address).replace(f"{MASK}@", "")


def _check_port(port: int) -> None:
    try:
        socket.create_server((_HOST, port)).close()
    except (OSError, OverflowError):
        raise InputError(f"--port {port} is taken or not allowed; choose another") from None
