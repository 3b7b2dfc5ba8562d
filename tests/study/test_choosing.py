from types import SimpleNamespace

import pytest

from regsweep.config.space import Space
from regsweep.results.runs import Run
from regsweep.scoring.objective import Objective
from regsweep.study.choosing import choose
from regsweep.study.confirm.finalists import Finalist
from regsweep.study.search.arms import Arm
from regsweep.study.tuning import Tuned
from support import default_config


def tuned(arm, score):
    trial = Run(
        name=arm, kind="trial", arm=arm, trial=0, params={}, seed=0, state="complete", value=score
    )
    return Tuned(Arm(arm, Space(dimensions={}), {}, 1), [trial], [], Finalist(trial, [trial]))


@pytest.mark.parametrize(("higher_is_better", "arm"), [(False, "baseline"), (True, "regularised")])
def test_arms_are_known_by_name_and_the_best_on_validation_is_exported(higher_is_better, arm):
    objective = Objective(name="score", higher_is_better=higher_is_better)
    context = SimpleNamespace(
        config=default_config(), scheduler=SimpleNamespace(objective=objective)
    )
    decision = choose([tuned("baseline", 0.4), tuned("regularised", 0.5)], context)
    assert decision.finalists["regularised"].validation == 0.5
    assert decision.arm == decision.exported[0].arm == arm
