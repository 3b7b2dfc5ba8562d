"""Before any training: checks that the search can work, and says how long it should take."""

import math
from collections.abc import Sequence

from ..analysis.wording import format_duration, metric_label
from ..config import Config
from ..config.member import Member
from ..config.space import Choices
from ..executors.scheduler import Scheduler
from ..results.runs import BASELINE
from ..trainers.jobs import Inspection, InspectJob
from .search.arms import Arm
from .search.points import recipe_points
from .terminal import Terminal

# The keys whose effect shows within a step or two, and which a model can fail to heed.
_CHECKED = ("reg.dropout.input", "reg.dropout.hidden", "model.args.")
_LEEWAY_PASSES = 0.2  # about this share of the trials passes a rung by the leeway alone


def count_epochs(config: Config, arms: Sequence[Arm]) -> tuple[float, float]:
    """Returns the epochs that search and confirmation should take, if no run stops early."""
    search = config.search
    edges = [0, *(sorted(search.rungs) if search.pruner == "halving" else []), 1]
    passing = min(1, search.keep + _LEEWAY_PASSES * search.leeway)
    share = sum((edges[rung + 1] - edges[rung]) * passing**rung for rung in range(len(edges) - 1))
    searching = confirming = 0.0
    for arm in arms:
        n_whole = min(arm.n_trials, max(1, len(recipe_points(arm.space))))
        searching += n_whole + (arm.n_trials - n_whole) * share
        confirming += (
            min(1 if arm.refit else config.confirm.finalists, arm.n_trials) * config.confirm.seeds
        )
    return searching * config.train.epochs, confirming * config.train.epochs


def announce_plan(
    config: Config, arms: Sequence[Arm], scheduler: Scheduler, terminal: Terminal
) -> Inspection:
    executor = scheduler.executor
    counts = ", ".join(f"{arm.n_trials} {arm.name}" for arm in arms)
    searched = sorted({key for arm in arms for key in arm.space.dimensions})
    metric = metric_label(scheduler.objective.name)
    terminal.say(
        f"Trials: {counts}; up to {config.train.epochs} epochs each, scored by validation {metric}",
        *([f"Searching: {', '.join(searched)}"] if searched else []),
    )
    baseline = next((_member(config, arm.fixed) for arm in arms if arm.name == BASELINE), None)
    job = InspectJob(_member(config, {}), scheduler.objective, _variations(config, arms), baseline)
    with terminal.waiting("checking the model"):
        (inspection,) = scheduler.call([job], scheduler.shared)
    seconds = (
        inspection.epoch_seconds
        * sum(count_epochs(config, arms))
        * scheduler.dataset.n_folds_per_run
        / executor.n_workers
    )
    workers = f"{executor.n_workers} {executor.device} worker"
    if executor.n_workers > 1:
        workers += "s"
    duration = f"about {format_duration(max(1, seconds))}" if math.isfinite(seconds) else "unknown,"
    terminal.say(f"Expected time: {duration} on {workers}")
    return inspection


def _variations(config: Config, arms: Sequence[Arm]) -> dict[str, tuple[Member, Member]]:
    pairs = {}
    for key, dimension in (item for arm in arms for item in arm.space.dimensions.items()):
        if isinstance(dimension, Choices):
            first, last = dimension.choices[0], dimension.choices[-1]
        else:
            first, last = dimension.ends
        if key.startswith(_CHECKED) and first != last and config.search.check_effect:
            pairs[key] = _member(config, {key: first}), _member(config, {key: last})
    if config.reg.dropout.hidden and not config.capabilities.builds_layers:
        pairs["reg.dropout.hidden"] = (
            _member(config, {"reg.dropout.hidden": 0}),
            _member(config, {}),
        )
    return pairs


def _member(config: Config, values: dict[str, object]) -> Member:
    return Member(
        run="inspection", setting=config.with_values(values).setting, seed=config.seed, fold=0
    )
