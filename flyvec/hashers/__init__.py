"""Hash any vectors, behind one scikit-learn-style interface, and search the hashes."""

from flyvec.hashers.biohash import BioHash
from flyvec.hashers.fly import DenseFly, FlyHash
from flyvec.hashers.gaussian import RandExp, SignLSH
from flyvec.hashers.hasher import Hasher
from flyvec.hashers.index import HashIndex

__all__ = ["BioHash", "DenseFly", "FlyHash", "HashIndex", "Hasher", "RandExp", "SignLSH"]
