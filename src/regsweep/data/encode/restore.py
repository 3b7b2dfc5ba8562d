"""Rebuilds the encoder that an exported model stores."""

from typing import Any

from .base import Encoder
from .pixels import PixelEncoder
from .plain import PlainEncoder
from .table import TableEncoder


def encoder_from_json(state: dict[str, Any]) -> Encoder:
    """Rebuilds an encoder from its `to_json`."""
    kinds: dict[str, Any] = {"pixels": PixelEncoder, "plain": PlainEncoder, "table": TableEncoder}
    return kinds[state["encoder"]].from_json(state)
