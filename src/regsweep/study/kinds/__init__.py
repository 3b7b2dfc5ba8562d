"""The kinds of model, as the driver sees them."""

from ...config.capabilities import BUILT_IN, USER_LIGHTNING, USER_MODULE, Capabilities
from .base import ModelKind
from .lightning import UserLightning
from .networks import BuiltIn, UserModule

KINDS: dict[Capabilities, type[ModelKind]] = {
    BUILT_IN: BuiltIn,
    USER_MODULE: UserModule,
    USER_LIGHTNING: UserLightning,
}

__all__ = ["KINDS", "ModelKind"]
