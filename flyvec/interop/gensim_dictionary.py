"""Reading the tables of a pickled gensim `Dictionary` as data.

`pickletools` only lists a pickle's instructions. None is carried out, so no code can run.
"""

import pickletools
from typing import Any

from flyvec.interop.limits import parsing, whole_file

_PUTS = ("PUT", "BINPUT", "LONG_BINPUT")
_GETS = ("GET", "BINGET", "LONG_BINGET")
_VALUE = "value"
#: Enough for about 500,000 tokens. The reference has 20,000.
MAX_INSTRUCTIONS = 4_000_000


def _instructions(content: bytes) -> list[tuple[str, Any]]:
    """The pickle's instructions, with each string or number, even a repeated one, as a value."""
    listed: list[tuple[str, Any]] = []
    memo: dict[Any, tuple[str, Any]] = {}
    for count, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        if count == MAX_INSTRUCTIONS:
            raise ValueError(f"it is past the limit of {MAX_INSTRUCTIONS:,} instructions")
        if opcode.name in _PUTS or opcode.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = listed[-1]
        elif opcode.name in _GETS:
            listed.append(memo[argument])
        elif opcode.name != "FRAME":
            is_value = isinstance(argument, str | int) and opcode.name not in ("GLOBAL", "PROTO")
            listed.append((_VALUE if is_value else opcode.name, argument))
    return listed


def _table(instructions: list[tuple[str, Any]], attribute: str) -> dict[Any, Any]:
    """The dict of strings and numbers that the pickle gives to `attribute`."""
    kinds = [kind for kind, _ in instructions]
    starts = (at + 1 for at, kind in enumerate(kinds) if kind == "EMPTY_DICT")
    at = next((at for at in starts if instructions[at - 2] == (_VALUE, attribute)), len(kinds))
    items: list[tuple[str, Any]] = []
    while kinds[at : at + 1] == ["MARK"]:  # Items come in batches; a last one may come alone.
        end = kinds.index("SETITEMS", at)
        items += instructions[at + 1 : end]
        at = end + 1
    if kinds[at : at + 3] == [_VALUE, _VALUE, "SETITEM"]:
        items += instructions[at : at + 2]
    if any(kind != _VALUE for kind, _ in items):
        raise ValueError(f"{attribute} holds more than strings and numbers")
    values = [value for _, value in items]
    return dict(zip(values[::2], values[1::2], strict=True))


def read_dictionary(location: str) -> dict[str, int]:
    """Each token's id. Tokens that occur in more documents come first."""
    with parsing(location, "a gensim Dictionary", "check `tokenizer` in config.yaml"):
        instructions = _instructions(whole_file(location, b"\x80"))
        ids, documents = _table(instructions, "token2id"), _table(instructions, "dfs")
        if not ids or sorted(ids.values()) != list(range(len(ids))):
            raise ValueError("its token2id is missing, or skips ids")
        if not all(isinstance(token, str) for token in ids):
            raise ValueError("its tokens are not all strings")
        order = sorted(ids, key=lambda token: (-documents.get(ids[token], 0), ids[token]))
    return {token: int(ids[token]) for token in order}
