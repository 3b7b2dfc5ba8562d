import pytest

from configs import load, refusal, write
from regsweep.config import Config
from regsweep.config.limits import LARGEST, LONGEST, check_network_size, count_hidden_weights
from regsweep.core.errors import InputError
from support import ROOT

ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)
)
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)
)
DOUBLING = "model:\n  args:\n    a0: x\n" + "".join(
    f"    a{n}: ${{.a{n - 1}}}${{model.args.a{n - 1}}}\n" for n in range(1, 60)
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("key", LARGEST)
def test_a_number_past_its_limit_is_refused_by_name(key):
    value = LARGEST[key] + 1
    words = [f"{key}=[{value}]" if key in LONGEST else f"{key}={value}", "model=convnet"]
    assert refusal(*words).startswith(key)


def test_the_manual_states_every_limit():
    section = (ROOT / "docs/configuration.md").read_text().partition("## Limits")[2]
    assert [key for key in LARGEST | LONGEST if f"`{key}`" not in section] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model.hidden=[1000000,1000000]"], "1,000,000,000,000 weights"),
        (["space.model.hidden=[[8],[1000000,1000000]]"], "model.hidden=[1000000,1000000] gives"),
        (
            ["model.hidden=[8,8]", *(f"space.model.hidden.{n}=[8,99999]" for n in (0, 1))],
            "model.hidden=[99999,99999] gives",
        ),
        (["space.train.epochs={low:1,high:1e10}"], "space: train.epochs=10000000000"),
        (["compare.over=confirm.seeds", "compare.values=[2,9999999999]"], "the limit is 1,000"),
        (["space.reg.l2.points=9999999999"], "space.reg.l2 has 9,999,999,999 points"),
        (["space.train.epochs=range(1,9999999999)"], "the limit is 10,000 choices"),
        (["workers=9999"], "the limit on this machine"),
    ],
)
def test_it_is_refused_wherever_it_stands(words, message):
    assert message in refusal(*words)


def test_the_datas_sizes_count_once_they_are_known():
    def count(setting):
        return 20_000 * setting.model.hidden[0] + count_hidden_weights(setting)

    check_network_size(load("model.hidden=[4096,4096]"), count)
    with pytest.raises(InputError, match="2,000,000,000 weights"):
        check_network_size(load("model.hidden=[100000]"), count)


def test_a_stored_config_opens_whatever_its_values():
    stored = load().model_dump()
    stored["train"]["epochs"] = 10**10
    assert Config.parse(stored).train.epochs == 10**10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ALIASES, "aliases repeat more than"),
        (MERGES, "aliases repeat more than"),
        ("a: &a [*a]", "holds itself"),
        ("a: " + "[" * 500 + "]" * 500, "nested more than"),
        ("#" * 1_000_001, "1,000,000 bytes"),
    ],
    ids=["aliases", "merges", "circle", "depth", "bytes"],
)
def test_yaml_that_would_expand_is_refused_wherever_it_is_read(text, message):
    write({"mine/model/big.yaml": text, "top.yaml": "defaults: [mine/model/big]"})
    for said in (
        refusal(files=["mine/model/big.yaml"]),
        refusal("space=mine/model/big.yaml"),
        refusal("model=big", config_dir="mine"),
        refusal("project=top.yaml"),
    ):
        assert "big.yaml" in said and message in said


def test_interpolations_that_would_expand_are_refused():
    write({"mine.yaml": DOUBLING})
    assert "repeat more than" in refusal("model=net.py:Net", files=["mine.yaml"])


def test_ordinary_aliases_work():
    write(
        {"mine.yaml": "space:\n  reg.l1: &r {low: 0.1, high: 0.2}\n  reg.l2: {<<: *r, low: 0.15}"}
    )
    assert load(files=["mine.yaml"]).space.dimensions["reg.l2"].ends == [0.15, 0.2]


def test_a_number_of_thousands_of_digits_is_refused_by_name():
    assert refusal("seed=" + "9" * 5000) == "seed holds a number of too many digits"
