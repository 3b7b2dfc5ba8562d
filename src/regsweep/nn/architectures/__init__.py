"""The networks that `model.name` names. A user's module is one of them."""

from ..network import Network
from .built_in import BuiltInNetwork
from .user_module import UserNetwork

# Exported models carry all that this imports.
ARCHITECTURES: dict[str, type[Network]] = {
    "mlp": BuiltInNetwork,
    "convnet": BuiltInNetwork,
    "own": UserNetwork,
}
