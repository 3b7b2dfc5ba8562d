"""Follows a fit's validation scores, and says which weights to keep."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...core.errors import InputError
from ...scoring.objective import Objective
from ..progress import Progress
from .digests import digest_of
from .logged import find_logged
from .regularising import Regularising
from .treatment import Treatment
from .wrapping import around_next_call


class Scoring(Regularising):
    """Gives each epoch a score, and draws no random number.

    An epoch with several validations gets the best of them, or the last without `restore_best`.
    One without any repeats the score before it. Weights that the fit ends with, and that no
    validation has seen, such as those of `StochasticWeightAveraging`, are validated once more and
    count towards the last epoch.

    Attributes:
        scores: By epoch, up to the last that has been validated or has ended.
    """

    def __init__(self, treatment: Treatment, objective: Objective) -> None:
        super().__init__(treatment)
        self.objective = objective
        self.scores: list[float] = []
        self._epoch = 0
        self._scored_epoch = -1
        self._has_new_score = False
        self._is_validated = False

    def keep(self, trainer: Any, epoch: int) -> None:
        """Is called when the weights as they are now replace the kept ones."""

    def diverge(self) -> None:
        """Is called for a score that is no finite number."""

    def end_epoch(self) -> None:
        """Is called when `scores` has grown by a whole epoch."""

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        # It must see the weights before another callback changes them.
        trainer.callbacks = [self, *(other for other in trainer.callbacks if other is not self)]

    def on_train_epoch_start(self, trainer: Any, pl_module: Any) -> None:
        self._epoch = self.number_epoch(trainer)

    def number_epoch(self, trainer: Any) -> int:
        return trainer.current_epoch

    def on_validation_end(self, trainer: Any, pl_module: Any) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._has_new_score = True
            self._is_validated = True

    def on_train_batch_start(self, trainer: Any, *_: Any) -> None:
        super().on_train_batch_start(trainer)
        if self._has_new_score and find_logged(self.objective.name, trainer.callback_metrics):
            self._take_score(trainer)
        self._is_validated = False

    def on_train_epoch_end(self, trainer: Any, pl_module: Any) -> None:
        # The module's own hook comes after a callback's, and may still log the score.
        around_next_call(pl_module, "on_train_epoch_end", self._then_end_epoch(trainer))

    def on_train_end(self, trainer: Any, pl_module: Any) -> None:
        weights = digest_of(pl_module.state_dict())
        around_next_call(pl_module, "on_train_end", self._then_end_fit(trainer, weights))

    @contextmanager
    def _then_end_epoch(self, trainer: Any) -> Iterator[None]:
        yield
        if self._has_new_score:
            self._take_score(trainer)
        if not self.scores:
            return
        self.scores += self.scores[-1:] * (self._epoch + 1 - len(self.scores))
        progress = Progress(val=tuple(self.scores))
        n_stale = progress.epochs - progress.kept_epoch(self.objective, restore_best=True)
        if self.treatment.patience is not None and n_stale >= self.treatment.patience:
            trainer.fit_loop.max_epochs = trainer.current_epoch + 1
        elif not trainer.should_stop:
            self.end_epoch()

    @contextmanager
    def _then_end_fit(self, trainer: Any, weights: str) -> Iterator[None]:
        yield
        has_changed = digest_of(trainer.lightning_module.state_dict()) != weights
        if trainer.enable_validation and (has_changed or not self._is_validated):
            # `Trainer.validate` would run `setup` again, which may rebuild layers or splits.
            trainer.validating = True
            trainer.fit_loop.epoch_loop.val_loop.run()
            trainer.training = True
            self._take_score(trainer)
        if not self.treatment.restore_best:
            self.keep(trainer, self._epoch)
        self.end_fit(trainer)

    def end_fit(self, trainer: Any) -> None:
        """Is called after the last `keep`."""

    def _take_score(self, trainer: Any) -> None:
        self._has_new_score = False
        score = self._read_score(trainer)
        if not math.isfinite(score):
            self.diverge()
            return
        loss = self.objective.loss
        is_best = all(loss(score) < loss(earlier) for earlier in self.scores)
        if not self.scores:
            # A hair worse, so that no epoch before the first validation passes for the best.
            worse = -math.inf if self.objective.higher_is_better else math.inf
            self.scores = [math.nextafter(score, worse)] * self._epoch
        if self.treatment.restore_best and self._scored_epoch == self._epoch:
            score = min(score, self.scores[-1], key=loss)
        self.scores[self._epoch :] = [score]
        self._scored_epoch = self._epoch
        if self.treatment.restore_best and is_best:
            self.keep(trainer, self._epoch)

    def _read_score(self, trainer: Any) -> float:
        name = find_logged(self.objective.name, trainer.callback_metrics)
        if name is None:
            raise not_logged(self.objective.name, trainer)
        return float(trainer.callback_metrics[name])


def not_logged(metric: str, trainer: Any) -> InputError:
    logged = ", ".join(trainer.callback_metrics) or "nothing"
    return InputError(
        f"metric={metric}: the module logs {logged}; set metric to a validation score"
    )
