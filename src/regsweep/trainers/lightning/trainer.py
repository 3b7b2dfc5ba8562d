"""Runs jobs on a user's LightningModule. A member's state is its Lightning checkpoints."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from ...core.errors import InputError
from ...data.loaders import UserLoaders
from ...regularisers.update import name_bound_limits
from ..base import Trainer
from ..generators import seed_generators
from ..jobs import HeldOutJob, Inspection, InspectJob, Job, SampleJob, Snapshot, TrainJob
from .chatter import without_repeats
from .checkpoints import pack_files, unpack_files
from .fitting import Fitting
from .inspection import inspect_own
from .logged import find_test_score, name_on_test
from .sample import sample_own_data
from .setup import build_parts, make_trainer

NOW, KEPT, DIGEST = "now.ckpt", "kept.ckpt", "kept.sha256"


@without_repeats()
def train_own(job: TrainJob, data: UserLoaders, device: str) -> list[Snapshot]:
    (snapshot,) = job.snapshots
    member, parts = snapshot.member, build_parts(snapshot.member, data)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in unpack_files(snapshot.state).items() if snapshot.state else ():
            (folder / file).write_bytes(content)
        fitting = Fitting(job, snapshot, parts, folder / KEPT)
        trainer = make_trainer(
            parts, data, device, name, fitting, max_epochs=member.setting.train.epochs
        )
        # The checkpoint is this study's own, and its hyperparameters may hold anything.
        resumed = {"ckpt_path": folder / NOW, "weights_only": False} if snapshot.state else {}
        trainer.fit(parts.module, datamodule=parts.datamodule, **resumed)
        if (
            fitting.progress.epochs == snapshot.progress.epochs
            and fitting.progress.status == "running"
        ):
            raise InputError(
                f"{member.setting.model.source} trained no epoch; "
                "does its train_dataloader give batches?"
            )
        if fitting.weights:
            (folder / DIGEST).write_text(fitting.weights)
        bound = snapshot.progress.bound or name_bound_limits(fitting.regularising.bound)
        changes: dict[str, Any] = {"bound": bound}
        if fitting.progress.status == "diverged":
            files = []
        elif fitting.progress.status == "finished" or trainer.should_stop:
            files, changes = (
                [KEPT],
                changes | {"status": "finished", "weights": (folder / DIGEST).read_text()},
            )
        else:
            trainer.save_checkpoint(folder / NOW)
            files = [NOW, KEPT, DIGEST]
        state = (
            pack_files({file: (folder / file).read_bytes() for file in files}) if files else None
        )
    return [Snapshot(member, fitting.progress.model_copy(update=changes), state)]


class RowScores:
    """Collects a test step's `row_scores`: one number per row, whose mean is the test metric."""

    def __init__(self) -> None:
        self.batches: list[np.ndarray] = []

    def on_test_batch_end(self, trainer: Any, module: Any, output: Any, *_: Any, **__: Any) -> None:
        if isinstance(output, dict) and "row_scores" in output:
            self.batches.append(
                torch.as_tensor(output["row_scores"]).double().cpu().numpy().ravel()
            )

    on_validation_batch_end = on_test_batch_end


@without_repeats()
def test_own(
    job: HeldOutJob, data: UserLoaders, device: str
) -> tuple[dict[str, float], np.ndarray]:
    """Returns the logged test metrics, and the objective's terms: by row, or just one."""
    assert job.snapshot.state
    parts, rows, metric = build_parts(job.snapshot.member, data), RowScores(), job.objective.name
    with TemporaryDirectory() as folder:
        checkpoint = Path(folder, KEPT)
        checkpoint.write_bytes(unpack_files(job.snapshot.state)[KEPT])
        trainer = make_trainer(parts, data, device, folder, rows)
        seed_generators("own test")
        if parts.overrides(parts.module, "test_step"):
            evaluate, name = trainer.test, data.test_metric or name_on_test(metric)
        else:
            _validate_on_test_rows(parts.loaders)
            evaluate, name = trainer.validate, metric
        evaluate(
            parts.module,
            datamodule=parts.datamodule,
            ckpt_path=checkpoint,
            verbose=False,
            weights_only=False,
        )
    scores = {key: float(value) for key, value in trainer.callback_metrics.items()}
    score = scores.pop(find_test_score(name, scores))
    terms = np.concatenate(rows.batches) if rows.batches else np.zeros(1)
    return {metric: score} | scores, terms - terms.mean() + score


def _validate_on_test_rows(loaders: Any) -> None:
    setup = loaders.setup
    loaders.setup = lambda stage: setup("test")
    loaders.val_dataloader = loaders.test_dataloader


class LightningTrainer(Trainer):
    def inspect(self, job: InspectJob, data: UserLoaders) -> Inspection:
        return inspect_own(job, data, self.device)

    def train(self, job: TrainJob, data: UserLoaders) -> list[Snapshot]:
        return train_own(job, data, self.device)

    def test(self, job: HeldOutJob, data: UserLoaders) -> tuple[dict[str, float], np.ndarray]:
        return test_own(job, data, self.device)

    def run(self, job: Job, data: UserLoaders) -> Any:
        if isinstance(job, SampleJob):
            return sample_own_data(job.member, data)
        return super().run(job, data)
