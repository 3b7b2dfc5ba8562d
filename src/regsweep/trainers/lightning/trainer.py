"""Runs jobs on a user's LightningModule. A finished member's state is its Lightning checkpoint."""

from typing import Any

import numpy as np

from ...data.loaders import UserLoaders
from ..base import Trainer
from ..jobs import HeldOutJob, Inspection, InspectJob, Job, SampleJob, Snapshot, TrainJob
from .chatter import without_repeats
from .fitting import fit_member
from .inspection import inspect_module
from .survey import survey_module
from .testing import score_test_rows


class LightningTrainer(Trainer):
    def inspect(self, job: InspectJob, data: UserLoaders) -> Inspection:
        return inspect_module(job, data, self.device)

    def train(self, job: TrainJob, data: UserLoaders) -> list[Snapshot]:
        return [fit_member(job, data, self.device)]

    def test(self, job: HeldOutJob, data: UserLoaders) -> tuple[dict[str, float], np.ndarray]:
        return score_test_rows(job, data, self.device)

    def run(self, job: Job, data: UserLoaders) -> Any:
        with without_repeats():
            if isinstance(job, SampleJob):
                return survey_module(job, data, self.device)
            return super().run(job, data)
