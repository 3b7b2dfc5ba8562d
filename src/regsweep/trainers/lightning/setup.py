"""Builds a user's LightningModule, its data and a Trainer from the same flavour of Lightning."""

import importlib
import inspect
import logging
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import torch

from ...config.member import Member
from ...core.errors import InputError
from ...core.usercode import construct, import_class
from ...data.loaders import UserLoaders
from ..generators import seed_generators

_FLAVOURS = (
    "pytorch_lightning",
    "lightning.pytorch",
)  # their classes are unrelated, and do not mix


@dataclass(frozen=True)
class Parts:
    module: Any
    datamodule: Any
    lightning: ModuleType

    @property
    def loaders(self) -> Any:
        """The object whose `*_dataloader` methods are used."""
        return self.module if self.datamodule is None else self.datamodule

    def overrides(self, owner: Any, method: str) -> bool:
        return not getattr(type(owner), method).__module__.startswith(_FLAVOURS)


def build_parts(member: Member, data: UserLoaders) -> Parts:
    model = member.setting.model
    assert model.source
    for source in filter(None, (model.source, data.source)):
        seed_generators(
            "own import"
        )  # the file may draw numbers as it is imported, and may set a seed of its own
        import_class(source)
    offered = {"batch_size": member.setting.train.batch_size} if data.sets_batch_size else {}
    if (
        offered
        and "batch_size"
        not in inspect.signature(import_class(data.source or model.source)).parameters
    ):
        raise InputError(
            f"train.batch_size has no effect: "
            f"{data.source or model.source} takes no batch_size argument"
        )
    seed_generators("own data")
    datamodule = construct("data", data.source, data.args, offered) if data.source else None
    seed_generators("weights", member.seed)
    module = construct("model", model.source, model.args, offered)
    flavour = _flavour_of(module, "LightningModule", model.source)
    if data.source and _flavour_of(datamodule, "LightningDataModule", data.source) != flavour:
        raise InputError(
            f"{model.source} comes from {flavour}, but {data.source} does not; import both from one"
        )
    lightning = importlib.import_module(flavour)
    logging.getLogger(flavour).setLevel(logging.ERROR)  # its import has just set the level
    parts = Parts(module, datamodule, lightning)
    for stage in ("train", "val", "test"):
        if not parts.overrides(parts.loaders, f"{stage}_dataloader"):
            raise InputError(
                f"{data.source or model.source} has no {stage}_dataloader; "
                "a sweep needs all three splits"
            )
    _fix_splits(parts.loaders)
    return parts


def _flavour_of(instance: Any, base: str, source: str) -> str:
    for kind in type(instance).__mro__:
        if kind.__name__ == base and (
            found := [name for name in _FLAVOURS if kind.__module__.startswith(name)]
        ):
            return found[0]
    raise InputError(
        f"{source} is no {base}; a plain torch.nn.Module takes "
        "data=table, data=arrays or data=images"
    )


def make_trainer(
    parts: Parts, data: UserLoaders, device: str, folder: str, hooks: Any, **limits: Any
) -> Any:
    """Returns a quiet Trainer on one device. `hooks` has some of a Callback's methods."""
    lightning = parts.lightning
    methods = {
        name: staticmethod(getattr(hooks, name)) for name in dir(hooks) if name.startswith("on_")
    }
    ours = {
        "accelerator": device.partition(":")[0],
        "devices": [torch.device(device).index or 0] if device != "cpu" else 1,
        "callbacks": [type("RegsweepCallback", (lightning.Callback,), methods)()],
        "logger": lightning.loggers.logger.DummyLogger(),  # for `self.logger`
        "plugins": [
            importlib.import_module(
                f"{lightning.__name__}.plugins.environments"
            ).LightningEnvironment()
        ],
        "default_root_dir": folder,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
    }
    owned = {
        *ours,
        "max_epochs",
        "max_steps",
        "max_time",
        "min_epochs",
        "check_val_every_n_epoch",
        "strategy",
    }
    if clashes := owned & data.trainer_args.keys():
        raise InputError(
            f"lightning.trainer.{min(clashes)}: regsweep sets this itself; see docs/own-models.md"
        )
    try:
        return lightning.Trainer(**ours | data.trainer_args | limits)
    except TypeError as error:
        raise InputError(f"lightning.trainer: {error}") from None


def _fix_splits(loaders: Any) -> None:
    """Runs `setup` under one seed, so that a random split is the same for every member."""
    setup = loaders.setup

    def seeded(stage: str) -> None:
        seed_generators("own data")
        setup(stage=stage)

    loaders.setup = seeded
