"""Chooses what to recommend, on validation scores. Nothing here can reach the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.errors import RegsweepError
from ..results.runs import CURRENT, REGULARISED, Run
from .confirm.cost import measures_effects
from .confirm.effects.ablation import Ablation, ablate
from .confirm.effects.sharpening import extend_centre, sharpen
from .confirm.extra_seeds import count_seeds_for_verdict, extend
from .confirm.finalists import Finalist, confirm, refit_params
from .confirm.gains import measure_gain
from .search.live import RunContext, train_to_end
from .tuning import Tuned, all_runs

_MOST_TURNS = 3


@dataclass(frozen=True)
class Decision:
    """All that a sweep has chosen.

    Attributes:
        finalists: The best of each arm in which a trial came through, by the arm's name.
        leader: The best of the arms that were searched.
        arm: The arm to recommend: the leader, or the user's module as written.
        exported: The runs whose networks are exported.
        ablation: The experiments on the leader, if there were any.
        runs: Every run of the study.
    """

    finalists: dict[str, Finalist]
    leader: str
    arm: str
    exported: list[Run]
    ablation: Ablation | None
    runs: list[Run]


def choose(outcomes: Sequence[Tuned], context: RunContext) -> Decision:
    by_arm = {tuned.arm.name: tuned for tuned in outcomes}
    by_arm[REGULARISED].require_best()
    finalists = {arm: tuned.best for arm, tuned in by_arm.items() if tuned.best}
    runs = all_runs(outcomes)
    ablation = None
    # More seeds may put other settings in the lead, and the effects must be those of the leader.
    for turn in range(1, _MOST_TURNS + 1):
        leader = _find_leader(finalists, context)
        if ablation and ablation.centre.params == finalists[leader].params:
            break
        n_seeds = max(len(finalist.runs) for finalist in finalists.values())
        if measures_effects(context.config):
            trials = by_arm[REGULARISED].trials
            ablation = ablate(finalists[leader], trials, context, may_change=turn < _MOST_TURNS)
            if ablation.centre.params != finalists[leader].params:
                finalists[REGULARISED] = ablation.centre
            centre = extend_centre(ablation, context)
            if centre.is_qualified:
                ablation = sharpen(ablation, centre, context)
            elif turn < _MOST_TURNS:
                n_seeds = max(n_seeds, len(centre.runs))  # so that its divergence disqualifies it
            runs += ablation.runs + centre.runs
        if turn == 1:
            leader = _find_leader(finalists, context)
            n_seeds = max(n_seeds, count_seeds_for_verdict(finalists, leader, context))
        finalists, new_runs = _bring_to(n_seeds, finalists, by_arm, context)
        runs += new_runs

    leader = _find_leader(finalists, context)
    arm = leader
    if CURRENT in finalists and not _beats(finalists[leader], finalists[CURRENT], context):
        arm = CURRENT
    exported = _runs_to_export(finalists[arm], context)
    distinct = {run.name: run for run in runs + exported}
    return Decision(finalists, leader, arm, exported, ablation, list(distinct.values()))


def _find_leader(finalists: Mapping[str, Finalist], context: RunContext) -> str:
    """Returns the best of the arms that were searched."""
    loss = context.scheduler.objective.loss
    searched = [arm for arm in finalists if arm != CURRENT]
    return min(searched, key=lambda arm: loss(finalists[arm].validation))


def _beats(challenger: Finalist, current: Finalist, context: RunContext) -> bool:
    """A user's working setup is worth changing only for a gain that is neither noise nor tiny."""
    objective = context.scheduler.objective
    if not context.config.confirm.seeds:
        return objective.loss(challenger.validation) < objective.loss(current.validation)
    gain = measure_gain(challenger, current, objective)
    return gain.is_worth_keeping and not gain.is_negligible


def _bring_to(
    n_seeds: int,
    finalists: Mapping[str, Finalist],
    by_arm: Mapping[str, Tuned],
    context: RunContext,
) -> tuple[dict[str, Finalist], list[Run]]:
    """Returns the finalists on equal seeds, so many if there is time, and all their runs.

    One that diverges on a new seed gives way to its arm's next best.
    """
    settled = {}
    runs = []
    for arm, finalist in extend(finalists, n_seeds, context).items():
        runs += finalist.runs
        if finalist.is_qualified:
            settled[arm] = finalist
            continue
        task = confirm(by_arm[arm].trials, context, n_seeds=len(finalist.runs))
        best, confirmations = context.scheduler.run([task])[0]
        runs += confirmations
        if arm == REGULARISED:
            best = replace(by_arm[arm], best=best, confirmations=confirmations).require_best()
        if best:
            settled[arm] = best
    n_common = min(len(finalist.runs) for finalist in settled.values())
    return {arm: replace(best, runs=best.runs[:n_common]) for arm, best in settled.items()}, runs


def _runs_to_export(finalist: Finalist, context: RunContext) -> list[Run]:
    config = context.config
    if config.export.kind == "refit":
        return [_refit(finalist, context)]
    if config.export.kind == "single":
        return finalist.runs[:1]
    # Extra seeds serve the verdict. The model's size stays what the user has asked for.
    return finalist.runs[: config.confirm.seeds or 1]


def _refit(finalist: Finalist, context: RunContext) -> Run:
    """Trains one network on training and validation rows, for the epochs that its runs kept."""
    template = finalist.template
    n_epochs = round(sum(run.kept_epoch for run in finalist.runs) / len(finalist.runs))
    planned = Run(
        name=f"{template.name}-refit",
        kind="refit",
        arm=template.arm,
        trial=template.trial,
        params=refit_params(template.params, n_epochs),
        seed=template.seed,
    )
    (run,) = context.scheduler.run([train_to_end([planned], context)])[0]
    if run.state != "complete":
        raise RegsweepError(
            f"the refit did not finish ({run.error}); export.kind=ensemble needs none"
        )
    return run
