"""Examines a finalist one regulariser at a time, and rids it of those that do nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....config.catalogue import LIMITS
from ....results.runs import Run, rank_key
from ...search.live import RunContext
from ..finalists import Finalist
from ..gains import Gain, measure_gain
from .experiments import Experiment, pick_strengths, retune_rates, try_removing
from .stand_ins import Swap, try_swaps
from .switches import Params, Switch, find_switches, remove_all
from .variants import OutOfTimeError, Variants

# Each addition is one more choice on the same validation rows, and costs a round of training.
_MOST_ADDITIONS = 2
# This much of the 5% is shared among the comparisons. The rest allows for the finalist's luck on
# the fresh seeds, which it was chosen on and which flatters it against each of its variants.
_RISK = 0.04


@dataclass(frozen=True)
class Ablation:
    """The settings that remain, and the experiments on them.

    Attributes:
        experiments: By regulariser. One that is on has been taken out of `centre` itself, time
            allowing. One that is off was tried on `centre`, or on the settings of an earlier step.
        stand_ins: By the regulariser that each replaces.
        unmeasured: The reason for each regulariser that has no experiment.
    """

    centre: Finalist
    experiments: dict[str, Experiment]
    stand_ins: dict[str, Experiment]
    unmeasured: dict[str, str]
    runs: list[Run]

    @property
    def level(self) -> float:
        """The confidence of each interval, so that all hold together with 95%."""
        return 1 - _RISK / max(1, len(self.experiments) + len(self.stand_ins))


def ablate(
    finalist: Finalist, trials: Sequence[Run], context: RunContext, *, may_change: bool = True
) -> Ablation:
    """Measures the effects around a finalist. `trials` are those of the regularised arm."""
    return _Ablator(finalist, trials, context).run(may_change)


class _Ablator:
    def __init__(self, finalist: Finalist, trials: Sequence[Run], context: RunContext) -> None:
        self._config = context.config
        self._objective = context.scheduler.objective
        self._variants = Variants(finalist, context)
        switches = find_switches(context.config)
        self._switches = [switch for switch in switches if switch.applies_to(finalist.params)]
        complete = [trial for trial in trials if trial.state == "complete"]
        self._trials = sorted(complete, key=lambda trial: rank_key(trial, self._objective))
        self._centre = self._variants.origin
        self._best = self._centre
        self._experiments: dict[str, Experiment] = {}
        self._stand_ins: dict[str, Experiment] = {}
        self._dropped: dict[Switch, Params] = {}
        self._once_idle: set[Switch] = set()
        self._tried: set[Switch] = set()

    def run(self, may_change: bool) -> Ablation:
        # The baseline lacks what the user has asked for, so no regularised setting grows from it.
        may_grow = may_change and all(switch.is_optional for switch in self._off())
        try:
            for n_additions in range(_MOST_ADDITIONS + 1):
                self._remove_each(may_change)
                additions = self._add_each()
                if not may_grow or n_additions == _MOST_ADDITIONS or not self._adopt(additions):
                    break
            self._stand_ins = try_swaps(self._propose_swaps(), self._variants, self._objective)
        except OutOfTimeError:
            pass
        complete = {}
        unmeasured = {}
        for switch in self._switches:
            experiment = self._experiments.get(switch.key)
            if experiment is None:
                unmeasured[switch.key] = "search.timeout left no time"
            elif experiment.is_complete:
                complete[switch.key] = experiment
            else:
                side = "without" if experiment.with_it.is_qualified else "with"
                unmeasured[switch.key] = f"training diverged or failed {side} it"
        return Ablation(self._centre, complete, self._stand_ins, unmeasured, self._variants.runs)

    def _on(self) -> list[Switch]:
        return [switch for switch in self._switches if switch.is_on(self._centre.params)]

    def _off(self) -> list[Switch]:
        return [switch for switch in self._switches if not switch.is_on(self._centre.params)]

    def _remove_each(self, may_drop: bool) -> None:
        """Drops the idle regularisers, cheapest test first, until all that remain are needed."""
        while True:
            if may_drop and self._drop_idle(self._take_out(self._never_bound())):
                continue
            experiments = self._take_out(self._on())
            if may_drop and self._drop_idle(experiments):
                continue
            experiments = retune_rates(experiments, self._variants, self._config, self._objective)
            self._note(experiments)
            if not (may_drop and self._drop_idle(experiments)):
                return

    def _never_bound(self) -> list[Switch]:
        bound = {key for run in self._centre.runs for key in run.bound}
        return [switch for switch in self._on() if switch.key in set(LIMITS) - bound]

    def _take_out(self, switches: Sequence[Switch]) -> list[Experiment]:
        return try_removing(switches, self._centre, self._variants)

    def _drop_idle(self, experiments: Sequence[Experiment]) -> bool:
        """Drops all that are idle or, if they cover for each other, the least useful."""
        idle = [experiment for experiment in experiments if self._is_idle(experiment)]
        if not idle:
            return False
        self._once_idle.update(experiment.switch for experiment in idle)
        idle.sort(key=lambda experiment: self._gain(experiment).mean)
        simplest = idle[0].without_it
        dropped = idle[:1]
        if len(idle) > 1:
            switches = [experiment.switch for experiment in idle]
            (bare,) = self._variants.confirm([remove_all(switches, simplest.params)])
            if bare.is_qualified and self._is_as_good(bare, simplest):
                simplest = bare
                dropped = idle
        for experiment in dropped:
            self._dropped[experiment.switch] = experiment.switch.values_in(self._centre.params)
        self._note(dropped)
        self._move_to(simplest)
        return True

    def _is_idle(self, experiment: Experiment) -> bool:
        if not experiment.is_complete:
            return False
        gain = self._gain(experiment)
        # One that the user has asked for stays as long as it acts at all, even for the worse.
        if not experiment.switch.is_optional and not gain.is_negligible:
            return False
        return self._is_as_good(experiment.without_it, self._centre)

    def _is_as_good(self, simpler: Finalist, other: Finalist) -> bool:
        """Holds it against the best so far as well, so that small losses cannot add up."""
        gains = [measure_gain(side, simpler, self._objective) for side in (other, self._best)]
        return not any(gain.is_worth_keeping for gain in gains)

    def _add_each(self) -> list[Experiment]:
        """Tries, once, each regulariser that is off. Returns the experiments on the centre."""
        switches = [switch for switch in self._off() if switch not in self._tried]
        candidates = {switch: self._strengths_to_try(switch) for switch in switches}
        picks = pick_strengths(candidates, self._centre, self._variants)
        # Dropping a regulariser has already measured it at the strength that it had.
        new = {
            switch: params
            for switch, params in picks.items()
            if switch.values_in(params) != self._dropped.get(switch)
        }
        confirmed = self._variants.confirm(list(new.values()))
        pairs = zip(new, confirmed, strict=True)
        additions = [Experiment(switch, variant, self._centre) for switch, variant in pairs]
        self._tried.update(switches)
        self._note(additions)
        return additions

    def _strengths_to_try(self, switch: Switch) -> list[Params]:
        if switch in self._dropped:
            return [self._dropped[switch], *switch.spread_strengths()]
        trial = next((trial for trial in self._trials if switch.is_on(trial.params)), None)
        if trial is None:
            return switch.spread_strengths()
        return [switch.values_in(trial.params), *switch.spread_strengths()]

    def _adopt(self, additions: Sequence[Experiment]) -> bool:
        """Takes up the best addition, if any clearly helps."""
        helpful = [added for added in additions if added.is_complete and self._gain(added).is_clear]
        if not helpful:
            return False
        best = max(helpful, key=lambda added: self._gain(added).mean)
        # The others helped without this one, which says nothing of how they do beside it.
        for added in helpful:
            if added is not best:
                self._tried.remove(added.switch)
                self._dropped.pop(added.switch, None)
                del self._experiments[added.switch.key]
        self._move_to(best.with_it)
        return True

    def _propose_swaps(self) -> list[Swap]:
        """Suspects those that were idle together, and what the search used for the most useful."""
        removals = [self._experiments[switch.key] for switch in self._on()]
        needed = [
            removal for removal in removals if removal.is_complete and self._gain(removal).is_clear
        ]
        needed.sort(key=lambda removal: -self._gain(removal).mean)
        swaps = []
        for removal in needed:
            for switch in self._off():
                if removal.switch in self._once_idle and switch in self._dropped:
                    swaps.append(Swap(removal, switch, self._dropped[switch]))
                elif removal is needed[0]:
                    trial = self._best_trial_instead(switch, removal)
                    if trial:
                        swaps.append(Swap(removal, switch, switch.values_in(trial.params)))
        return swaps

    def _best_trial_instead(self, switch: Switch, removal: Experiment) -> Run | None:
        """Returns one that has this regulariser in place of the other, and did nearly as well."""
        loss = self._variants.loss
        for trial in self._trials:
            if loss(trial) - loss(self._trials[0]) > self._gain(removal).mean / 2:
                break
            if switch.is_on(trial.params) and not removal.switch.is_on(trial.params):
                return trial
        return None

    def _gain(self, experiment: Experiment) -> Gain:
        return experiment.gain(self._objective)

    def _note(self, experiments: Sequence[Experiment]) -> None:
        self._experiments |= {experiment.switch.key: experiment for experiment in experiments}

    def _move_to(self, centre: Finalist) -> None:
        self._centre = centre
        self._best = min(self._best, centre, key=lambda side: self._objective.loss(side.validation))
        needed = [centre]
        for experiment in self._experiments.values():
            needed += [experiment.with_it, experiment.without_it]
        self._variants.keep_weights_of(needed)
