"""One declaration drives the baseline, the default range, the checks and the manual."""

import pytest

from regsweep.config import OFF, Setting
from regsweep.config.baseline import without_regularisers
from regsweep.config.catalogue import OPTIONS, REGULARISERS
from regsweep.config.compose import load_config
from regsweep.config.keys import lookup
from regsweep.config.section import show
from support import ROOT, default_config


def manual_row(key):
    regulariser = REGULARISERS[key]
    usual = regulariser.usual_range
    definition = regulariser.definition.replace("|", "\\|")
    cells = [
        f"`{key}`",
        definition,
        f"`{show(OFF[key])}`",
        f"{usual['low']:g} to {usual['high']:g}",
    ]
    return f"| {' | '.join(cells)} |"


def test_every_key_under_reg_is_a_regulariser_or_an_option_of_one():
    keys = {key for key in Setting.dotted_keys() if key.startswith("reg.")}
    assert keys <= {*REGULARISERS, *OPTIONS}
    assert {key for option in OPTIONS.values() for key in option.keys} <= set(REGULARISERS)


def test_the_baseline_searches_no_regulariser_and_no_option_of_one():
    space = load_config({f"space.{key}": "auto" for key in REGULARISERS}).space
    assert set(space.dimensions) > set(REGULARISERS)
    baseline, fixed = without_regularisers(space)
    assert set(baseline.dimensions) == {"train.optimizer", "train.lr_multiplier", "train.momentum"}
    assert fixed == OFF
    assert fixed["train.label_smoothing"] == 0


@pytest.mark.parametrize("key", REGULARISERS)
def test_a_regulariser_is_off_until_it_is_set_or_searched(key):
    config = default_config()
    assert key in config.auto
    assert lookup(config.model_dump(), key) == OFF[key]


@pytest.mark.parametrize("key", REGULARISERS)
def test_the_manual_has_the_declared_row(key):
    assert manual_row(key) in (ROOT / "docs/method.md").read_text().splitlines()
