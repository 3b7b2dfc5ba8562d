"""Copies a text file, plain or gzipped, as UTF-8 with one kind of line end."""

import gzip
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from ...config.data import DataConfig
from ...core.errors import InputError
from .limit import MAX_COLUMNS, MAX_LINE_CHARACTERS, check_expansion, check_size

# A few accents cannot tell one single-byte code page from another, so only the commonest is here.
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 1 << 22


def copy_text(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    """Writes the lines that are neither blank nor above `data.skip_rows`."""
    encoding = config.encoding
    try:
        sample = _sample(path, config)
        if encoding == "auto":
            encoding = _detect_encoding(sample)
            if encoding != "utf-8" and not sample.isascii():
                notes.append(f"read as {encoding} text (data.encoding)")
        with (
            _open(path, "rt", encoding=encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            lines = islice(_read_lines(source, path), config.n_skipped_rows, None)
            target.writelines(line for line in lines if line.lstrip(" \n"))
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; set data.encoding, as in cp1252 or cp1251"
        ) from None
    except LookupError:
        raise InputError(
            f"data.encoding={encoding}: there is no such encoding; try utf-8, utf-16 or cp1252"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _detect_encoding(sample: bytes) -> str:
    found = chardet.detect(
        sample + b"\n\n",  # or a last accent would pass for the start of a UTF-8 character
        max_bytes=_SAMPLE_BYTES,
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # None means that it is no text at all


def _sample(path: Path, config: DataConfig) -> bytes:
    """Returns a file's start and its blocks that are not ASCII, so that it need not fit memory.

    This pass over the file also refuses one that unpacks to too much.
    """
    n_packed = path.stat().st_size
    sample = b""
    n_bytes = 0
    with _open(path, "rb") as file:
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            if not sample or (len(sample) < _SAMPLE_BYTES and not block.isascii()):
                sample += block
            n_bytes += len(block)
            if n_bytes > n_packed:
                check_expansion(n_packed, n_bytes, str(path), config)
                check_size(n_bytes, f"{path}, unpacked only in part,", config)
    return sample


def _read_lines(source: IO[str], path: Path) -> Iterator[str]:
    for line in iter(partial(source.readline, MAX_LINE_CHARACTERS + 1), ""):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters, the limit; "
                f"give each row a line, and at most {MAX_COLUMNS:,} columns"
            )
        yield line.removeprefix("\ufeff")


def _open(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)
