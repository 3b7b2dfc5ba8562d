"""Fetches a gzipped file and checks what is in it."""

import gzip
import hashlib
import os
import urllib.request
import zlib
from http.client import HTTPException
from pathlib import Path

from ...core.errors import InputError

_TIMEOUT_S = 30
_BLOCK_BYTES = 1 << 16


def read_checked(path: Path, sha256: str) -> bytes | None:
    """Returns a file's uncompressed bytes, or None if they lack this checksum. Gzip headers differ between mirrors."""
    content = path.read_bytes()
    try:
        content = gzip.decompress(content) if ".gz" in path.suffixes else content
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None
    return content if hashlib.sha256(content).hexdigest() == sha256 else None


def download(url: str, path: Path, sha256: str) -> None:
    """Saves a URL at `path`. The file appears only once it is whole and checked."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    advice = f"run again, set data.mirror to another address, or put the file in {path.parent} (data.dir)"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _transfer(url, partial, path.name)
        if read_checked(partial, sha256) is None:
            raise InputError(f"{url} arrived with the wrong checksum; {advice}")
        partial.replace(path)
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(f"{url} could not be downloaded ({error}); {advice}") from None
    finally:
        if partial.exists():
            partial.unlink()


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
