import threading

import pytest

from regsweep.cli.parser import parse_arguments
from regsweep.study import terminal as terminal_module
from regsweep.study.terminal import Terminal


def test_only_a_wait_that_lasts_says_what_it_is_for(monkeypatch):
    terminal, said, spoke = Terminal(), [], threading.Event()
    monkeypatch.setattr(terminal, "say", lambda line: (said.append(line), spoke.set()))
    for seconds, what in ((600, "brief"), (0, "long")):
        monkeypatch.setattr(terminal_module, "PLAIN_SECONDS", seconds)
        with terminal.waiting(what):
            spoke.wait(0 if seconds else 60)
    assert said == ["long"]


@pytest.mark.parametrize(
    ("words", "exit_code", "text"),
    [
        ([], 0, "predict raw rows"),
        (["--version"], 0, "regsweep 0."),
        (["sweep", "--trials", "5"], 2, "search.trials=32"),
    ],
)
def test_a_first_guess_at_the_command_line_is_helped_along(capsys, words, exit_code, text):
    with pytest.raises(SystemExit) as stop:
        parse_arguments(words)
    assert stop.value.code == exit_code and text in "".join(capsys.readouterr())
