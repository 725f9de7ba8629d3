"""Reading the tables of a pickled gensim `Dictionary` as data.

`pickletools` only lists a pickle's instructions. None is carried out, so no code can run.
"""

import pickletools
from typing import Any

from flyvec.errors import FormatError

_PUTS = ("PUT", "BINPUT", "LONG_BINPUT")
_GETS = ("GET", "BINGET", "LONG_BINGET")
_VALUE = "value"


def _instructions(content: bytes) -> list[tuple[str, Any]]:
    """The pickle's instructions, with each string or number, even a repeated one, as a value."""
    listed: list[tuple[str, Any]] = []
    memo: dict[Any, tuple[str, Any]] = {}
    for opcode, argument, _ in pickletools.genops(content):
        if opcode.name in _PUTS or opcode.name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = listed[-1]
        elif opcode.name in _GETS:
            listed.append(memo[argument])
        elif opcode.name != "FRAME":
            is_value = isinstance(argument, str | int) and opcode.name not in ("GLOBAL", "PROTO")
            listed.append((_VALUE if is_value else opcode.name, argument))
    return listed


def _table(instructions: list[tuple[str, Any]], attribute: str) -> dict[Any, Any]:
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


def read_dictionary(content: bytes, name: str) -> dict[str, int]:
    """Each token's id. Tokens that occur in more documents come first."""
    try:
        instructions = _instructions(content)
        ids, documents = _table(instructions, "token2id"), _table(instructions, "dfs")
        if not ids or sorted(ids.values()) != list(range(len(ids))):
            raise ValueError("its token2id is missing, or skips ids")
        order = sorted(ids, key=lambda token: (-documents.get(ids[token], 0), ids[token]))
    except (ValueError, KeyError, IndexError, TypeError) as error:
        raise FormatError(
            f"{name} is not a gensim Dictionary ({error}); check `tokenizer` in config.yaml"
        ) from None
    return {token: ids[token] for token in order}
