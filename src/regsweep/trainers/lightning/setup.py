"""Builds a user's LightningModule, its data and its Trainer, as their own script would."""

import importlib
import inspect
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import pytorch_lightning as pl
import torch

from ...config.member import Member
from ...config.targets import has_target, instantiate_arguments, needs_hydra
from ...config.training import Setting
from ...core.environment import expand
from ...core.errors import InputError
from ...core.usercode import construct, import_class
from ...data.loaders import UserLoaders
from ..generators import seed_generators
from .draws import Draws, capture_generators, seed_as_a_script_does
from .treatment import Treatment, divide_setting
from .wrapping import around_next_call

# The two packages' classes are unrelated, and do not mix.
_FLAVOURS = ("pytorch_lightning", "lightning.pytorch")
_SET_BY_REGSWEEP = {
    *("accelerator", "devices", "num_nodes", "strategy", "default_root_dir", "max_epochs"),
    *("logger", "callbacks", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"),
}
# These callbacks only save, print or log, so they are not even built.
_ONLOOKERS = {
    *("ModelCheckpoint", "OnExceptionCheckpoint", "ModelSummary", "RichModelSummary"),
    *("ProgressBar", "RichProgressBar", "TQDMProgressBar"),
    *("LearningRateMonitor", "DeviceStatsMonitor", "ThroughputMonitor"),
}


class FitEnded(Exception):
    """Ends a fit from inside a callback."""


@dataclass(frozen=True)
class Parts:
    """A member's module and data, not yet set up.

    Attributes:
        arguments: What the module's constructor was given.
        generators: The global generators just after that.
    """

    module: Any
    datamodule: Any
    lightning: ModuleType
    setting: Setting
    arguments: dict[str, Any]
    treatment: Treatment
    draws: Draws
    generators: bytes

    @property
    def loaders(self) -> Any:
        """The object whose `*_dataloader` methods are used."""
        return self.module if self.datamodule is None else self.datamodule

    def fix_draws(self) -> None:
        """Is called before each of the Trainer's runs."""
        if defines(self.loaders, "prepare_data"):
            around_next_call(self.loaders, "prepare_data", self.draws.fixed("prepare_data"))
        around_next_call(self.loaders, "setup", self.draws.fixed("setup"))


def defines(owner: Any, method: str) -> bool:
    """Says whether a hook is the user's. `from_datasets` puts them on the instance."""
    return method in vars(owner) or not getattr(owner, method).__module__.startswith(_FLAVOURS)


def build_parts(member: Member, data: UserLoaders) -> Parts:
    setting = member.setting
    source = setting.model.source
    assert source
    for file in filter(None, (source, data.source)):
        seed_generators("own import")  # the file may draw numbers as it is imported
        import_class(file)
    if data.sets_batch_size and batch_size_parameter(data.source or source) is None:
        raise InputError(
            f"train.batch_size has no effect: {data.source or source} takes no batch_size argument"
        )
    arguments, treatment = divide_setting(setting, data)
    draws = Draws(member.seed, data)
    seed_as_a_script_does(member.seed)
    datamodule = None
    if data.source:
        with draws.fixed("constructor"):
            datamodule = _construct("data", data.source, setting.data_args, setting, data)
    module = _construct("model", source, arguments, setting, data)
    generators = capture_generators()
    lightning = _import_flavour(module, source, datamodule, data.source)
    parts = Parts(module, datamodule, lightning, setting, arguments, treatment, draws, generators)
    for split in ("train", "val", "test"):
        if not defines(parts.loaders, f"{split}_dataloader"):
            raise InputError(
                f"{data.source or source} has no {split}_dataloader; a sweep needs all three splits"
            )
    return parts


def batch_size_parameter(source: str) -> inspect.Parameter | None:
    return inspect.signature(import_class(source)).parameters.get("batch_size")


def _construct(
    key: str, source: str, arguments: dict[str, Any], setting: Setting, data: UserLoaders
) -> Any:
    parameter = batch_size_parameter(source)
    if parameter is not None:
        is_missing = parameter.default is parameter.empty and "batch_size" not in arguments
        if data.sets_batch_size or is_missing:
            arguments = arguments | {"batch_size": setting.train.batch_size}
    if needs_hydra(arguments):
        arguments = instantiate_arguments(f"{key}.args", expand(arguments))
    return construct(key, source, arguments, offered={})


def _import_flavour(
    module: Any, source: str, datamodule: Any, data_source: str | None
) -> ModuleType:
    flavour = _flavour_of(module, "LightningModule", source)
    if data_source and _flavour_of(datamodule, "LightningDataModule", data_source) != flavour:
        raise InputError(
            f"{source} comes from {flavour}, but {data_source} does not; import both from one"
        )
    logging.getLogger(flavour).setLevel(logging.ERROR)  # its import has just set the level
    return importlib.import_module(flavour)


def _flavour_of(instance: Any, base: str, source: str) -> str:
    for kind in type(instance).__mro__:
        for flavour in _FLAVOURS:
            if kind.__name__ == base and kind.__module__.startswith(flavour):
                return flavour
    raise InputError(
        f"{source} is no {base}; a plain torch.nn.Module takes data=table, data=arrays or "
        "data=images"
    )


def training_callbacks(setting: Setting) -> dict[str, Any]:
    """Returns the nodes of `lightning.callbacks` that may affect training."""
    nodes = {}
    for name, node in setting.callbacks.items():
        if not isinstance(node, Mapping) or "_target_" not in node:
            continue
        class_name = node["_target_"].rpartition(".")[2]
        # A project that has taken a sweep's settings back would otherwise apply them twice.
        if node["_target_"].startswith("regsweep."):
            raise InputError(
                f"lightning.callbacks.{name} applies an earlier sweep's settings, on top of which "
                f"this one's would come; leave it out with lightning.callbacks.{name}=null"
            )
        if class_name not in _ONLOOKERS:
            nodes[name] = node
    return nodes


@contextmanager
def open_trainer(
    parts: Parts, device: str, callbacks: Sequence[pl.Callback], **overrides: Any
) -> Iterator[Any]:
    """Yields a quiet Trainer on one device, with the user's arguments and callbacks after ours."""
    lightning = parts.lightning
    arguments = _trainer_arguments(parts.setting)
    nodes = training_callbacks(parts.setting)
    users = instantiate_arguments("lightning.callbacks", expand(nodes)) if nodes else {}
    environments = importlib.import_module(f"{lightning.__name__}.plugins.environments")
    plugins = arguments.pop("plugins", None) or []
    plugins = list(plugins) if isinstance(plugins, Sequence) else [plugins]
    with TemporaryDirectory() as folder:
        ours = {
            "accelerator": device.partition(":")[0],
            "devices": 1 if device == "cpu" else [torch.device(device).index or 0],
            "max_epochs": parts.setting.train.epochs,
            "callbacks": [*callbacks, _Redirecting(folder), *users.values()],
            "logger": lightning.loggers.logger.DummyLogger(),  # so that `self.logger` works
            # Without this, Lightning would take itself for one process of a SLURM job.
            "plugins": [*plugins, environments.LightningEnvironment()],
            "default_root_dir": folder,
            "enable_checkpointing": False,
            "enable_progress_bar": False,
            "enable_model_summary": False,
        }
        try:
            trainer = lightning.Trainer(**arguments | ours | overrides)
        except TypeError as error:
            raise InputError(f"lightning.trainer: {error}") from None
        parts.fix_draws()
        with suppress(FitEnded):
            yield trainer


def _trainer_arguments(setting: Setting) -> dict[str, Any]:
    arguments = expand(setting.trainer_args)
    clashes = _SET_BY_REGSWEEP & arguments.keys()
    if clashes:
        raise InputError(
            f"lightning.trainer.{min(clashes)}: regsweep sets this itself; see docs/own-models.md"
        )
    if arguments.get("max_time") or isinstance(arguments.get("val_check_interval"), str | dict):
        raise InputError(
            "lightning.trainer: a limit or interval in time would make results depend on the "
            "machine's speed; give it in steps or epochs"
        )
    if has_target(arguments):
        return instantiate_arguments("lightning.trainer", arguments)
    return dict(arguments)


class _Redirecting(pl.Callback):
    """Keeps what `configure_callbacks` adds out of the user's folders and terminal."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        for callback in trainer.checkpoint_callbacks:
            callback.dirpath = self._folder
        if trainer.progress_bar_callback:
            trainer.progress_bar_callback.disable()


class _SettingUp(pl.Callback):
    def on_fit_start(self, trainer: Any, pl_module: Any) -> None:
        around_next_call(pl_module, "on_fit_start", _then_end())


@contextmanager
def _then_end() -> Iterator[None]:
    yield
    raise FitEnded


def set_up(parts: Parts, device: str) -> None:
    """Takes the module and its data as far into a fit as they go before any batch."""
    with open_trainer(parts, device, [_SettingUp()]) as trainer:
        trainer.fit(parts.module, datamodule=parts.datamodule)
