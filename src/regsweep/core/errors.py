"""The errors that users see as one line, without a traceback."""

import errno


class RegsweepError(Exception):
    """A failure whose message names its cause and what would work."""

    exit_code = 1


class InputError(RegsweepError):
    """A setting, file or model that cannot be used as given."""

    exit_code = 2


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class TooFewRowsError(InputError):
    """`data.train_size` asks for more rows than there are."""
