"""Finds out what a LightningModule and its data are as written, before the study is settled."""

import copy
import inspect
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...config.keys import assign, flatten
from ...config.member import Member
from ...core.errors import InputError
from ...core.usercode import import_class
from ...data.loaders import Survey, UserLoaders
from ..jobs import SampleJob
from .digests import digest_of
from .dropout import as_hidden, read_rates
from .pretrained import digest_weights_by_name, find_backbone, find_largest_norm
from .rows import SplitFacts, list_subsets, read_split
from .setup import Parts, batch_size_parameter, build_parts, set_up
from .trying import Trying, try_member

_NAMES = {
    "lr": re.compile(r"(^|[._])(lr|learning_rate)$"),
    "dropout": re.compile(r"drop[^.]*$|(^|\.)p$"),
}
_MOST_CANDIDATES = 3
_TRIED_DROPOUT = 0.37


def survey_module(job: SampleJob, data: UserLoaders, device: str) -> Survey:
    """The job's member has no regulariser on, and `data` leaves its dropout alone."""
    member = job.member
    data = replace(data, draws=_record_draws(member, data, device))
    parts = _set_up(member, data, device)
    data = replace(data, draws=parts.draws.states)
    rates = read_rates(parts.module)
    largest_norm = find_largest_norm(parts.module, member.setting.reg)
    backbone = _find_backbone(member, parts, data, device)
    _refuse_split_by_seed(member, parts, data, device)
    splits = _read_splits(parts, ("train", "val", "test"))
    draws_split = bool(parts.draws.drawing_steps)
    del parts  # a large model need not be held twice
    _refuse_changes_of_rows(job, data, device)
    trying = try_member(member, data, device)
    arguments, defaults = _find_arguments(member, trying, data, device)
    return Survey(
        digest=digest_of([facts.digest for facts in splits.values()]),
        test_digest=splits["test"].digest,
        sizes={split: facts.n_rows for split, facts in splits.items()},
        draws=data.draws,
        draws_split=draws_split,
        steps_per_epoch=_count_steps(trying.trainer, splits["train"]),
        batch_size=_find_batch_size(member, data),
        dropout=as_hidden(rates) if trying.active_dropout else None,
        dropout_keys=_find_dropout_keys(job, data, device),
        largest_norm=largest_norm,
        backbone=backbone,
        higher_is_better=trying.higher_is_better(data.metric),
        arguments=arguments,
        defaults=defaults,
        used=trying.describe_use(),
    )


def _set_up(member: Member, data: UserLoaders, device: str) -> Parts:
    parts = build_parts(member, data)
    set_up(parts, device)
    return parts


def _with_arguments(member: Member, arguments: dict[str, Any]) -> Member:
    model = member.setting.model.model_copy(update={"args": arguments})
    return member.model_copy(update={"setting": member.setting.model_copy(update={"model": model})})


def _record_draws(member: Member, data: UserLoaders, device: str) -> dict[str, bytes]:
    """Returns nothing where the member's own run is the one that draws the split."""
    arguments = member.setting.model.args if data.split_args is None else data.split_args
    if member.seed == data.split_seed and arguments == member.setting.model.args:
        return {}
    drawing = _with_arguments(member, arguments).model_copy(update={"seed": data.split_seed})
    return _set_up(drawing, data, device).draws.states


def _read_splits(
    parts: Parts, splits: tuple[str, ...], row_by_row: bool = False
) -> dict[str, SplitFacts]:
    found = {}
    for split in splits:
        if split == "test":
            with parts.draws.fixed("setup"):
                parts.loaders.setup(stage="test")
        found[split] = read_split(parts, split, row_by_row)
    return found


def _refuse_changes_of_rows(job: SampleJob, data: UserLoaders, device: str) -> None:
    def read(member: Member) -> dict[str, SplitFacts]:
        return _read_splits(_set_up(member, data, device), ("val", "test"), row_by_row=True)

    # Another key reaches the data module if one of its arguments refers to that key.
    keys = [
        key
        for key, members in job.variations.items()
        if any(member.setting.data_args != job.member.setting.data_args for member in members)
    ]
    expected = read(job.member) if keys else {}
    for key in keys:
        for member in job.variations[key]:
            found = read(member)
            for split, noun in (("val", "validation"), ("test", "test")):
                if found[split].digest != expected[split].digest:
                    raise InputError(
                        f"space.{key}: this argument changes the {noun} rows, so its trials could "
                        "not be compared; let it act on the training rows alone"
                    )


def _refuse_split_by_seed(member: Member, parts: Parts, data: UserLoaders, device: str) -> None:
    """Catches a `random_split` in a place where `Draws` cannot hold it fixed."""
    indices = list_subsets(parts.loaders.val_dataloader())
    if not indices:
        return
    other = _set_up(member.model_copy(update={"seed": member.seed + 1}), data, device)
    if list_subsets(other.loaders.val_dataloader()) != indices:
        raise InputError(
            f"{data.source or member.setting.model.source} draws other validation rows for each "
            "seed, so one run would be tested on rows that another was chosen by; split the rows "
            "in setup(), or give the split a generator of its own"
        )


def _find_backbone(member: Member, parts: Parts, data: UserLoaders, device: str) -> list[str]:
    seed = member.seed + 1
    other_data = replace(data, split_seed=seed, draws={})
    other = _set_up(member.model_copy(update={"seed": seed}), other_data, device)
    if other.generators == parts.generators:
        return []  # the code sets a seed of its own, so fresh weights look like loaded ones
    return find_backbone(digest_weights_by_name(parts.module), digest_weights_by_name(other.module))


def _find_dropout_keys(job: SampleJob, data: UserLoaders, device: str) -> list[str]:
    keys = []
    for key, members in job.variations.items():
        if any(member.setting.model != job.member.setting.model for member in members):
            found = [read_rates(_set_up(member, data, device).module) for member in members]
            # Another depth has more layers at the same rates, which is no change of rate.
            if len({frozenset(other.values()) for other in found if other}) > 1:
                keys.append(key)
    return keys


def _count_steps(trainer: Any, train: SplitFacts) -> int:
    n_batches = min(trainer.num_training_batches, train.n_batches)
    return math.ceil(n_batches / trainer.accumulate_grad_batches)


def _find_batch_size(member: Member, data: UserLoaders) -> int | None:
    setting = member.setting
    parameter = batch_size_parameter(data.source or setting.model.source or "")
    if parameter is None:
        return None
    given = setting.data_args if data.source else setting.model.args
    batch_size = given.get("batch_size", parameter.default)
    return batch_size if isinstance(batch_size, int) else None


def _find_arguments(
    member: Member, as_written: Trying, data: UserLoaders, device: str
) -> tuple[dict[str, str | None], dict[str, Any]]:
    """Returns the arguments that hold the learning rate and the dropout rate, and any defaults.

    One counts if the user or its name says so, and another value has just the expected effect.
    """
    given = member.setting.model.args
    signature = inspect.signature(import_class(member.setting.model.source or ""))
    defaults = {name: parameter.default for name, parameter in signature.parameters.items()}
    values = {
        name: value
        for name, value in (defaults | flatten(given)).items()
        if type(value) in (int, float)
    }

    def tried(name: str, value: float) -> Trying:
        arguments = copy.deepcopy(given)
        assign(arguments, name, value)
        return try_member(_with_arguments(member, arguments), data, device)

    def holds_lr(name: str) -> bool:
        if values[name] != as_written.describe_use()["lr"]:
            return False
        # A schedule's floor need not follow the argument.
        pairs = zip(tried(name, 2 * values[name]).lrs, as_written.lrs, strict=True)
        return all(math.isclose(doubled, 2 * lr, rel_tol=0.05) for doubled, lr in pairs)

    def holds_dropout(name: str) -> bool:
        if values[name] != as_hidden(as_written.rates) or not as_written.rates:
            return False
        return tried(name, _TRIED_DROPOUT).rates == dict.fromkeys(as_written.rates, _TRIED_DROPOUT)

    checks: dict[str, Callable[[str], bool]] = {"lr": holds_lr, "dropout": holds_dropout}
    found: dict[str, str | None] = {}
    for role, holds in checks.items():
        names = [name for name in values if _NAMES[role].search(name)]
        if role in data.arguments:
            names = [name for name in values if name == data.arguments[role]]
        found[role] = next(filter(holds, names[:_MOST_CANDIDATES]), None)
    lr_name = found["lr"]
    if lr_name and lr_name not in flatten(given):
        return found, {lr_name: values[lr_name]}
    return found, {}
