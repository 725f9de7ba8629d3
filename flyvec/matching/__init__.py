"""Finding the same short text, written differently."""
