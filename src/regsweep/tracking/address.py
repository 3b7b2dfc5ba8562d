"""Where the runs go. Settling that needs no MLflow."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from ..config.schema import TrackingConfig
from ..core.errors import InputError
from .redact import MASK, redact

_SQLITE = "sqlite:///"


@dataclass(frozen=True, repr=False)  # a repr would show the password
class Address:
    """A tracking store.

    Attributes:
        uri: With its credentials. Show `str(address)` instead.
        database: The file, if the store is SQLite.
    """

    uri: str
    database: Path | None = None

    def __str__(self) -> str:
        return str(self.database or redact(self.uri))

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def check(self) -> None:
        """Refuses a URI that MLflow would misread, before its password can leak."""
        if self.database:
            return
        if f"{MASK}@" in self.uri or f"={MASK}" in self.uri:
            raise InputError(
                f"tracking.uri has {MASK} in place of its credentials; give the whole URI"
            )
        if not self._is_well_formed():
            raise InputError(
                "tracking.uri is malformed; check its port, "
                "and percent-encode any / ? # in its password"
            )

    def _is_well_formed(self) -> bool:
        try:
            parts = urlsplit(self.uri)
            if parts.port == 0:
                return False
        except ValueError:
            return False
        after_host = parts.path + parts.query + parts.fragment
        return not (self.is_server and "@" in after_host)


def locate(tracking: TrackingConfig) -> Address:
    uri = tracking.uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
    if not uri.startswith(_SQLITE):
        return Address(uri)
    name, mark, options = uri.removeprefix(_SQLITE).partition("?")
    # `dvc exp run --temp` works in a copy of the project that it then deletes.
    real_project = os.environ.get("DVC_ROOT", "")
    database = Path(real_project, Path(unquote(name)).expanduser()).resolve()
    return Address(sqlite_uri(database) + mark + options, database)


def sqlite_uri(database: Path) -> str:
    return _SQLITE + quote(str(database))


def spell_command(words: list[str], uri: str | None) -> str:
    """Returns a regsweep command for a shell, with the setting that leads it to the same store."""
    if uri:
        words = [*words, f"tracking.uri={redact(uri)}"]
    return shlex.join(["regsweep", *words])
