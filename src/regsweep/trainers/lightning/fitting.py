"""One stretch of fitting a user's LightningModule. Its `on_*` methods are a callback."""

import hashlib
import math
import time
from pathlib import Path
from typing import Any

import torch

from ...core.errors import InputError
from ...core.seeds import derive_seed
from ..generators import seed_generators
from ..jobs import Snapshot, TrainJob
from ..stacked.module import serialise
from ..stopping import keeps_last_epoch, record_epoch
from .logged import find_logged
from .regularising import Regularising
from .setup import Parts


class Fitting:
    """Seeds every epoch afresh, so that where a run was paused makes no difference to it.

    Attributes:
        kept: Where the checkpoint of the kept epoch lies.
        weights: The SHA-256 of its weights, if it was written in this stretch.
    """

    def __init__(self, job: TrainJob, snapshot: Snapshot, parts: Parts, kept: Path) -> None:
        self._job = job
        self._member = snapshot.member
        self._deadline = time.monotonic() + job.seconds
        self._first_epoch = snapshot.progress.epochs
        self._generators = torch.Generator(), torch.Generator()
        self.progress = snapshot.progress
        self.kept = kept
        self.weights: str | None = None
        self._seed_loaders(self._first_epoch)
        self._take_over_shuffling(parts.loaders)
        self._follow_epoch_end(parts.module)

    def on_fit_start(self, trainer: Any, module: Any) -> None:
        self.regularising = Regularising(trainer, module, self._member)

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        seed_generators("own epoch", self._member.seed, trainer.current_epoch)
        # The first epoch's loader has been started already.
        if trainer.current_epoch > self._first_epoch:
            self._seed_loaders(trainer.current_epoch)

    def on_train_batch_start(self, *_: Any) -> None:
        self.regularising.start_training_batch()

    def on_train_batch_end(self, *_: Any) -> None:
        self.regularising.dropout.start_pass(None)

    def on_before_optimizer_step(
        self, trainer: Any, module: Any, optimiser: torch.optim.Optimizer
    ) -> None:
        self.regularising.before_step_(optimiser)

    def _follow_epoch_end(self, module: Any) -> None:
        """A callback would come before the module's hook, which may log or change the weights."""
        module_hook = module.on_train_epoch_end

        def both() -> None:
            module_hook()
            self._end_epoch(module.trainer, module)

        module.on_train_epoch_end = both

    def _end_epoch(self, trainer: Any, module: Any) -> None:
        objective = self._job.objective
        name = find_logged(objective.name, trainer.callback_metrics)
        if name is None:
            logged = ", ".join(trainer.callback_metrics) or "nothing"
            raise InputError(
                f"metric={objective.name}: the module logs {logged}; "
                "set metric to a validation score"
            )
        score = float(trainer.callback_metrics[name])
        self.progress = record_epoch(
            self.progress, (score,) if math.isfinite(score) else None, self._member, objective
        )
        if math.isfinite(score) and keeps_last_epoch(self.progress, self._member, objective):
            trainer.save_checkpoint(self.kept)
            self.weights = digest_weights(module)
        is_paused = self.progress.epochs >= self._job.until or time.monotonic() > self._deadline
        if is_paused or self.progress.status != "running":
            # `should_stop` is left to the module's own callbacks, so that it tells
            # when they have ended the run.
            trainer.fit_loop.max_epochs = self.progress.epochs

    def _seed_loaders(self, epoch: int) -> None:
        for index, generator in enumerate(self._generators):
            generator.manual_seed(derive_seed("order", self._member.seed, epoch, index))

    def _take_over_shuffling(self, owner: Any) -> None:
        make_loader = owner.train_dataloader

        def seeded() -> Any:
            loader = make_loader()
            for part, generator in zip(
                (loader, getattr(loader, "sampler", None)), self._generators, strict=True
            ):
                if part is not None and hasattr(part, "generator"):
                    part.generator = generator
            return loader

        owner.train_dataloader = seeded


def digest_weights(module: torch.nn.Module) -> str:
    return hashlib.sha256(serialise(module.state_dict())).hexdigest()
