"""A second reader of flyvec files, written from README.md alone. It needs only NumPy."""

import hashlib
import json
import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

MAGIC = b"\x89FLYVEC\r\n\x1a\n\0"
DEFAULTS = {"signature": 1.5, "sentence_smoothing": 0, "fading": 0, "taper": 0, "repeats": 1}


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.linalg.norm(x, axis=-1, keepdims=True).clip(min=1e-30)


class Reader:
    def __init__(self, path: str | Path) -> None:
        content = Path(path).read_bytes()
        magic, version, length, checksum = struct.unpack_from("<12sIII", content)
        text = content[24 : 24 + length]
        if magic != MAGIC or version not in (1, 2, 3, 4) or zlib.crc32(text) != checksum:
            raise ValueError("not a sound flyvec file of version 1 to 4")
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
        self.weights = DEFAULTS | (self.meta["weights"] or {})
        counts = self.sections.get("counts", 1 / np.arange(1, len(self.words) + 1))
        self.f = self.sections.get("frequencies", np.where(counts, counts, 1) / counts.sum())

    def dense(self, word: str) -> np.ndarray:
        table = self.sections["target" if self.weights["shape"] == "tables" else "vectors"]
        return unit(table[self.words.index(word), : self.weights.get("rank")])

    def hash_in_context(self, tokens: list[str], position: int) -> list[int]:
        target, window = self.words.index(tokens[position]), self.weights["context_window"]
        around = [
            self.words.index(token)
            for place, token in enumerate(tokens)
            if 0 < abs(place - position) <= window and token in self.words
        ]
        if not around:
            return self.bits[target].tolist()
        return self._winners(self._activity(target, around, self.weights["context_weight"]))

    def hash_sentence(self, tokens: list[str], distinctive: bool = False) -> list[int]:
        if distinctive:
            counted = set(tokens) if self.weights.get("stems") else tokens
            return self._winners(sum(map(self._distinctive_term, counted)))
        rows = [self.words.index(token) for token in tokens if token in self.words]
        if "background" in self.sections and len(set(rows)) == 1:
            return self.bits[rows[0]].tolist()
        return self._winners(sum(map(self._term, rows)))

    def _winners(self, activity: np.ndarray) -> list[int]:
        winners = np.argsort(-activity, kind="stable")[: self.meta["hash_length"]]
        return [int(place in winners) for place in range(self.meta["units"])]

    def _activity(self, t: int, around: list[int], weight: float) -> np.ndarray:
        weights, sections = self.weights, self.sections
        if weights["shape"] == "tables":
            return sections["target"][t] + weight * sections["context"][around].sum(axis=0)
        left, length = math.exp(-weights["fading"] * weight), len(sections["frame"])
        scales = np.exp(-weights["taper"] * (1 - left) * np.arange(length) / length)
        v, context = unit(sections["vectors"] * scales), np.zeros(length)
        for c in around:
            share = weights["smoothing"] / (weights["smoothing"] + self.f[c])
            share *= (1 + v[c] @ v[t]) ** weights["attention"]
            context += v[c] * share * (weights["repeats"] if c == t else 1)
        boosts = left * sections["boosts"][t] * self.bits[t]
        return (v[t] + weight * unit(context)) @ sections["frame"] + boosts

    def _term(self, row: int) -> np.ndarray:
        if "background" in self.sections:
            a = unit(self.sections["vectors"][row].astype(float)) @ self.sections["frame"]
            rank = np.argsort(np.argsort(1e-12 * np.arange(len(a)) - a))
            return (2 / (2 + rank)) ** 2 - self.sections["background"]
        a = self._activity(row, [], 0).astype(float)
        return np.exp(2.5 * (a - a.max()) / a.std())

    def _distinctive_term(self, token: str) -> np.ndarray:
        a, f, s = np.zeros(self.meta["units"]), self.f.min(), self.weights["sentence_smoothing"]
        stems, gain = self.weights.get("stems", 0), 1.0
        if token in self.words:
            row = self.words.index(token)
            a = self.bits[row] * 1.0 if stems else self._activity(row, [], 0)
            f = self.f[row]
            if "sentence_frame" in self.sections:
                a = unit(self.sections["vectors"][row]) @ self.sections["sentence_frame"]
                a = a.clip(min=0) ** 2 if stems else a
            if salience := self.weights.get("salience"):
                gain = math.exp(salience * unit(self.sections["vectors"][row])[-1])
        spellings = (token[:end].encode("utf-8", "surrogatepass") for end in (3, 3, 4, None))
        b = np.array([list(hashlib.shake_128(text).digest(len(a))) for text in spellings], float)
        strong = (b**4).sum(axis=0)
        random = unit(strong - strong.mean() if stems else b[-1] - 127.5)
        rarity = s / (s + f) if s else math.log(f) ** 2
        return gain * rarity * unit(unit(a - a.mean()) + self.weights["signature"] * random)
