"""Takes credentials out of the URIs in a text."""

import re

from ..core.environment import REFERENCE

MASK = "***"

# People paste passwords unencoded, so one may hold @, / or a space. Masking too much does less
# harm than too little.
_WITHIN_URI = r"(?:(?!://)\S)*"
_NAME = r"[^/\s:\[]*:(?!//)"
_USER = re.compile(
    rf"""(?<=://)(?:
        # user:password@
        {_NAME}{_WITHIN_URI}@
        # the same with spaces, unless it is host:port
      | {_NAME}(?!\d+(?!\w))(?:(?!://)[^@\n])*@(?:{_WITHIN_URI}@)?
        # token@
      | [^/\s]*@
    )""",
    re.VERBOSE,
)
_SECRET_NAMES = "password|passwd|pwd|token|secret|signature|sig|credential|key|odbc_connect"
_QUERY = re.compile(rf"([?&;][\w.-]*(?:{_SECRET_NAMES})=)([^&;\s'\"]+)", re.IGNORECASE)


def redact(text: str) -> str:
    """Masks the user, the password and secret query values of every URI in a text."""
    if "://" not in text:
        return text
    return _QUERY.sub(_mask_value, _USER.sub(_mask_user, text))


def _mask_user(found: re.Match[str]) -> str:
    # A reference to the environment is no secret, and a recorded command needs it in order to run.
    rest = REFERENCE.sub("\0", found[0])
    return found[0] if re.fullmatch("(?:[^:@]*:)?\0@", rest) else f"{MASK}@"


def _mask_value(found: re.Match[str]) -> str:
    return found[0] if REFERENCE.fullmatch(found[2]) else found[1] + MASK
