import shlex
from dataclasses import replace

import pytest

from regsweep.analysis.answer import give_answer
from regsweep.config.compose import load_config
from regsweep.config.overrides import parse_words
from regsweep.results.effects import StandIn
from regsweep.results.scores import Current, Difference

SETTINGS = {
    "reg.dropout.input": 0.0,
    "reg.dropout.hidden": 0.3,
    "reg.dropout.scaling": "original",
    "reg.l1": 0.0,
    "reg.l2": 1e-05,
    "reg.max_norm": 2.0,
    "train.optimizer": "adamw",
    "train.lr_multiplier": 12.0,
}


def answer(sweep):
    return give_answer(sweep.evidence())


def test_it_opens_with_the_settings_the_real_rate_the_gain_and_the_fit(sweep):
    sweep.trials[0]["params"] = SETTINGS
    given = answer(sweep)
    assert given.headline == (
        "Use dropout 0.3, L2 1e-05 and max-norm 2.0, with AdamW at a learning rate of 0.0036, "
        "and reg.dropout.scaling=original."
    )
    gain, fit = given.sentences
    assert gain.startswith("Regularisation helped: test log_loss is 0.5 with regularisers and 0.6")
    assert fit == (
        "The network still overfits: at epoch 3, log_loss is 0.2 on the training rows "
        "and 0.5 on the validation rows."
    )


def test_the_overrides_give_the_recommended_settings_on_the_command_line(make_sweep):
    sweep = make_sweep(values={"reg.weight_decay": 0.1, "space.model.hidden": [[8], [16, 16]]})
    sweep.trials[0]["params"] = SETTINGS | {"model.hidden": [16, 16]}
    overrides = answer(sweep).overrides
    typed = load_config(parse_words(shlex.split(overrides)))
    assert typed.reg == sweep.evidence().recommended.config.reg
    assert (typed.train.lr, typed.model.hidden) == (pytest.approx(0.0036), [16, 16])
    assert "'model.hidden=[16,16]'" in overrides
    assert "reg.l1" not in overrides


def test_the_baseline_is_recommended_as_no_regulariser(sweep):
    sweep.exported_arm = "baseline"
    sweep.trials[1]["params"] |= {"train.optimizer": "sgd", "train.momentum": 0.9}
    given = answer(sweep)
    assert given.headline == "Use no regulariser, with SGD at a learning rate of 0.12."
    assert "reg." not in given.overrides
    assert "the test rows disagree with the validation rows" in given.sentences[1]


def test_the_command_overrides_an_older_best_yaml_that_holds_the_loser(sweep):
    sweep.exported_arm = "baseline"
    evidence = sweep.evidence()
    assert give_answer(evidence).commands[0][1] == "regsweep train --config OUT/best.yaml"
    _, command = give_answer(replace(evidence, stored_format=2)).commands[0]
    assert parse_words(shlex.split(command)[4:]) == evidence.summary.exported.params


@pytest.mark.parametrize(
    ("mean", "margin", "row_error", "by_seed", "advice"),
    [
        # The seeds' margin squared is (1.96 × 0.1)², which 16 seeds bring to half of 0.1².
        (-0.1, 0.3, 0.0, (0.4, 0.6), "About 16 seeds would settle it: add confirm.seeds=16."),
        (-0.1, 0.2, 0.1, (0.5, 0.5), "About 2,400 test rows would settle it, where there are 300"),
        (-0.01, 0.2, 0.1, (0.5, 0.5), "treat the two as equal"),
        (-0.001, 0.0015, 0.0, (0.5, 0.5), "equal for any practical purpose"),
    ],
)
def test_an_unclear_verdict_says_what_would_settle_it(
    sweep, mean, margin, row_error, by_seed, advice
):
    sweep.difference = {"mean": mean, "low": mean - margin, "high": mean + margin}
    sweep.difference["row_error"] = row_error
    sweep.test_by_seed["regularised"] = by_seed
    assert advice in answer(sweep).sentences[1]


@pytest.mark.parametrize(
    ("train", "opening"),
    [
        ((0.9, 0.6, 0.49, 0.3, 0.1), "The network overfits only after its best epoch"),
        ((0.9, 0.6, 0.49, 0.55, 0.6), "The network does not overfit"),
        ((), "The network has no training scores"),
    ],
)
def test_the_fit_is_that_of_the_recommended_network_at_its_kept_epoch(sweep, train, opening):
    sweep.fresh["regularised"]["train"] = train
    assert answer(sweep).sentences[-1].startswith(opening)


def test_effects_that_are_on_come_first_and_notes_tell_the_rest(sweep):
    sweep.add_effect("reg.l2", "no effect", (0, 0), strength=0.01, is_on=False)
    sweep.add_effect("reg.dropout.hidden", "unclear", (-0.3, 0.1), strength=0.3, is_on=True)
    sweep.add_effect("reg.l1", "helps", (-0.3, -0.1), strength=0.001, is_on=True)
    effect = sweep.summary["effects"]["reg.l1"]
    sweep.summary["stand_ins"] = [StandIn(key="reg.l2", replaces="reg.l1", effect=effect)]
    sweep.summary["unmeasured"] = {"reg.max_norm": "search.timeout left no time"}
    given = answer(sweep)
    assert given.effect_rows == [
        ["L1", "on at 0.001", "helps", "-0.20 (-0.30 to -0.10)"],
        ["dropout", "on at 0.3", "unclear", "-0.10 (-0.30 to +0.10)"],
        ["L2", "off, tried at 0.01", "no effect", "exactly 0"],
    ]
    kept, stand_in, unmeasured = given.effect_notes
    assert kept.endswith("validation rows: dropout (-0.1).")
    assert stand_in.startswith("Either L1 or L2 will do")
    assert unmeasured == "Not measured, since search.timeout left no time: max-norm."


@pytest.mark.parametrize(
    ("is_kept", "headline", "gain"),
    [
        (True, "Change nothing", "0.5 with the best settings found and 0.6 as written"),
        (False, "Use ", "This beats your module as it is written: test log_loss is 0.5 with"),
    ],
)
def test_a_module_is_held_against_itself_as_written(sweep, is_kept, headline, gain):
    summary = sweep.evidence().summary
    difference = Difference(mean=-0.1, low=-0.15, high=-0.05, covers="seeds")
    written = dict(summary.baseline) | {"arm": "current"}
    sweep.summary["current"] = Current(**written, difference=difference, verdict="better")
    if is_kept:
        sweep.summary["exported"] = summary.exported.model_copy(update={"arm": "current"})
    given = answer(sweep)
    assert given.headline.startswith(headline)
    assert gain in given.sentences[0]
