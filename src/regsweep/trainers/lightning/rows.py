"""Reads every row of a user's loaders, to tell one dataset from another."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from torch.utils.data import DataLoader, IterableDataset, Subset, SubsetRandomSampler

from ...core.errors import InputError
from ..generators import seed_generators
from .digests import Digest
from .setup import Parts

_MOST_STREAMED_BATCHES = 1_000_000


class SplitFacts(NamedTuple):
    """`n_rows` is 0 for a stream, and `n_batches` are those read from its longest loader."""

    digest: str
    n_rows: int
    n_batches: int


def flatten_loaders(loaders: Any) -> list[Any]:
    """Returns the single loaders in whatever a `*_dataloader` method returns."""
    if hasattr(loaders, "flattened"):  # a CombinedLoader
        return list(loaders.flattened)
    if isinstance(loaders, Mapping):
        items = list(loaders.values())
    elif isinstance(loaders, list | tuple):
        items = list(loaders)
    else:
        return [loaders]
    return [loader for item in items for loader in flatten_loaders(item)]


def list_subsets(loaders: Any) -> list[list[int]]:
    """Returns the rows that each `Subset` or `SubsetRandomSampler` of some loaders picks."""
    subsets = []
    for loader in flatten_loaders(loaders):
        for part in (getattr(loader, "dataset", None), getattr(loader, "sampler", None)):
            if isinstance(part, Subset | SubsetRandomSampler):
                subsets.append(sorted(map(int, part.indices)))
    return subsets


def read_split(parts: Parts, split: str, row_by_row: bool = False) -> SplitFacts:
    """Reads a split to its end or, if it is a stream, as far as the Trainer can.

    Args:
        row_by_row: Makes the digest independent of the batch size.
    """
    seed_generators("own sample")
    digest = Digest()
    n_rows = 0
    n_batches = 0
    loaders = flatten_loaders(getattr(parts.loaders, f"{split}_dataloader")())
    for index, loader in enumerate(loaders):
        _refuse_empty(loader, split)
        batches: Any
        if _is_indexed(loader):
            order = list(loader.sampler)
            n_rows += len(order)
            digest.add(order if split == "train" else sorted(order), f"order {index}")
            # A sampler or `drop_last` may leave a training row out of one epoch, but not the next.
            rows = list(range(len(loader.dataset))) if split == "train" else sorted(set(order))
            batches = _in_order(loader, rows, 1 if row_by_row else loader.batch_size)
        else:
            n_rows += _count_rows(loader)
            limit = _count_batches_used(parts, split, loader)
            batches = loader if limit is None else itertools.islice(loader, limit)
        n_batches = max(n_batches, _read(batches, digest, str(index), split))
    return SplitFacts(digest.hexdigest(), n_rows, n_batches)


def _refuse_empty(loader: Any, split: str) -> None:
    if length_of(loader) != 0:
        return
    reason = ""
    if getattr(loader, "drop_last", False):
        reason = (
            f": it has {_count_rows(loader)} rows, and drop_last=True with batch_size="
            f"{loader.batch_size} drops them all"
        )
    raise InputError(f"{split}_dataloader gives no batches{reason}")


def length_of(sized: Any) -> int | None:
    try:
        return len(sized)
    except (TypeError, NotImplementedError):
        return None


def _count_rows(loader: Any) -> int:
    return length_of(getattr(loader, "dataset", None)) or 0


def _is_indexed(loader: Any) -> bool:
    return (
        type(loader) is DataLoader
        and not isinstance(loader.dataset, IterableDataset)
        and loader.batch_size is not None
        and length_of(loader) is not None
        and length_of(loader.dataset) is not None
    )


def _in_order(loader: DataLoader[Any], rows: list[int], batch_size: int) -> DataLoader[Any]:
    return DataLoader(
        loader.dataset,
        batch_size,
        sampler=rows,
        num_workers=loader.num_workers,
        collate_fn=loader.collate_fn,
        worker_init_fn=loader.worker_init_fn,
        multiprocessing_context=loader.multiprocessing_context,
    )


def _count_batches_used(parts: Parts, split: str, loader: Any) -> int | None:
    """Returns how much of a stream, which may be endless, the Trainer can take. None for all."""
    if length_of(loader) is not None:
        return None
    arguments = parts.setting.trainer_args
    limits = []
    limit = arguments.get(f"limit_{split}_batches")
    if isinstance(limit, int):
        limits.append(limit * parts.setting.train.epochs if split == "train" else limit)
    if split == "train" and (arguments.get("max_steps") or -1) > 0:
        limits.append(arguments["max_steps"] * arguments.get("accumulate_grad_batches", 1))
    return min(limits, default=None)


def _read(batches: Any, digest: Digest, field: str, split: str) -> int:
    n_batches = 0
    for n_batches, batch in enumerate(batches, start=1):
        digest.add(batch, field)
        if n_batches == _MOST_STREAMED_BATCHES and length_of(batches) is None:
            raise InputError(
                f"{split}_dataloader has not ended after {n_batches:,} batches; set "
                f"lightning.trainer.limit_{split}_batches to the length of an epoch"
            )
    if not n_batches:
        raise InputError(f"{split}_dataloader gives no batches")
    return n_batches
