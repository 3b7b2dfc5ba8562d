import pytest

from configs import load, refusal
from regsweep.config.secrets import check_secrets, environment_identity
from regsweep.core.environment import conceal, expand
from regsweep.core.errors import InputError

OWN = "model=net.py:Net"
SECRET = "s3cr3t-v4lue/x"


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", SECRET)
    monkeypatch.setenv("PLAIN", SECRET)
    monkeypatch.setenv("WIDTH", "16")


def test_the_reference_is_kept_however_it_is_reached():
    config = load(
        OWN,
        "model.args.hf_token=${oc.env:HF_TOKEN}",
        "model.args.url=https://me:${model.args.hf_token}@host/${seed}",
        "model.args.many=[{a:'${model.args.url}'}]",
        "model.args.spare=${oc.env:NOT_SET_HERE,abc}",
        "model.args.none=${oc.env:NOT_SET_HERE,null}",
        "space.model.args.other=['${oc.env:HF_TOKEN}',b]",
    )
    assert SECRET not in config.model_dump_json()
    url = f"https://me:{SECRET}@host/0"
    expected = {"hf_token": SECRET, "url": url, "many": [{"a": url}], "spare": "abc", "none": None}
    assert expand(config.model.args) == expected
    assert conceal(f"401 from {url}") == "401 from https://me:${oc.env:HF_TOKEN}@host/0"


def test_a_variable_that_is_gone_is_named():
    with pytest.raises(InputError, match="set NOT_SET_HERE wherever"):
        expand({"token": "${oc.env:NOT_SET_HERE}"})


@pytest.mark.parametrize(
    "words",
    [
        ["tracking.experiment=${oc.env:HF_TOKEN}"],
        ["seed=${oc.env:HF_TOKEN}"],
        ["model.args.password=${oc.env:PLAIN}", "out=${model.args.password}"],
        ["model.args.x=${oc.decode:${oc.env:HF_TOKEN}}"],
        [f"model.args.hf_token={SECRET}"],
        [f"model.args.hf_token={SECRET},more"],
        [f"model.args.hf_token=${{oc.env:NOT_SET_HERE,{SECRET}}}"],
        [f"space.model.args.api_key=[{SECRET}]"],
        [f"compare.arms=[{{name:a,set:{{model.args.password:{SECRET}}}}}]"],
    ],
)
def test_what_would_store_a_secret_is_refused_without_repeating_it(words):
    message = refusal(OWN, *words)
    assert "secret" in message and "${oc.env:" in message and SECRET not in message


def test_a_decoded_variable_that_is_no_secret_is_a_value():
    assert load(OWN, "model.args.w=${oc.decode:${oc.env:WIDTH}}").model.args == {"w": 16}


def test_only_a_variable_that_is_no_secret_is_part_of_the_identity(monkeypatch):
    config = load(
        OWN,
        "model.args.width=${oc.env:WIDTH}",
        "model.args.password=${oc.env:PLAIN}",
        "model.args.header=Bearer ${oc.env:HF_TOKEN}",
        "model.args.url=db://me:${oc.env:PLAIN}@host",
    )
    first = environment_identity(config)
    monkeypatch.setenv("HF_TOKEN", "another")
    monkeypatch.setenv("PLAIN", "another")
    assert environment_identity(config) == first
    monkeypatch.setenv("WIDTH", "32")
    assert environment_identity(config) != first


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "letmein99") for name in ("token", "use_auth_token", "apiKey", "db.password")),
        *((name, "abc") for name in ("aws_secret_access_key", "client_secret", "WANDB_API_KEY")),
        *((name, "hunter2") for name in ("PGPASSWORD", "db_pw", "pass", "api_key_2", "bot_token")),
        ("storage_options", {"key": "minioadmin"}),
        ("auth", ["me", "letmein"]),
        ("auth", "me:letmein"),
        ("headers", {"Cookie": "session=abc"}),
        ("url", "https://0123456789abcdef01234567@host/rows"),
        ("url", "https://host/rows?key=a1b2c3d4e5f6a7b8c9"),
        ("login", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abcdef"),
        ("password", 123456),
        ("acme_token", "9f8a7b6c5d4e3f2a1b0c"),
        ("url", "postgresql://me:letmein@host/db"),
        ("url", "https://host/rows.csv?v=1&sig=abc123"),
        ("urls", ["https://host/a?access_token=abc"]),
        ("dsn", "host=db user=me password=letmein"),
        ("headers", {"Authorization": "Basic abc"}),
        ("login", "hf_" + "a1" * 17),
    ],
)
def test_a_plain_secret_is_refused(name, value):
    with pytest.raises(InputError, match=r"\$\{oc\.env:"):
        check_secrets({f"data.args.{name}": value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, "bert-base-uncased") for name in ("tokenizer", "tokenizer_name", "token_type")),
        *((name, "<|endoftext|>") for name in ("pad_token", "eos_token", "image_token", "token")),
        *((name, 512) for name in ("max_tokens", "token", "pad_token_id", "key_dim")),
        *((name, "label") for name in ("key", "sort_key", "cls_token", "first_pass", "token")),
        ("special_tokens", ["[CLS]", "[SEP]"]),
        ("start_token", "startofsequence_marker"),
        ("use_auth_token", True),
        ("hf_token", None),
        ("token", "google_default"),
        ("prompt", "bearer instruments are"),
        ("url", "https://host/rows?key=sheet1"),
        ("password_file", "/run/secrets/db"),
        ("api_key_env", "OPENAI_API_KEY"),
        ("private_key", __file__),
        ("url", "https://host:8080/a@b?page=2"),
        ("url", "ssh://git@host/repo"),
        ("url", "hf://datasets/me/rows@main"),
        ("revision", "9f8a7b6c5d4e3f2a1b0c9f8a7b6c5d4e3f2a1b0c"),
    ],
)
def test_its_lookalikes_are_taken(name, value):
    assert check_secrets({f"model.args.{name}": value}) is None
