"""Phrases: finding collocations in a spooled corpus, and making them tokens of it."""
