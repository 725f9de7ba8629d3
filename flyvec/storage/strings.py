"""Any strings as one array of bytes: each in UTF-8, then 0xFF, which UTF-8 never holds."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def pack_strings(strings: Iterable[str]) -> NDArray[np.uint8]:
    """The bytes of a section that holds `strings`."""
    encoded = [string.encode("utf-8", "surrogatepass") for string in strings]
    return np.frombuffer(b"\xff".join([*encoded, b""]), dtype=np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    """The strings that `pack_strings` packed."""
    data = packed.tobytes()
    if data[-1:] not in (b"", b"\xff"):
        raise ValueError("the last string has no end")
    if b"\n" not in data:  # Then one call can decode them all, which is five times as fast.
        return data.replace(b"\xff", b"\n").decode("utf-8", "surrogatepass").split("\n")[:-1]
    return [string.decode("utf-8", "surrogatepass") for string in data.split(b"\xff")[:-1]]
