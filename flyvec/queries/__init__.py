"""The queries of `KeyedHashes` and `KeyedVectors`.

Those that both answer are written once, in classes that each add to the one before: `Keyed`,
`Comparing`, `Searching` and `Scoring`. Those that only hashes have are functions of a `Model`.
"""
