"""Fetches a gzipped file and checks what is in it."""

import gzip
import hashlib
import urllib.request
import zlib
from http.client import HTTPException
from pathlib import Path

from ...core.errors import InputError
from ...core.files import replacing

_TIMEOUT_S = 30
_BLOCK_BYTES = 1 << 16


def read_checked(path: Path, sha256: str) -> bytes | None:
    """Returns a file's uncompressed bytes, or None if they lack this checksum."""
    return _unpack_checked(path.read_bytes(), sha256, is_gzipped=path.suffix == ".gz")


def _unpack_checked(content: bytes, sha256: str, *, is_gzipped: bool) -> bytes | None:
    # The checksum is that of the uncompressed bytes, since gzip headers differ between mirrors.
    if is_gzipped:
        try:
            content = gzip.decompress(content)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            return None
    if hashlib.sha256(content).hexdigest() != sha256:
        return None
    return content


def download(url: str, path: Path, sha256: str) -> None:
    """Saves the URL of a .gz file at `path`, which appears only once it is whole and checked."""
    advice = (
        "run again, set data.mirror to another address, "
        f"or put the file in {path.parent} (data.dir)"
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            _transfer(url, draft, path.name)
            if _unpack_checked(draft.read_bytes(), sha256, is_gzipped=True) is None:
                raise InputError(f"{url} arrived with the wrong checksum; {advice}")
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{url} could not be downloaded ({error}); {advice}") from None


def _transfer(url: str, path: Path, title: str) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    progress = Progress(
        title, BarColumn(), DownloadColumn(), TimeRemainingColumn(), console=Console(stderr=True)
    )
    with (
        urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response,
        path.open("wb") as file,
        progress,
    ):
        total = int(response.headers.get("Content-Length", 0))
        task = progress.add_task(title, total=total or None)
        while block := response.read(_BLOCK_BYTES):
            progress.advance(task, file.write(block))
        if file.tell() < total:
            raise ConnectionError(f"cut off after {file.tell():,} of {total:,} bytes")
