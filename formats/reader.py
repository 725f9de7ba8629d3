"""A second reader of flyvec files, written from README.md alone. It needs only NumPy."""

import json
import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np


class Reader:
    def __init__(self, path: str | Path) -> None:
        content = Path(path).read_bytes()
        magic, version, length, checksum = struct.unpack_from("<12sIII", content)
        text = content[24 : 24 + length]
        if (
            magic != b"\x89FLYVEC\r\n\x1a\n\0"
            or version not in (1, 2)
            or zlib.crc32(text) != checksum
        ):
            raise ValueError("not a sound flyvec file of version 1 or 2")
        header, data = json.loads(text), content[math.ceil((24 + length) / 64) * 64 :]
        if header["kind"] != "words" or header["data_bytes"] != len(data):
            raise ValueError("not a whole word model")
        self.meta: dict[str, Any] = header["meta"]
        self.sections = {}
        for name, at in header["sections"].items():
            array = np.frombuffer(data, at["dtype"], math.prod(at["shape"]), at["offset"])
            if zlib.crc32(array) != at["crc32"]:
                raise ValueError(f"the section {name} is damaged")
            self.sections[name] = array.reshape(at["shape"])
        spellings = self.sections["words"].tobytes().split(b"\xff")[:-1]
        self.words = [spelling.decode("utf-8", "surrogatepass") for spelling in spellings]
        self.bits = np.unpackbits(self.sections["hashes"], axis=1)[:, : self.meta["units"]]

    def hash_in_context(self, tokens: list[str], position: int) -> list[int]:
        weights, target = self.meta["weights"], self.words.index(tokens[position])
        around = [
            self.words.index(token)
            for place, token in enumerate(tokens)
            if 0 < abs(place - position) <= weights["context_window"] and token in self.words
        ]
        if not around:
            return self.bits[target].tolist()
        if weights["shape"] == "tables":
            context = self.sections["context"][around].sum(axis=0)
            activity = self.sections["target"][target] + weights["context_weight"] * context
        else:
            activity = self._from_factors(target, around)
        winners = np.argsort(-activity, kind="stable")[: self.meta["hash_length"]]
        return [int(unit in winners) for unit in range(self.meta["units"])]

    def _from_factors(self, target: int, around: list[int]) -> np.ndarray:
        weights, vectors = self.meta["weights"], self.sections["vectors"]
        v = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        counts = self.sections.get("counts", 1 / np.arange(1, len(v) + 1))
        rarity = weights["smoothing"] / (weights["smoothing"] + counts / counts.sum())
        context = sum(
            v[c] * rarity[c] * (1 + v[c] @ v[target]) ** weights["attention"] for c in around
        )
        mixed = v[target] + weights["context_weight"] * context / np.linalg.norm(context)
        return mixed @ self.sections["frame"] + self.sections["boosts"][target] * self.bits[target]
