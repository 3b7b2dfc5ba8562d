"""MLflow's environment variables: it reports nothing home, prints nothing and fails quickly."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

# Defaults only: a user who has set one of these keeps their own value.
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # It also logs errors that it goes on to raise, and those can hold a URI's password.
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
}
# MLflow's own retries take four minutes to tell of a wrong address. One retry is enough to replace
# a connection that was cut while idle.
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
_IMPATIENT = {
    _RETRIES: "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}
_PATIENT_RETRIES = "4"  # after 0, 2, 4 and 8 seconds, or as Retry-After says
_ACTIVE_MODEL = ("MLFLOW_ACTIVE_MODEL_ID", "_MLFLOW_ACTIVE_MODEL_ID")

_importing = threading.Lock()
_hiding = threading.Lock()


def import_mlflow() -> ModuleType:
    """Returns the `mlflow` module. Call this before any `from mlflow... import`."""
    # Two threads that enter MLflow's import cycles at different modules can see half of one.
    with _importing:
        for name, value in QUIET.items():
            os.environ.setdefault(name, value)
        import mlflow

    return mlflow


def make_requests_impatient() -> None:
    for name, value in _IMPATIENT.items():
        os.environ.setdefault(name, value)


@contextmanager
def patient_requests() -> Iterator[None]:
    """Has MLflow repeat each request that a busy server refuses, unless the user has chosen."""
    if os.environ.get(_RETRIES) != _IMPATIENT[_RETRIES]:
        yield
        return
    os.environ[_RETRIES] = _PATIENT_RETRIES
    try:
        yield
    finally:
        os.environ[_RETRIES] = _IMPATIENT[_RETRIES]


def ignore_active_model() -> None:
    """Keeps this thread's metrics off the model that the environment names, which is not ours.

    MLflow reads the variables once for each thread. They are hidden for that moment alone, since
    they are meant for the user's own calls.
    """
    with _hiding:
        hidden = {name: os.environ.pop(name) for name in _ACTIVE_MODEL if name in os.environ}
        try:
            import_mlflow().get_active_model_id()
        finally:
            os.environ.update(hidden)
