"""Moved to `flyvec.model.file`."""

from flyvec.model.file import FOLDER, NAMES, locate

__all__ = ["FOLDER", "NAMES", "locate"]
