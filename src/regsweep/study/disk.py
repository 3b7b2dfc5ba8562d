"""Which weights are kept, while a study runs and after it, and whether they fit on the disk."""

import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..config import Config
from ..core.errors import InputError
from ..core.files import LARGE_BYTES
from ..results.integrity import exported_runs
from ..results.members import MemberStore
from ..results.runs import Run, is_supplementary, rank_key
from ..results.study import Study
from ..scoring.objective import Objective
from .confirm.cost import measures_effects
from .confirm.effects.switches import find_switches
from .search.arms import Arm

# A paused member holds its weights, those of its best epoch, and up to two of the optimiser's.
_PAUSED_SIZE = 4
# Beyond this much in all, a large network's variants and extra seeds do not wait for the test
# rows. They are deleted, and trained again when their turn comes.
_ROOM_BYTES = 10**9


class WeightKeeper:
    """Deletes the weights of runs as soon as they cannot be chosen.

    It decides nothing: weights that are wanted after all are trained again, to the same bits.
    """

    def __init__(self, members: MemberStore, config: Config, objective: Objective) -> None:
        self._members = members
        self._config = config
        self._n_seeds = config.confirm.seeds
        self._objective = objective
        self._seen: set[str] = set()
        self._seeds: dict[tuple[str, int], list[Run]] = defaultdict(list)
        self._leaders: dict[str, list[Run]] = {}

    def update(self, run: Run) -> None:
        if run.state != "complete" or run.name in self._seen:
            return
        self._seen.add(run.name)
        if run.kind == "trial" and self._n_seeds:  # its fresh seeds will stand for it
            self._discard([run])
        elif run.kind == "trial":
            self._compete([run])
        elif self._members.size(run.members[0]) <= LARGE_BYTES:
            return
        elif is_supplementary(run, self._config):
            if self._members.total_size() > _find_room(self._config):
                self._discard([run])
        elif run.kind == "confirmation":
            seeds = self._seeds[run.arm, run.trial]
            seeds.append(run)
            if len(seeds) == self._n_seeds:
                self._compete(list(seeds))

    def _compete(self, runs: list[Run]) -> None:
        leader = self._leaders.setdefault(runs[0].arm, runs)
        if leader is not runs:
            better, worse = sorted((leader, runs), key=self._rank)
            self._leaders[runs[0].arm] = better
            self._discard(worse)

    def _rank(self, runs: list[Run]) -> tuple[object, ...]:
        mean = fmean(run.value for run in runs if run.value is not None)
        return self._objective.loss(mean), rank_key(runs[0], self._objective)

    def _discard(self, runs: list[Run]) -> None:
        for run in runs:
            for key in run.members:
                self._members.discard_state(key)


def _find_room(config: Config) -> float:
    # Under a time limit, time is the scarcer, and none is set aside for training anything twice.
    return _ROOM_BYTES if config.search.timeout is None else math.inf


def list_kept_members(study: Study, members: MemberStore) -> list[str]:
    """Returns the members whose weights a results folder keeps.

    Of small networks, those are all that were tested. Of large ones, they are the exported ones,
    and one of each choice where the report looks inside it. `replay` can train any other again.
    """
    chosen = study.chosen_runs()
    keys = [key for run in study.runs if run.name in chosen for key in run.members]
    if all(members.size(key) <= LARGE_BYTES for key in keys):
        return keys
    kept = []
    if study.summary:
        exported = [key for run in exported_runs(study) for key in run.members]
        kept += exported[: study.summary.exported.n_networks]
        choices = [study.summary.best, study.summary.baseline]
    else:
        assert study.comparison
        choices = [row.best for row in study.comparison.rows]
    if study.comparison or study.config.capabilities.builds_layers:
        firsts = {choice.runs[0] for choice in choices if choice}
        kept += [run.members[0] for run in study.runs if run.name in firsts]
    return list(dict.fromkeys(kept))


def estimate_disk(
    config: Config, arms: Sequence[Arm], n_weight_bytes: int, n_folds_per_run: int
) -> tuple[int, int]:
    """Returns about how many bytes of weights a study holds at its fullest, and at its end."""
    confirm = config.confirm
    is_large = n_weight_bytes > LARGE_BYTES
    run_bytes = n_weight_bytes * n_folds_per_run
    n_seeds = max(1, confirm.seeds)
    n_extra = confirm.extra_seeds if confirm.seeds and len(arms) > 1 else 0

    exported = n_weight_bytes
    if config.export.kind == "ensemble":
        exported = (n_seeds + n_extra) * run_bytes
    at_end = exported
    if not is_large:
        at_end += (len(arms) - 1) * (n_seeds + n_extra) * run_bytes
    elif config.capabilities.builds_layers:
        at_end += (len(arms) - 1) * n_weight_bytes

    n_paused = 0
    if config.search.pruner == "halving" and config.capabilities.pauses:
        n_paused = sum(min(arm.n_trials, config.search.round_size) for arm in arms)
    n_finalists = sum(min(arm.n_trials, confirm.finalists) for arm in arms)
    n_variants = len(find_switches(config)) if measures_effects(config) else 0
    supplementary = (n_variants * n_seeds + len(arms) * n_extra) * run_bytes
    if is_large:  # each arm's leader, and either a challenger or what is exported
        leaders = len(arms) * n_seeds * run_bytes
        challenger = n_seeds * run_bytes if n_finalists > len(arms) else 0
        waiting = min(leaders + supplementary, max(leaders, _find_room(config)))
        confirming = max(leaders + challenger, int(waiting) + exported)
    else:
        confirming = n_finalists * n_seeds * run_bytes + supplementary
    return max(n_paused * _PAUSED_SIZE * run_bytes, confirming, at_end), at_end


def check_disk(
    config: Config,
    arms: Sequence[Arm],
    n_weight_bytes: int,
    n_folds_per_run: int,
    workspace: Path,
    out: Path,
) -> str:
    """Refuses a study whose weights cannot fit, or returns a line that says what they will take.

    Args:
        n_weight_bytes: The size of one member's weights.
    """
    at_peak, at_end = estimate_disk(config, arms, n_weight_bytes, n_folds_per_run)
    held = MemberStore(workspace / "members").total_size()
    for place, needed in ((workspace, at_peak - held), (out, at_end)):
        existing = next(path for path in (place, *place.absolute().parents) if path.exists())
        free = shutil.disk_usage(existing).free
        if needed > free:
            raise InputError(
                f"this study needs about {_format_bytes(needed)} for weights, and the disk of "
                f"{place} has {_format_bytes(free)} free; make room, work in a folder on another "
                "disk, or lower search.round_size, confirm.finalists or confirm.seeds"
            )
    return (
        f"Expected disk: up to {_format_bytes(at_peak)} of weights while it runs, "
        f"and at most {_format_bytes(at_end)} when it has finished"
    )


def _format_bytes(n_bytes: int) -> str:
    if n_bytes >= 1e9:
        return f"{n_bytes / 1e9:,.1f} GB"
    return f"{max(1, round(n_bytes / 1e6))} MB"
