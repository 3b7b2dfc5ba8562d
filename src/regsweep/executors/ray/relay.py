"""The process that connects to Ray. It leads its own process group, which a private Ray joins."""

import asyncio
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ...core.errors import InputError, RegsweepError

_PORT_SECONDS = 5
_JOIN_SECONDS = 20


def main(connection: Connection, folder: Path) -> None:
    loop = asyncio.new_event_loop()
    inbox = asyncio.Queue[tuple[Any, ...]]()
    options, setup, workers, device = connection.recv()
    threading.Thread(target=_listen, args=(connection, loop, inbox, folder), daemon=True).start()
    try:
        _connect(options, connection)
        from .pool import Pool

        loop.run_until_complete(Pool(connection.send, setup, workers, device).serve(inbox))
    except Exception as error:
        with suppress(OSError):
            connection.send(_explain(error))
    _end(folder)


def _listen(
    connection: Connection, loop: asyncio.AbstractEventLoop, inbox: asyncio.Queue[Any], folder: Path
) -> None:
    try:
        while True:
            loop.call_soon_threadsafe(inbox.put_nowait, connection.recv())
    finally:  # the driver has died
        _end(folder)


def _connect(options: dict[str, Any], connection: Connection) -> None:
    address = options["address"]
    if ":" in address:
        host, _, port = address.rpartition(":")
        try:
            # Ray itself would try for minutes.
            socket.create_connection((host.strip("[]"), int(port)), _PORT_SECONDS).close()
        except OSError as error:
            raise _unreachable(address, error.strerror or str(error)) from None
    import ray

    late = _unreachable(
        address, f"in {_JOIN_SECONDS} s, no head answered or none of its nodes was on this machine"
    )
    deadline = threading.Timer(_JOIN_SECONDS, connection.send, [late])
    if address != "local":
        deadline.start()
    try:
        ray.init(**options, log_to_driver=False)
    except ray.exceptions.AuthenticationError:
        raise InputError(
            f"the Ray cluster at {address} and this machine do not share a token; put the head's "
            "in RAY_AUTH_TOKEN, or set RAY_AUTH_MODE=disabled if the cluster has none"
        ) from None
    except ConnectionError as error:
        raise _unreachable(address, str(error).partition(". ")[0]) from None
    finally:
        deadline.cancel()


def _unreachable(address: str, reason: str) -> InputError:
    return InputError(
        f"cannot join a Ray cluster at {address} ({reason}); run regsweep on a node where "
        "`ray status` works, or give executor.address=local for a private Ray"
    )


def _explain(error: BaseException) -> RegsweepError:
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, RegsweepError):
        return error
    cause = getattr(error, "cause", None) or error  # what a task raised, without its traceback
    return RegsweepError(f"Ray failed: {type(cause).__name__}: {' '.join(str(cause).split())}")


def _end(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])), Path(sys.argv[2]))
