import pytest

from configs import load, refusal

MOMENTUM = "space.train.momentum={low:0.5,high:0.9,when:{train.optimizer:sgd}}"


def test_a_conditional_key_is_set_only_where_its_condition_holds():
    space = load(MOMENTUM).space
    for optimiser, keys in {"sgd": ["train.momentum"], "adamw": []}.items():
        active = space.active({"train.optimizer": optimiser, "train.momentum": 0.7})
        assert list(active) == ["train.optimizer", *keys]


def test_fixing_a_key_settles_the_conditions_on_it():
    assert "train.momentum" in load(MOMENTUM, "train.optimizer=sgd").space.dimensions
    assert "train.momentum" not in load(MOMENTUM, "train.optimizer=adamw").space.dimensions


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("space.reg.l2.when.train.optimiser=sgd", "did you mean train.optimizer?"),
        ("space.reg.l2.when.train.optimizer=adam", "train.optimizer is never adam"),
        ("space.reg.l2.when.reg.l1=0", "reg.l1 is a range"),
        ("space.train.optimizer.when.train.optimizer=sgd", "in a circle"),
        ("reg.l2=0.1,0.3", "write 'space.reg.l2=[0.1,0.3]'"),
        ("reg.l2=interval(0.1,0.3)", "write 'space.reg.l2=interval(0.1,0.3)'"),
        ("train.optimizer=choice(sgd,adamw)", "write 'space.train.optimizer=choice(sgd,adamw)'"),
        ("model.hidden=64,64", "for one list, model.hidden=[64,64]"),
        ("model.args.width=range(1,4)", "write 'space.model.args.width=range(1,4)'"),
        ("data.folds=2,3", "compare.over=data.folds 'compare.values=[2,3]'"),
        ("seed=1,2,3", "confirm.seeds=N"),
        ("model=mlp,convnet", "run it once for each"),
        ("hydra.run.dir=here", "out=FOLDER"),
        ("search.timeout=soon", "a time such as 10m"),
    ],
)
def test_a_bad_condition_or_a_habit_from_hydra_gets_our_form(word, message):
    assert message in refusal(word)


@pytest.mark.parametrize(
    ("hydras", "ours"),
    [
        ("0.1,0.3", "[0.1,0.3]"),
        ("choice(0.1,0.3)", "[0.1,0.3]"),
        ("range(1,4)", "[1,2,3]"),
        ("interval(0,1)", "{low:0,high:1}"),
        ("tag(log,interval(0.1,0.3))", "{low:0.1,high:0.3,log:true}"),
    ],
)
def test_a_space_takes_hydras_spellings(hydras, ours):
    assert load(f"space.reg.l2={hydras}") == load(f"space.reg.l2={ours}")


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("90s", 90), ("10m", 600), ("1.5h", 5400), ("1h30m", 5400)]
)
def test_a_time_is_stored_as_seconds(text, seconds):
    assert load(f"search.timeout={text}").search.timeout == seconds


def test_a_member_carries_a_searched_argument_of_the_data_module():
    config = load("model=lit.py:M", "data=lit.py:D", "data.args.n=5", "space.data.args.noise=[0,1]")
    assert config.with_values({"data.args.noise": 1}).setting.data_args == {"n": 5, "noise": 1}
