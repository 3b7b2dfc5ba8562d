"""Shares `search.timeout` out between the search, the confirmation and what follows it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..analysis.wording import format_duration
from ..config import Config
from ..core.errors import InputError
from ..results.workspace import Workspace
from .budget import Budget
from .clock import Clock
from .costs import (
    ConfirmationSize,
    count_effect_runs,
    count_refits,
    count_unpruned,
    expected_share,
    shrinking_confirmations,
)
from .search.arms import Arm, make_arm
from .search.live import RunContext
from .search.rounds import ArmSearch

# The most of the time for training that these may take from the search.
_CONFIRMATION_SHARE = 0.4
_EFFECTS_SHARE = 0.25
# With time for less than this share of their runs, no effect would be measured.
_USEFUL_EFFECTS = 0.25
_MOST_TRIALS = 5_000  # of an arm whose trials are left to the time limit
# Epochs that are left to regsweep shrink until each arm has this many trials and seeds.
_WANTED_TRIALS = 4
_WANTED_SEEDS = 3
_FEWEST_EPOCHS = 3


def fit_to_time(
    config: Config, arms: Sequence[Arm], budget: Budget, command: str
) -> tuple[Config, list[Arm]]:
    """Returns the config and the arms, with what the user left open chosen for the time limit.

    Raises:
        InputError: The limit is too short for any verdict.
    """
    n_epochs = budget.decide(
        "epochs", config.train.epochs, lambda clock: _choose_epochs(config, arms, clock)
    )
    is_open_ended = command == "sweep" and "search.trials" in config.auto
    is_open_ended = bool(budget.decide("open-ended", 0, lambda clock: int(is_open_ended)))
    fitted = []
    for arm in arms:
        if n_epochs != config.train.epochs:
            arm = replace(arm, fixed={"train.epochs": n_epochs} | arm.fixed)
        if is_open_ended and arm.n_trials == config.search.trials:
            arm = make_arm(arm.name, arm.space, arm.fixed, _MOST_TRIALS, config.search.sampler)
        fitted.append(arm)
    budget.n_epochs = n_epochs
    return config.with_values({"train.epochs": n_epochs}), fitted


def has_open_end(arms: Sequence[Arm]) -> bool:
    return any(arm.n_trials == _MOST_TRIALS for arm in arms)


def _choose_epochs(config: Config, arms: Sequence[Arm], clock: Clock) -> int:
    n_epochs = config.train.epochs
    seconds_left = clock.seconds_left()
    if "train.epochs" in config.auto and "train.epochs" not in config.space.dimensions:
        wanted = ConfirmationSize(1, min(config.confirm.seeds, _WANTED_SEEDS))
        n_trials = sum(min(arm.n_trials, _WANTED_TRIALS) for arm in arms)
        seconds = clock.seconds_for(n_trials + wanted.count_runs(arms), n_epochs)
        if seconds > max(0, seconds_left):
            n_fitting = math.floor(n_epochs * seconds_left / seconds)
            n_epochs = max(min(n_epochs, _FEWEST_EPOCHS), n_fitting)
    *_, smallest = shrinking_confirmations(config)
    least = clock.seconds_for(len(arms), n_epochs)
    least += clock.seconds_for(smallest.count_runs(arms), n_epochs)
    if least > seconds_left:
        assert config.search.timeout
        needed = math.ceil(1.2 * (config.search.timeout + least - seconds_left))
        raise InputError(
            f"search.timeout={config.search.timeout:g} is too short for an answer: with the start "
            f"and the files, even one trial of each arm and its fresh seeds need about "
            f"{format_duration(needed)}; give search.timeout={needed} or more, "
            "or lower train.epochs"
        )
    return n_epochs


class Schedule:
    """Lets trials start only while they fit, and then ends all arms at one number of trials.

    That number is recorded, so what follows is as exact as a search with that budget.
    """

    def __init__(
        self, searches: Sequence[ArmSearch], context: RunContext, workspace: Workspace, command: str
    ) -> None:
        self._searches = searches
        self._arms = [search.arm for search in searches]
        self._config = context.config
        self._budget = context.budget
        self._scheduler = context.scheduler
        self._workspace = workspace
        self._n_effect_runs = count_effect_runs(self._config, command)
        self._n_unpruned = [count_unpruned(self._config, arm) for arm in self._arms]
        clock = self._budget.clock
        self._total_seconds = clock.seconds_left() if clock else math.inf
        if workspace.ledger.stopped_at:
            self._stop_at(workspace.ledger.stopped_at)
        self.check()

    def holds_confirmation(self) -> bool:
        """Under a time limit it waits for all searches, since its size depends on what is left."""
        return self._budget.clock is not None and bool(self._unfinished())

    def check(self) -> None:
        clock = self._budget.clock
        unfinished = self._unfinished()
        if clock is None or not unfinished or self._workspace.ledger.stopped_at:
            return
        n_settled = min(search.n_settled for search in unfinished)
        n_allowed = max(1, self._count_affordable(n_settled, clock))
        for search in unfinished:
            search.n_allowed = n_allowed
        if n_allowed == n_settled:
            counts = {search.arm.name: search.n_trials for search in self._searches}
            counts |= {search.arm.name: n_settled for search in unfinished}
            self._workspace.note(stopped_at=counts)
            self._stop_at(counts)

    def confirmation_config(self) -> Config:
        """Returns the config with as many finalists and seeds as there is time for."""
        sizes = list(shrinking_confirmations(self._config))

        def choose(clock: Clock) -> int:
            left = clock.seconds_left()
            share = _CONFIRMATION_SHARE * self._total_seconds
            seconds = min(left, max(share, left - self._seconds_afterwards(clock)))
            return sizes.index(self._largest_confirmation(seconds, clock))

        size = sizes[self._budget.decide("confirmation shrunk by", 0, choose)]
        changes = {"confirm.finalists": size.n_finalists, "confirm.seeds": size.n_seeds}
        return self._config.with_values(changes)

    def _unfinished(self) -> list[ArmSearch]:
        return [search for search in self._searches if search.n_settled < search.n_trials]

    def _stop_at(self, counts: dict[str, int]) -> None:
        for search in self._searches:
            search.n_trials = counts.get(search.arm.name, search.n_trials)
            search.n_allowed = search.n_trials

    def _count_affordable(self, n_settled: int, clock: Clock) -> int:
        """Returns how many trials of each arm can end before the later stages must begin."""
        size = self._largest_confirmation(_CONFIRMATION_SHARE * self._total_seconds, clock)
        reserve = self._seconds_to_confirm(size, clock) + self._seconds_afterwards(clock)
        seconds = clock.seconds_left() - reserve
        if seconds <= 0:
            return n_settled
        worker_seconds = seconds * self._scheduler.executor.n_workers
        worker_seconds += self._scheduler.seconds_under_way()
        n_runs = worker_seconds / max(clock.trial_seconds(self._budget.n_epochs), 1e-9)
        horizon = n_settled + 3 * self._config.search.round_size  # no search looks further ahead
        for index in range(n_settled, horizon):
            for search, n_unpruned in zip(self._searches, self._n_unpruned, strict=True):
                n_runs -= self._share_left(search, index, is_unpruned=index < n_unpruned)
            if n_runs < 0:
                return index
        return horizon

    def _share_left(self, search: ArmSearch, index: int, *, is_unpruned: bool) -> float:
        """Returns the share of a whole run that a trial should still need."""
        if search.has_settled(index) or index >= search.n_trials:
            return 0.0
        share = 1.0 if is_unpruned else expected_share(self._config.search)
        done = search.share_done(index)
        return share - done if done < share else 1 - done

    def _largest_confirmation(self, seconds: float, clock: Clock) -> ConfirmationSize:
        for size in shrinking_confirmations(self._config):
            if self._seconds_to_confirm(size, clock) <= seconds:
                break
        return size

    def _seconds_to_confirm(self, size: ConfirmationSize, clock: Clock) -> float:
        return clock.seconds_for(size.count_runs(self._arms), self._budget.n_epochs)

    def _seconds_afterwards(self, clock: Clock) -> float:
        refit = clock.seconds_for(count_refits(self._config), self._budget.n_epochs)
        effects = clock.seconds_for(self._n_effect_runs, self._budget.n_epochs)
        most = _EFFECTS_SHARE * self._total_seconds
        if most < _USEFUL_EFFECTS * effects:
            return refit
        return refit + min(effects, most)
