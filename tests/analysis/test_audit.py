import shlex

import pytest

from regsweep.analysis.audit import audit
from regsweep.config.compose import load_config
from regsweep.config.overrides import parse_words
from regsweep.scoring.objective import Objective


def audit_lines(sweep):
    findings, _ = audit(sweep.evidence())
    return [str(finding) for finding in findings]


def only_warning(sweep):
    """Returns the one line that has an override, and the config which that override gives."""
    (line,) = [line for line in audit_lines(sweep) if " Try " in line]
    return line, load_config(parse_words(shlex.split(line.partition(" Try ")[2])))


def test_a_healthy_sweep_only_hears_how_optimistic_its_search_was(sweep):
    sweep.fresh["regularised"]["value"] = 0.52
    sweep.test_by_seed["regularised"] = (0.53, 0.53)
    assert audit_lines(sweep) == [
        "The search's best score, 0.5, overstated the fresh seeds' (0.52) by 0.02 "
        "and the test rows' (0.53) by 0.03."
    ]


def test_a_search_that_flatters_much_is_told_to_use_folds(sweep):
    sweep.trials[2]["value"] = 0.3
    line, config = only_warning(sweep)
    assert "0.3, overstated the fresh seeds' (0.5) by 0.2" in line
    assert config.data.folds == 5


def test_optimism_follows_the_direction_of_the_metric(sweep):
    sweep.objective = Objective(name="accuracy", higher_is_better=True)
    sweep.test_by_seed["regularised"] = (0.6, 0.6)
    *_, line = audit_lines(sweep)
    assert (
        "0.51, overstated the fresh seeds' (0.5) by 0.01 "
        "and understated the test rows' (0.6) by 0.09"
    ) in line


@pytest.mark.parametrize(
    ("trial", "key", "value", "end", "further"),
    [
        (0, "reg.dropout.hidden", 0.59, "high", 0.88),
        (0, "reg.l2", 0.009, "high", 0.1),
        (0, "reg.max_norm", 0.71, "low", 0.26),
        (1, "train.lr_multiplier", 99.0, "high", 1000),
    ],
)
def test_a_value_at_the_edge_gets_a_wider_range_that_the_config_accepts(
    sweep, trial, key, value, end, further
):
    sweep.trials[trial]["params"][key] = value
    line, config = only_warning(sweep)
    assert f"{['network', 'baseline'][trial]}'s {key}={value:g} is at the {end} end" in line
    assert getattr(config.space.dimensions[key], end) == further


def test_a_wider_range_keeps_p_below_one(make_sweep):
    sweep = make_sweep(values={"space.reg.dropout.hidden.high": 0.9})
    sweep.trials[0]["params"]["reg.dropout.hidden"] = 0.9
    assert 0.9 < only_warning(sweep)[1].space.dimensions["reg.dropout.hidden"].high < 1


def test_the_end_next_to_off_is_no_edge(sweep):
    sweep.trials[0]["params"] |= {"reg.l2": 1e-6, "reg.max_norm": 5.0, "reg.l1": 0.0}
    assert len(audit_lines(sweep)) == 1


def test_a_network_that_still_improves_gets_more_epochs(sweep):
    sweep.fresh["regularised"]["val"] = (0.9, 0.8, 0.7, 0.6, 0.5)
    line, config = only_warning(sweep)
    assert "The regularised network was still improving" in line
    assert config.train.epochs == 10


def test_a_max_norm_that_never_bound_is_switched_off(sweep):
    sweep.trials[0]["bound"] = []
    line, config = only_warning(sweep)
    assert "max-norm of 2 never bound" in line
    assert "reg.max_norm" not in config.space.dimensions


def test_many_divergences_lower_the_highest_rate(sweep):
    sweep.end([4, 5, 6], "diverged")
    for number, multiplier in zip([4, 5, 6], [40, 60, 90], strict=True):
        sweep.trials[number]["params"]["train.lr_multiplier"] = multiplier
    line, config = only_warning(sweep)
    assert "3 of 12 trials diverged" in line
    assert config.space.dimensions["train.lr_multiplier"].high == 30


def test_failures_are_told_in_one_line(sweep):
    sweep.end([4, 6], "failed", error="out of\nmemory")
    line = audit_lines(sweep)[0]
    assert (
        "2 of 12 trials failed, most often with: out of memory. Try regsweep replay OUT --trial 4"
        in line
    )


def test_a_leak_names_its_columns_and_a_split_that_avoided_one_only_informs(sweep):
    series = {"column": "day", "key": "time", "text": "day orders the rows", "is_applied": True}
    sweep.data |= {"leaks": ("a b gives it away",), "leaking_columns": ("a b",)}
    sweep.data["dependences"] = (series,)
    warning, *others = audit_lines(sweep)
    assert parse_words(shlex.split(warning.partition(" Try ")[2])) == {"data.drop": ["a b"]}
    assert "Leak avoided: day orders the rows." in others


def test_a_baseline_that_cannot_fit_gets_a_larger_network(sweep):
    for run in [*sweep.trials, sweep.fresh["baseline"]]:
        run["train"] = (0.9, 0.6, 0.49, 0.55, 0.6)
    line, config = only_warning(sweep)
    assert (
        "The baseline underfits (0.49 on the training rows and 0.5 on the validation rows)" in line
    )
    assert config.model.hidden == [512, 512]


def test_a_tuned_baseline_that_only_holds_back_does_not_underfit(sweep):
    for run in [sweep.trials[1], sweep.fresh["baseline"]]:
        run["train"] = (0.9, 0.6, 0.49, 0.49, 0.49)
    assert len(audit_lines(sweep)) == 1


def test_a_timeout_is_reported(sweep):
    sweep.summary["stopped_at"] = {"regularised": 6, "baseline": 6}
    assert (
        "The timeout ended the search after 12 trials. Try search.timeout=null"
        in only_warning(sweep)[0]
    )
