from ..plan import KERNEL

__all__ = ["KERNEL"]
