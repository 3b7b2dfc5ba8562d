import pytest

from regsweep.core.meaning import digest_meaning

SOURCE = '''"""Doubles."""
def double(x, how="twice"):
    """Returns twice x."""
    if x < 0:
        raise ValueError(f"{x} is negative")
    terminal.say("doubling")
    return 2 * x  # the point
'''


def digest(source):
    return digest_meaning({"double.py": source.encode()})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("the point", "another comment"),
        ('"""Doubles."""', ""),
        ("Returns twice x.", "Doubles x.\n\n    At length.\n    "),
        ("is negative", "is below zero"),
        ("doubling", "at work"),
        ("2 * x", "(\n        2*x\n    )"),
        ("\n", "\r\n"),
    ],
)
def test_prose_and_layout_do_not_count(old, new):
    assert old in SOURCE
    assert digest(SOURCE.replace(old, new)) == digest(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"),
    [("2 *", "2.0 *"), ("x < 0", "x <= 0"), ('"twice"', '"thrice"'), ("ValueError", "KeyError")],
)
def test_anything_that_runs_counts(old, new):
    assert digest(SOURCE.replace(old, new)) != digest(SOURCE)
