"""Scoring similarities against people's judgements, on plain words and arrays."""
