"""Provided by `flyvec.runtime.old_names`."""

from flyvec.runtime import old_names as old_names
