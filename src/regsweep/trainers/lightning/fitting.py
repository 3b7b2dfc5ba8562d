"""Trains one member, in one uninterrupted `Trainer.fit`."""

from typing import Any

from ...core.errors import InputError
from ...data.loaders import UserLoaders
from ..jobs import Snapshot, TrainJob
from ..progress import Progress
from .checkpoints import dump_checkpoint, serialise_checkpoint
from .scoring import Scoring
from .setup import FitEnded, Parts, build_parts, open_trainer


def fit_member(job: TrainJob, data: UserLoaders, device: str) -> Snapshot:
    (snapshot,) = job.snapshots
    parts = build_parts(snapshot.member, data)
    fitting = _Fitting(job, parts)
    with open_trainer(parts, device, [fitting]) as trainer:
        trainer.fit(parts.module, datamodule=parts.datamodule)
    if fitting.status == "finished" and fitting.checkpoint is None:
        raise InputError(
            f"{parts.setting.model.source} was never validated; do its dataloaders give batches?"
        )
    state = fitting.checkpoint if fitting.status == "finished" else None
    return Snapshot(snapshot.member, fitting.progress(), state)


class _Fitting(Scoring):
    def __init__(self, job: TrainJob, parts: Parts) -> None:
        super().__init__(parts.treatment, job.objective)
        self._job = job
        self._arguments = parts.arguments
        self._n_judged = 0
        self._weights: str | None = None
        self.checkpoint: bytes | None = None
        self.status = "finished"

    def __reduce__(self) -> Any:
        """A spawned loader process may be sent the whole Trainer, and needs none of this."""
        return object, ()

    def progress(self) -> Progress:
        values: dict[str, Any] = {"status": self.status, "used": self.describe_use()}
        if self.status == "finished":
            values["weights"] = self._weights
            values["bound"] = self.stepping.bound
        if self.status == "diverged":
            values["error"] = f"diverged in epoch {len(self.scores) + 1}"
        return Progress(val=tuple(self.scores), **values)

    def number_epoch(self, trainer: Any) -> int:
        # `StochasticWeightAveraging` adds an epoch, for the statistics of BatchNorm.
        return min(trainer.current_epoch, self.treatment.epochs - 1)

    def keep(self, trainer: Any, epoch: int) -> None:
        checkpoint = dump_checkpoint(trainer) | {"epoch": epoch}
        settings = {
            "model_args": self._arguments,
            "applied": self.treatment.model_dump(mode="json"),
            "used": self.describe_use(),
        }
        self.checkpoint, self._weights = serialise_checkpoint(checkpoint, self._arguments, settings)

    def diverge(self) -> None:
        del self.scores[self._epoch :]
        self._end("diverged")

    def end_epoch(self) -> None:
        if len(self.scores) >= self.treatment.epochs:
            return
        # Epochs before the first validation get their scores all at once.
        while self._n_judged < len(self.scores):
            self._n_judged += 1
            if self._job.prunes(Progress(val=tuple(self.scores[: self._n_judged]))):
                del self.scores[self._n_judged :]
                self._end("pruned")
        if len(self.scores) >= self._job.until:
            self._end("running")

    def _end(self, status: str) -> None:
        self.status = status
        raise FitEnded
