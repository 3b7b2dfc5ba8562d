"""What the tests of the config share."""

from pathlib import Path

import pytest

from regsweep.config.compose import load_config
from regsweep.config.files import read_file
from regsweep.config.overrides import parse_words
from regsweep.core.errors import InputError


def load(*words, config_dir=None, files=()):
    folder = Path(config_dir) if config_dir else None
    return load_config(parse_words(list(words)), folder, [read_file(Path(name)) for name in files])


def refusal(*words, **sources):
    """Returns the one line with which a config is refused."""
    with pytest.raises(InputError) as caught:
        load(*words, **sources)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def write(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
