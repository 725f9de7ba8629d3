"""The parts of `KeyedHashes`, each a class that extends the one before it."""
