"""Hydra's spellings of a sweep: `a,b`, `choice(...)`, `range(...)` and `interval(...)`."""

from itertools import islice
from typing import Any

from hydra.core.override_parser.types import Glob, IntervalSweep, Override, RangeSweep

from ..core.errors import InputError
from .keys import ARGUMENT_KEYS, TRIAL_KEYS, is_under
from .limits import MOST_CHOICES
from .secrets import check_secrets


def read_sweep(key: str, text: str, override: Override) -> Any:
    """Returns a sweep as the choices or range of a space. Outside a space, says how to write it."""
    check_secrets({key: text})  # before a message repeats the text
    if isinstance(override.value(), Glob):
        raise InputError(f"{key}={text}: list the values, as in space.KEY=[a,b]")
    sweep = override.value()
    if isinstance(sweep, RangeSweep) and not sweep.step:
        raise InputError(f"{key}={text}: a range's step cannot be 0")
    dimension: Any
    if isinstance(sweep, IntervalSweep):
        dimension = {"low": sweep.start, "high": sweep.end}
        if "log" in sweep.tags:
            dimension["log"] = True
        if isinstance(sweep.start, int):
            dimension["integer"] = True
    else:
        values = islice(override.sweep_iterator(), MOST_CHOICES + 1)
        dimension = [Override._convert_value(value) for value in values]
        if len(dimension) > MOST_CHOICES:
            raise InputError(
                f"{key}={text}: the limit is {MOST_CHOICES:,} choices; "
                "search a range, as in space.KEY={low:1,high:100}"
            )
    if key.startswith("space."):
        return dimension
    raise InputError(f"{key}={text}: {advise_on_sweep(key, text)}")


def advise_on_sweep(key: str, text: str) -> str:
    """Says what regsweep has in place of Hydra's multirun over this key."""
    is_listed = not text.endswith(")")
    values = f"[{text}]" if is_listed else text
    if key == "seed":
        return "confirm.seeds=N repeats the chosen settings on N seeds; seed is one number"
    if is_under(key, *TRIAL_KEYS) and key != "model":
        advice = f"to search these values, write 'space.{key}={values}'"
    elif key in ("model", "data", "space", "experiment", "scale"):
        return f"a command takes one {key}; run it once for each"
    else:
        values = values if is_listed else "[a,b]"
        advice = (
            "to repeat a search for each value, write "
            f"`regsweep compare compare.over={key} 'compare.values={values}'`"
        )
    if is_listed:
        advice += f"; for one list, {key}=[{text}]"
    if is_listed and is_under(key, *ARGUMENT_KEYS):
        advice += f"; for one text, \"{key}='{text}'\""
    return advice
