"""The plain functions behind `KeyedHashes`. Most take a `Lookup`: a model with its indexes."""
