"""Runs a finished member over the test rows."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from ...config.member import Member
from ...data.loaders import UserLoaders
from ..generators import seed_generators
from ..jobs import HeldOutJob
from .logged import find_test_score, name_on_test
from .rows import flatten_loaders
from .setup import Parts, build_parts, defines, open_trainer, set_up


class _RowScores(pl.Callback):
    """Collects a step's `row_scores`: one number per row, whose mean is the test metric."""

    def __init__(self) -> None:
        self.by_loader: dict[int, list[np.ndarray]] = {}

    def on_test_batch_end(
        self,
        trainer: Any,
        pl_module: Any,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        if isinstance(outputs, dict) and "row_scores" in outputs:
            scores = torch.as_tensor(outputs["row_scores"]).double().cpu().numpy().ravel()
            self.by_loader.setdefault(dataloader_idx, []).append(scores)

    on_validation_batch_end = on_test_batch_end

    def terms(self, name: str, score: float) -> np.ndarray:
        """Returns the rows' terms of the score that was logged under a name, or just one."""
        _, has_index, index = name.rpartition("/dataloader_idx_")
        loaders = [int(index)] if has_index else list(self.by_loader)
        batches = [batch for loader in loaders for batch in self.by_loader.get(loader, [])]
        terms = np.concatenate(batches) if batches else np.zeros(1)
        return terms - terms.mean() + score


def score_test_rows(
    job: HeldOutJob, data: UserLoaders, device: str
) -> tuple[dict[str, float], np.ndarray]:
    """Returns the logged test metrics, with the objective's under its own name, and its terms."""
    assert job.snapshot.state
    parts = _ready_to_test(job.snapshot.member, data, device)
    rows = _RowScores()
    metric = job.objective.name
    with open_trainer(parts, device, [rows]) as trainer:
        checkpoint = Path(trainer.default_root_dir, "kept.ckpt")
        checkpoint.write_bytes(job.snapshot.state)
        seed_generators("own test")
        # The checkpoint is this study's own, and its hyperparameters may hold anything.
        name = _evaluate(trainer, parts, metric, data, ckpt_path=checkpoint, weights_only=False)
    scores = {key: float(value) for key, value in trainer.callback_metrics.items()}
    score = scores.pop(name)
    return {metric: score} | scores, rows.terms(name, score)


def try_test_step(member: Member, metric: str, data: UserLoaders, device: str) -> None:
    """Tests on validation rows, since mending a fault after the search would start a new study."""
    parts = _ready_to_test(member, data, device)
    loaders = parts.loaders
    stand_in = flatten_loaders(loaders.val_dataloader())[0]
    make_test_loaders = loaders.test_dataloader
    loaders.test_dataloader = _StandIn(stand_in, make_test_loaders)
    with open_trainer(parts, device, [], **few_batches(parts, "test", "val")) as trainer:
        _evaluate(trainer, parts, metric, data)


def few_batches(parts: Parts, *splits: str) -> dict[str, int]:
    """Limits evaluation as Lightning's sanity check does, unless the user has switched that off."""
    if parts.setting.trainer_args.get("num_sanity_val_steps") == 0:
        return {}
    return {f"limit_{split}_batches": 2 for split in splits}


class _StandIn:
    """Is a `test_dataloader` that gives one other loader in place of each of its own."""

    def __init__(self, loader: Any, make_loaders: Any) -> None:
        self._loader = loader
        self._make_loaders = make_loaders

    def __call__(self) -> Any:
        n_loaders = len(flatten_loaders(self._make_loaders()))
        return self._loader if n_loaders == 1 else [self._loader] * n_loaders


def _ready_to_test(member: Member, data: UserLoaders, device: str) -> Parts:
    """A script tests after it has fitted, so its `setup("test")` may count on `setup("fit")`."""
    parts = build_parts(member, data)
    set_up(parts, device)
    return parts


def _evaluate(trainer: Any, parts: Parts, metric: str, data: UserLoaders, **options: Any) -> str:
    """Returns the name under which the score has been logged."""
    if defines(parts.module, "test_step"):
        trainer.test(parts.module, datamodule=parts.datamodule, verbose=False, **options)
        return find_test_score(data.test_metric or name_on_test(metric), trainer.callback_metrics)
    loaders = parts.loaders
    loaders.val_dataloader = loaders.test_dataloader
    loaders.setup = partial(_set_up_for_test, loaders.setup)
    trainer.validate(parts.module, datamodule=parts.datamodule, verbose=False, **options)
    return find_test_score(metric, trainer.callback_metrics)


def _set_up_for_test(setup: Any, stage: str) -> None:
    setup(stage="test")
