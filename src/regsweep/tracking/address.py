"""Where the runs go. Settling that needs no MLflow."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ..config.schema import TrackingConfig
from ..core.errors import InputError
from .redact import MASK, redact

_SQLITE = "sqlite:///"
DEFAULT_URI = f"{_SQLITE}mlflow.db"


@dataclass(frozen=True, repr=False)  # a repr would show the password
class Address:
    """A tracking store.

    Attributes:
        given: The URI, with its credentials. Show `str(address)` instead.
        database: The file, if the store is SQLite.
    """

    given: str
    database: Path | None = None

    def __str__(self) -> str:
        return str(self.database or redact(self.given))

    @property
    def uri(self) -> str:
        """The URI to hand to MLflow."""
        if self.database is None:
            return self.given
        _, mark, options = self.given.partition("?")
        return sqlite_uri(self.database) + mark + options

    @property
    def is_server(self) -> bool:
        return self.given.startswith(("http://", "https://"))

    @property
    def is_catalog(self) -> bool:
        """Whether it is Databricks or Unity Catalog, whose registries keep their own copies."""
        return self.given.startswith(("databricks", "uc:"))

    def is_same_store(self, other: "Address") -> bool:
        if self.database:
            return self.database == other.database
        return self.given.rstrip("/") == other.given.rstrip("/")

    def check(self) -> None:
        """Refuses a URI that MLflow would misread, before its password can leak."""
        if self.database:
            return
        if f"{MASK}@" in self.given or f"={MASK}" in self.given:
            raise InputError(
                f"tracking.uri has {MASK} in place of its credentials; give the whole URI"
            )
        if not self._is_well_formed():
            raise InputError(
                "tracking.uri is malformed; check its port, "
                "and percent-encode any / ? # in its password"
            )
        is_path = urlsplit(self.given).scheme in ("", "file") and not self.is_catalog
        is_allowed = os.environ.get("MLFLOW_ALLOW_FILE_STORE", "").lower() in ("true", "1")
        if is_path and not is_allowed:
            raise InputError(
                f"the tracking URI {self} is a plain path, and MLflow no longer keeps runs in a "
                f"folder; give a database, as in tracking.uri={DEFAULT_URI}, or set "
                "MLFLOW_ALLOW_FILE_STORE=true to go on with a folder of runs"
            )

    def _is_well_formed(self) -> bool:
        try:
            parts = urlsplit(self.given)
            if parts.port == 0:
                return False
        except ValueError:
            return False
        after_host = parts.path + parts.query + parts.fragment
        return not (self.is_server and "@" in after_host)


def locate(tracking: TrackingConfig) -> Address:
    return _read_uri(tracking.uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_URI)


def locate_registry(store: Address) -> Address:
    """Returns where models are registered, which is in the tracking store unless told otherwise."""
    uri = os.environ.get("MLFLOW_REGISTRY_URI")
    if not uri or store.is_same_store(_read_uri(uri)):
        return store
    return _read_uri(uri)


def _read_uri(uri: str) -> Address:
    if not uri.startswith(_SQLITE):
        return Address(uri)
    name = uri.removeprefix(_SQLITE).partition("?")[0]
    # `dvc exp run --temp` works in a copy of the project that it then deletes.
    real_project = os.environ.get("DVC_ROOT", "")
    database = Path(real_project, Path(unquote(name)).expanduser()).resolve()
    return Address(uri, database)


def sqlite_uri(database: Path) -> str:
    """Has SQLAlchemy spell the URI, since 2.1 expects a path percent-encoded and 2.0 does not."""
    from sqlalchemy import URL, make_url

    uri = URL.create("sqlite", database=str(database)).render_as_string()
    if make_url(uri).database != str(database):
        raise InputError(
            f"this SQLAlchemy cannot open {database}, for the ? in its path; "
            "run `pip install 'sqlalchemy>=2.1'`, or set tracking.uri"
        )
    return uri


def spell_command(words: list[str], uri: str | None) -> str:
    """Returns a regsweep command for a shell, with the setting that leads it to the same store."""
    if uri:
        words = [*words, f"tracking.uri={redact(uri)}"]
    return shlex.join(["regsweep", *words])
