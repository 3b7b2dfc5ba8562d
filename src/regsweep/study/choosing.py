"""Chooses what to export, on validation scores. Nothing here can reach the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import RegsweepError
from ..results.runs import REGULARISED, Run
from .confirm.finalists import Finalist, refit_params
from .search.live import RunContext, train_to_end
from .tuning import Tuned, all_runs


@dataclass(frozen=True)
class Decision:
    """All that a sweep has chosen.

    Attributes:
        finalists: The best of each arm in which a trial came through, by the arm's name.
        arm: The arm to export.
        exported: The runs whose networks are exported.
        runs: Every run of the study.
    """

    finalists: dict[str, Finalist]
    arm: str
    exported: list[Run]
    runs: list[Run]


def choose(outcomes: Sequence[Tuned], context: RunContext) -> Decision:
    by_arm = {tuned.arm.name: tuned for tuned in outcomes}
    by_arm[REGULARISED].require_best()
    finalists = {name: tuned.best for name, tuned in by_arm.items() if tuned.best}
    loss = context.scheduler.objective.loss
    arm = min(finalists, key=lambda name: loss(finalists[name].validation))
    runs = all_runs(outcomes)
    kind = context.config.export.kind
    if kind == "refit":
        exported = [_refit(finalists[arm], context)]
        runs += exported
    elif kind == "single":
        exported = finalists[arm].runs[:1]
    else:
        exported = finalists[arm].runs
    return Decision(finalists, arm, exported, runs)


def _refit(finalist: Finalist, context: RunContext) -> Run:
    """Trains one network on training and validation rows, for the epochs that its runs kept."""
    trial = finalist.trial
    n_epochs = round(sum(run.kept_epoch for run in finalist.runs) / len(finalist.runs))
    planned = Run(
        name=f"{trial.name}-refit",
        kind="refit",
        arm=trial.arm,
        trial=trial.trial,
        params=refit_params(trial.params, n_epochs),
        seed=trial.seed,
    )
    (run,) = context.scheduler.run([train_to_end([planned], context)])[0]
    if run.state != "complete":
        raise RegsweepError(
            f"the refit did not finish ({run.error}); export.kind=ensemble needs none"
        )
    return run
