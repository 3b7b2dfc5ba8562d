"""Early stopping, and the other ways in which a member's training ends."""

from ..config.member import Member
from ..scoring.objective import Objective
from .progress import Progress


def record_epoch(
    progress: Progress, scores: tuple[float, ...] | None, member: Member, objective: Objective
) -> Progress:
    """Adds an epoch, given its validation score and any training score, or None if it diverged."""
    if scores is None:
        error = f"diverged in epoch {progress.epochs + 1}"
        return progress.model_copy(update={"status": "diverged", "error": error})
    curves = {"val": (*progress.val, scores[0]), "train": (*progress.train, *scores[1:])}
    progress = progress.model_copy(update=curves)
    train = member.setting.train
    n_stale = progress.epochs - progress.kept_epoch(objective, restore_best=True)
    has_stalled = train.patience is not None and n_stale >= train.patience
    if has_stalled or progress.epochs >= train.epochs:
        return progress.model_copy(update={"status": "finished"})
    return progress


def keeps_last_epoch(progress: Progress, member: Member, objective: Objective) -> bool:
    """Says whether the weights as they are now replace the kept ones."""
    return progress.kept_epoch(objective, member.setting.train.restore_best) == progress.epochs
