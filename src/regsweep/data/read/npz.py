"""Reads arrays from an .npz file. It never unpickles."""

import io
import math
import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import shorten
from .limit import check_expansion, check_size

_HEADER_BYTES = 10_000


def read_npz(path: Path, names: list[str], config: DataConfig) -> list[np.ndarray]:
    """Returns the named arrays."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.removesuffix(".npy"): member for member in archive.namelist()}
            absent = [name for name in names if name not in members]
            if absent:
                raise InputError(
                    f"{path} has no array {absent[0]}, only {shorten(members)}; "
                    "save it as np.savez(path, x=x, y=y)"
                )
            n_bytes = sum(_claimed_bytes(archive, members[name]) for name in names)
        check_size(n_bytes, f"the arrays of {path}", config)
        check_expansion(path.stat().st_size, n_bytes, str(path), config)
        with np.load(path, allow_pickle=False) as arrays:
            return [arrays[name] for name in names]
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        reason = str(error)
        if "allow_pickle=False" in reason:
            reason = "it holds Python objects, which are never unpickled"
        raise InputError(
            f"{path} cannot be read as .npz: {reason}; save numbers or text with np.savez"
        ) from None


def list_arrays(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return [member.removesuffix(".npy") for member in archive.namelist()]


def _claimed_bytes(archive: zipfile.ZipFile, member: str) -> int:
    """NumPy allocates what an array's header claims, before it finds how much data follows."""
    with archive.open(member) as file:
        start = io.BytesIO(file.read(_HEADER_BYTES))  # a header may claim any length too
    is_first_version = npy.read_magic(start) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(start)
    return math.prod(max(1, abs(side)) for side in shape) * max(1, dtype.itemsize)
