"""Moved to `pair_files`."""

from flyvec.evaluation.pair_files import scoring_lines

__all__ = ["scoring_lines"]
