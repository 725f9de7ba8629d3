"""What a model is: its data, weights, formulas and file, and how its hashes are made."""

from flyvec.embedding import file as file  # It tells `pickle` to store a model as its file.
