"""Tries again when a store fails in a way that may pass."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from ..core.errors import RegsweepError
from .connection import first_cause
from .environment import import_mlflow, patient_requests

_N_TRIES = 3
_FIRST_PAUSE = 0.5  # seconds
_BUSY = frozenset({408, 429, 500, 502, 503, 504})

Result = TypeVar("Result")


def retrying(attempt: Callable[[], Result], progress: Callable[[], int] = int) -> Result:
    """Returns what an attempt returns. Gives up after three in a row that got no further.

    Once a server has said that it is busy, each request waits for it and is repeated too.

    Args:
        attempt: Must look at what has arrived, since a request that failed may have.
        progress: Returns a count that grows as the work goes on, and has a limit.
    """
    n_failures = 0
    is_busy = False
    while True:
        before = progress()
        try:
            with patient_requests() if is_busy else nullcontext():
                return attempt()
        except RegsweepError:
            raise
        except Exception as error:
            status = _http_status(first_cause(error))
            n_failures = 1 if progress() > before else n_failures + 1
            if n_failures == _N_TRIES or (status and status not in _BUSY):
                raise
            is_busy = is_busy or status in _BUSY
        time.sleep(_FIRST_PAUSE * n_failures)


def _http_status(error: BaseException) -> int | None:
    from requests import HTTPError
    from urllib3.exceptions import ResponseError

    if isinstance(error, ResponseError):  # MLflow's own retries ran out on one of the busy ones
        return 503
    if isinstance(error, HTTPError) and error.response is not None:
        return error.response.status_code
    if isinstance(error, import_mlflow().MlflowException):
        return error.get_http_status_code()
    return None
