"""Imports MLflow so that it reports nothing home and prints nothing."""

import os
import threading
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
_importing = threading.Lock()


def import_mlflow() -> ModuleType:
    """Returns the `mlflow` module. Call this before any `from mlflow... import`."""
    # Two threads that enter MLflow's import cycles at different modules can see half of one.
    with _importing:
        for name, value in QUIET.items():
            os.environ.setdefault(name, value)
        import mlflow

    return mlflow
