"""The parts of `KeyedHashes`: `Lookup`, and a class on top of it for each kind of query."""
