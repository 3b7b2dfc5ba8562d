"""Keeps secrets out of the config, since all of it is stored, reported and exported."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.environment import REFERENCE, expand
from ..core.errors import InputError
from .keys import ARGUMENT_KEYS, is_under, name_place, walk
from .schema import Config

# These hold values for other keys, arguments among them.
_LISTS_OF_VALUES = ("space.recipes", "compare.arms", "compare.values", "compare.along")
# These belong to one machine. They are left out of what is stored, or stored without credentials.
_NEVER_STORED = ("tracking.uri", "data.mirror", "executor.address")

_SERVICES = (
    "api|access|auth|authorization|bearer|refresh|oauth|security|sas|personal|private|secret|"
    "hf|huggingface|hub|github|gh|gitlab|wandb|comet|neptune|mlflow|databricks|kaggle|slack|"
    "openai|anthropic|aws|azure|aws_session|bot|telegram|discord|roboflow|clearml|dagshub"
)
# Matched against a name in snake case. Only its end counts: `password_file` is no secret.
_SECRET_NAME = re.compile(
    rf"""(?:^|_)(?:
        [a-z]*(?:password|passwd|passphrase|secret)|pwd|credentials?|authorization|cookie|jwt
      | (?:db|database|sql|mysql|pg|redis|ftp|smtp|mail|admin|user|proxy)_?(?:pass|pw)
      | (?:{_SERVICES})_?token
      | (?:api|access|auth|secret|private|account|license|licence|subscription|encryption)_?key
      | (?:wandb|comet|kaggle|openai|anthropic)_key
    )s?(?:_(?:\d+|read|write|prod|dev))?$""",
    re.VERBOSE,
)
# Such a name may as well be a vocabulary's, as `pad_token` is, or a mapping's, as `sort_key` is.
_DOUBTFUL_NAME = re.compile(r"(?:^|_)(?:token|key|pass|pw|pat|auth)$")
_RANDOM_TEXT = re.compile(r"(?=.*[A-Za-z]\d+[A-Za-z]+\d)[\w+/=.-]{16,}")
# These say where a library is to find its credentials.
_WAYS_TO_SIGN_IN = ("default", "google_default", "anon", "anonymous", "auto", "env", "none")
# A file system's key, and the pair of a name and a password that HTTP clients take.
_SECRET_PLACE = re.compile(r"\.(?:storage_options\.key|auth\.1)$")
_VOCABULARY = re.compile(r"[<\[].*[>\]]|\W+|[A-Za-z]{1,7}")
_CREDENTIAL = re.compile(
    r"""(?<=://)[^/\s:@\[]*:(?!\d+(?:/|$))[^\s@]+@
      | (?:^|[?&;\s])[\w-]*?(?:password|passwd|pwd|secret|(?:api|access|account)[_-]?key)=[^&;\s]+
      | [?&](?:[\w-]*(?:access|auth|api|private|security)[_-])?token=[^&;\s]+
      | [?&](?:sig|[\w-]*signature)=[^&;\s]+
      | [?&](?:key|auth)=(?=[^&;\s]*\d)[\w%+=-]{16,}
      | (?<=https://)(?=[a-z]*\d)[a-z\d]{20,}(?=@)
      | (?<=hooks\.slack\.com/services/)[\w/]+
      | \bBearer\s+(?![a-z]{1,15}\s)[\w.~+/=-]{8,}
      | \b(?-i:eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)
      | \b(?-i:hf_[A-Za-z0-9]{30,}|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,})
      | \b(?-i:sk-[\w-]{32,}|xox[abps]-[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})
      | -----BEGIN[ A-Z]*PRIVATE[ ]KEY""",
    re.VERBOSE | re.IGNORECASE,
)
_STAND_IN = "\0"


def holds_arguments(key: str) -> bool:
    """Says whether a key's value reaches the user's own code, and so may hold a reference."""
    if is_under(key, *_LISTS_OF_VALUES):
        return True
    if key.startswith("space."):
        is_number = key.endswith((".low", ".high", ".points", ".baseline_low"))
        return is_under(key.removeprefix("space."), *ARGUMENT_KEYS) and not is_number
    return is_under(key, *ARGUMENT_KEYS)


def is_secret_key(key: str) -> bool:
    name = _last_name(key)
    return name == "token" or bool(_SECRET_NAME.search(name))


def check_secrets(values: Mapping[str, Any]) -> None:
    """Refuses an argument that is plainly a secret. The message never repeats it."""
    for key, value in _arguments(values):
        if _is_secret(key, value):
            variable = _last_name(key).upper()
            if not is_secret_key(key):
                variable += "_SECRET"
            raise InputError(
                f"{key} holds what looks like a secret, and settings are stored in the results, "
                "MLflow and the exported model; put it in an environment variable, and write "
                f"'{key}=${{oc.env:{variable}}}'. That form also works inside a longer text"
            )


def refuse_stored_secret(key: str, variables: Iterable[str], known: set[str]) -> None:
    """Refuses a secret variable for a key that would store its value in place of the reference."""
    if is_under(key, *_NEVER_STORED):
        return
    for name in sorted(variables):
        if name in known or _is_secret_variable(name):
            raise InputError(
                f"{key} would store the value of {name}, which looks like a secret; only an "
                f"argument of your own class keeps ${{oc.env:{name}}} as a reference, and only "
                "if no other resolver works on it"
            )
        if _CREDENTIAL.search(os.environ.get(name, "")):
            raise InputError(f"{key} would store the value of {name}, which holds a credential")


def environment_identity(config: Config) -> dict[str, str]:
    """Returns what the arguments take from the environment, to be hashed and never stored.

    Another folder or width is another study. Another password is not, so secrets are left out.
    """

    def expand_unless_secret(reference: re.Match[str]) -> str:
        return "" if _is_secret_variable(reference["name"]) else str(expand(reference[0]))

    tree = config.model_dump(exclude={"space"})
    tree["space"] = {"recipes": config.space.recipes}
    tree["space"] |= {key: dim.model_dump() for key, dim in config.space.dimensions.items()}
    identity = {}
    for key, value in _arguments(tree):
        if isinstance(value, str) and REFERENCE.search(value) and not is_secret_key(key):
            identity[key] = _CREDENTIAL.sub("", REFERENCE.sub(expand_unless_secret, value))
    return identity


def _arguments(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for place, value in walk(values):
        if holds_arguments(name_place(place)):
            yield name_place(place), value


def _is_secret(key: str, value: Any) -> bool:
    name = _last_name(key)
    if type(value) is int:
        return name.endswith(("password", "passwd", "passphrase"))
    if not isinstance(value, str) or not value:
        return False
    references = list(REFERENCE.finditer(value))
    if any(_is_secret(key, reference["default"]) for reference in references):
        return True
    text = REFERENCE.sub(_STAND_IN, value)
    if any(_STAND_IN not in _secret_part(found[0]) for found in _CREDENTIAL.finditer(text)):
        return True
    if references or (value in _WAYS_TO_SIGN_IN and name in ("token", "credentials")):
        return False
    if _SECRET_PLACE.search(key) or (name == "auth" and ":" in value):
        is_named_so = True
    elif name in ("pass", "pw"):
        is_named_so = not value.isalpha()
    elif name == "token":
        is_named_so = not _VOCABULARY.fullmatch(value)
    elif _DOUBTFUL_NAME.search(name) and _RANDOM_TEXT.fullmatch(value):
        is_named_so = True
    else:
        is_named_so = is_secret_key(key)
    return is_named_so and not _is_file(value)


def _secret_part(credential: str) -> str:
    """Drops the user's name from `user:password@`."""
    return credential.partition(":")[2] if credential.endswith("@") else credential


def _is_secret_variable(name: str) -> bool:
    words = name.lower()
    if words == "pwd":
        return False
    if _SECRET_NAME.search(words):
        return True
    return bool(_DOUBTFUL_NAME.search(words)) and not _VOCABULARY.fullmatch(os.getenv(name, ""))


def _is_file(text: str) -> bool:
    """The name of a file that holds a key is no secret."""
    return os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113 (any text)


def _last_name(key: str) -> str:
    """Returns the end of a key in snake case, passing over a list's positions."""
    names = [name for name in key.split(".") if not name.isdigit()]
    if key.startswith("space.") and names[-1] in ("choices", "baseline"):
        names.pop()
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", names[-1]).lower()
