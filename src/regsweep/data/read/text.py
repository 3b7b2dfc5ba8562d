"""Copies a text file, plain or gzipped, as UTF-8 with one kind of line end."""

import gzip
import zlib
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from ...config.data import DataConfig
from ...core.errors import InputError

# A few accents cannot tell one single-byte code page from another, so only the commonest is here.
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 1 << 22


def copy_text(path: Path, copy: Path, config: DataConfig, notes: list[str]) -> None:
    """Writes the lines that are neither blank nor above `data.skip_rows`."""
    encoding = config.encoding
    try:
        if encoding == "auto":
            sample = _sample(path)
            encoding = _detect_encoding(sample)
            if encoding != "utf-8" and not sample.isascii():
                notes.append(f"read as {encoding} text (data.encoding)")
        with (
            _open(path, "rt", encoding=encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            for line in islice(source, config.n_skipped_rows, None):
                line = line.removeprefix("\ufeff")
                if line.lstrip(" \n"):
                    target.write(line)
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


def _sample(path: Path) -> bytes:
    """Returns a file's start and its blocks that are not ASCII, so that it need not fit memory."""
    with _open(path, "rb") as file:
        sample = file.read(_BLOCK_BYTES)
        for block in iter(partial(file.read, _BLOCK_BYTES), b""):
            if not block.isascii():
                sample += block
            if len(sample) >= _SAMPLE_BYTES:
                break
    return sample


def _open(path: Path, mode: str, encoding: str | None = None) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)
