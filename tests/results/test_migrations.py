import json

import pytest

from regsweep.results import folder
from regsweep.results.migrations import migrate, migrate_training_record
from regsweep.results.study import FORMAT
from support import ROOT

FORMATS = ROOT / "tests/formats"


@pytest.mark.parametrize(("was_bound", "bound"), [(True, ["reg.max_norm"]), (False, [])])
def test_max_norms_field_becomes_a_list_of_keys(was_bound, bound):
    record = {"val": [1.0], "max_norm_bound": was_bound}
    migrated = migrate_training_record(record)
    assert migrated == {"val": [1.0], "bound": bound}
    assert migrate_training_record(migrated) == migrated
    assert "max_norm_bound" in record


@pytest.mark.parametrize("name", ["1", "1-compare", "2"])
def test_a_migrated_study_needs_no_more_migrating_and_its_members_open(name):
    out = FORMATS / name
    tree = migrate(json.loads((out / folder.STUDY).read_bytes()))
    assert tree["format"] == FORMAT > folder.read_format(out)
    assert migrate(json.loads(json.dumps(tree))) == tree
    study = folder.read_study(out)
    assert (study.config.confirm.effects, study.config.confirm.extra_seeds) == (False, 0)
    members = folder.open_members(out)
    for run in study.runs:
        assert tuple(members.progress(key).weights for key in run.members) == run.weights
