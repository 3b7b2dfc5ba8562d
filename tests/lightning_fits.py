"""Fits a module of `lightning_zoo` as regsweep does, and as a plain script does."""

import io
import warnings
from functools import cache
from pathlib import Path

import pytorch_lightning as pl
import torch

import lightning_zoo
from regsweep.config.compose import load_config
from regsweep.config.member import Member
from regsweep.study.kinds.lightning import UserLightning
from regsweep.trainers.jobs import HeldOutJob, Snapshot, TrainJob
from regsweep.trainers.lightning.trainer import LightningTrainer
from regsweep.trainers.progress import Progress

ZOO = lightning_zoo.__file__
SEED = 3
N_EPOCHS = 4
TRAINER = LightningTrainer("cpu")


class _Done:
    def __init__(self, value):
        self.result = lambda: value


class _Executor:
    def share(self, value, path):
        return value

    def submit(self, job, shared):
        return _Done(TRAINER.run(job, shared))


@cache
def _unsearched():
    values = {"model": f"{ZOO}:Plain", "data": f"{ZOO}:Data", "seed": SEED}
    config = load_config(values | {"train.epochs": N_EPOCHS, "train.restore_best": False})
    return config.with_values({"space": {"dimensions": {}}})


def open_kind(model, data="Data", values=None):
    """Opens the module with nothing to search."""
    sources = {"model.source": f"{ZOO}:{model}", "data.source": data and f"{ZOO}:{data}"}
    values = sources | (values or {})
    auto = [key for key in _unsearched().auto if key not in values]
    return open_config(_unsearched().with_values(values | {"auto": auto}))


def open_config(config):
    return UserLightning(config, None, _Executor(), Path("unused"))


def fit(kind, values=None, seed=SEED, **job):
    setting = kind.config.with_values(values or {}).setting
    start = Snapshot(Member(run="test", setting=setting, seed=seed, fold=0), Progress(), None)
    job = {"until": setting.train.epochs} | job
    return TRAINER.run(TrainJob((start,), objective=kind.objective, **job), kind.data)[0]


def score_test_rows(kind, snapshot):
    return TRAINER.run(HeldOutJob(snapshot, kind.objective), kind.data)[0]


def checkpoint_of(snapshot):
    return torch.load(io.BytesIO(snapshot.state))


def weights_of(snapshot):
    return checkpoint_of(snapshot)["state_dict"]


def fit_plainly(model, data="Data", model_args=None, seed=SEED, **arguments):
    """Returns the Trainer of a script that knows nothing of regsweep."""
    pl.seed_everything(seed, workers=True, verbose=False)
    datamodule = getattr(lightning_zoo, data)() if data else None
    module = getattr(lightning_zoo, model)(**model_args or {})
    quiet = dict.fromkeys(["logger", "enable_progress_bar", "enable_model_summary"], False)
    defaults = {"accelerator": "cpu", "max_epochs": N_EPOCHS, "enable_checkpointing": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trainer = pl.Trainer(**quiet | defaults | arguments)
        trainer.fit(module, datamodule=datamodule)
    return trainer


def assert_same_weights(snapshot, trainer, tolerance=0):
    expected = trainer.lightning_module.state_dict()
    torch.testing.assert_close(weights_of(snapshot), expected, rtol=0, atol=tolerance)


def validate(trainer):
    return trainer.validate(trainer.lightning_module, trainer.val_dataloaders, verbose=False)[0]
