"""What a model is: its data, file, weights, subwords and binarisation."""

from flyvec.model.data import Model

__all__ = ["Model"]  # Pickles of the first release name it here.
