"""The queries of `KeyedHashes` and `KeyedVectors`, in classes that these two inherit from.

What both answer is written once: `Keyed`, `Comparing`, `Searching` and `Scoring` each add to the
one before. `Hashes` gives these a `Model`, and its subclasses add what only hashes can answer.
"""
