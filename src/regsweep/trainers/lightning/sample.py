"""Tells one user's dataset from another without reading all of it."""

import hashlib
import itertools
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning_utilities import apply_to_collection

from ...config.member import Member
from ...data.loaders import UserLoaders
from ..generators import seed_generators
from .chatter import without_repeats
from .setup import build_parts

# Each split is hashed until it ends, or until one of these is reached.
_MOST_BATCHES, _MOST_BYTES = 500, 1 << 26


@without_repeats()
def sample_own_data(member: Member, data: UserLoaders) -> tuple[str, dict[str, int]]:
    """Returns a SHA-256 of the first batches and the files in `data.args`, and the sizes."""
    parts, digest, sizes = build_parts(member, data), hashlib.sha256(), {}
    parts.loaders.prepare_data()
    for stage, split in (("fit", "train"), ("fit", "val"), ("test", "test")):
        if split != "val":
            parts.loaders.setup(stage)
        seed_generators("own sample")
        loader = getattr(parts.loaders, f"{split}_dataloader")()
        dataset = getattr(loader, "dataset", None)
        sizes[split] = len(dataset) if dataset is not None and hasattr(dataset, "__len__") else 0
        digest.update(_digest_batches(loader) + repr(sizes).encode())
    for path in (Path(value) for value in data.args.values() if isinstance(value, str) and value):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest(), sizes


def _digest_batches(loader: Any) -> bytes:
    digest, n_bytes = hashlib.sha256(), 0

    def add(value: Any) -> None:
        nonlocal n_bytes
        if isinstance(value, torch.Tensor):
            value = value.to_dense().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
        content = value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
        digest.update(content)
        n_bytes += len(content)

    for batch in itertools.islice(loader, _MOST_BATCHES):
        apply_to_collection(
            batch, (torch.Tensor, np.ndarray, str, int, float), add, allow_frozen=True
        )
        if n_bytes > _MOST_BYTES:
            break
    return digest.digest()
