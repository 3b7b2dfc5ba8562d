import math

from regsweep.analysis.importance import measure_importances
from regsweep.results.runs import Run


def importances(sweep):
    trials = [Run(**trial) for trial in sweep.trials[::2]]
    return measure_importances(trials, sweep.config.space, sweep.objective)


def test_the_key_that_decides_the_score_comes_first_even_with_its_best_in_the_middle(make_sweep):
    sweep = make_sweep(200)
    for trial in sweep.trials:
        trial["value"] = abs(math.log(trial["params"]["train.lr_multiplier"] / 7))
    (key, first), (_, second), *_ = importances(sweep).items()
    assert key == "train.lr_multiplier"
    assert first > 0.7 and second < 0.15


def test_pruned_trials_count_as_worse_whatever_their_early_score(make_sweep):
    sweep = make_sweep(200)
    for trial in sweep.trials:
        trial["value"] = 0.5
        if trial["params"]["train.optimizer"] == "sgd":
            trial |= {"state": "pruned", "epochs": 2}
    assert importances(sweep)["train.optimizer"] == 1


def test_equal_scores_give_no_key_any_credit(make_sweep):
    sweep = make_sweep(40)
    for trial in sweep.trials:
        trial["value"] = 0.5
    assert set(importances(sweep).values()) == {0}


def test_too_few_trials_give_no_importances(sweep):
    assert importances(sweep) == {}
