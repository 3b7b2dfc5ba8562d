import pytest

from regsweep.study.secret_files import holds_secret


@pytest.mark.parametrize(
    ("name", "text", "is_secret"),
    [
        ("credentials.json", "{}", True),
        ("hf_token.txt", "", True),
        ("net.yaml", "width: 8\nwandb:\n  api_key: made-up\n", True),
        ("net.json", '{"url": "https://me:made-up@localhost/db"}', True),
        ("net.yaml", "api_key: null\npassword: ${oc.env:PASSWORD}\n", False),
        ("token_weights.npy", "", False),
        ("tokenizer.json", '{"pad_token": "[PAD]", "vocab": {"secret": 5, "password": 6}}', False),
    ],
)
def test_a_secret_is_told_by_the_files_name_or_its_settings(tmp_path, name, text, is_secret):
    (tmp_path / name).write_text(text)
    assert holds_secret(tmp_path / name) == is_secret
