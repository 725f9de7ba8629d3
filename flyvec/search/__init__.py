"""Exact search over packed bits. Nothing here knows of words."""
