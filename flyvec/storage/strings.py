"""Moved to `container`."""

from flyvec.storage.container import pack_strings, unpack_strings

__all__ = ["pack_strings", "unpack_strings"]
