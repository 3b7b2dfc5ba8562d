"""Gets in before and after one of a user's hooks, where no callback of Lightning's does."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any


def around_next_call(owner: Any, method: str, context: AbstractContextManager[None]) -> None:
    """Runs the next call of a method in a context.

    The object is as it was by the time of the call, so that it can still be copied and pickled.
    """
    original: Callable[..., Any] = getattr(owner, method)
    is_on_instance = method in vars(owner)

    def once(*args: Any, **kwargs: Any) -> Any:
        if is_on_instance:
            setattr(owner, method, original)
        else:
            delattr(owner, method)
        with context:
            return original(*args, **kwargs)

    setattr(owner, method, once)
