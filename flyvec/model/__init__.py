"""What a model is: its data, weights, formulas and file, and how its hashes are made."""

from flyvec.model import data, file
from flyvec.model.data import Model

# Existing pickles look for these two names here.
__all__ = ["Model"]
vars(data)["_from_bytes"] = file.unpickled
