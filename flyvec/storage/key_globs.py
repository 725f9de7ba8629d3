"""Globs and folders over a flat list of keys, with the meaning that they have on a local disk."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"[*?[]")


def literal_prefix(pattern: str) -> str:
    """What all keys that `pattern` matches start with."""
    return _WILDCARD.split(pattern, maxsplit=1)[0]


def matching_keys(keys: Iterable[str], pattern: str) -> list[str]:
    """The keys that `pattern` matches, and the visible ones in the folders that it matches.

    They come in the order of the sorted matches, and within a folder in the order of its names.
    """
    wanted, found = pattern.split("/"), []
    for key in keys:
        names = key.split("/")
        depths = _matched_depths(names, wanted)
        # A key that ends in "/" is a console's marker of a folder.
        visible = (d for d in depths if names[-1] and not any(map(_is_hidden, names[d:])))
        if (depth := min(visible, default=None)) is not None:
            found.append(("/".join(names[:depth]) + "/" * (wanted[-1] in ("", "**")), names, key))
    return [key for *_, key in sorted(found)]


def keys_in_folder(keys: Iterable[str], folder: str) -> list[str]:
    """The visible keys under `folder`, which is empty or ends in "/", and is taken literally."""
    inside = (key.removeprefix(folder) for key in keys if key.startswith(folder))
    return [folder + key for key in matching_keys(inside, "")]


def _is_hidden(name: str) -> bool:
    return name.startswith(".")


def _matched_depths(names: list[str], wanted: list[str]) -> set[int]:
    """Each `depth` for which the path `names[:depth]` matches the pattern's parts."""
    depths = {0}
    for part in wanted:
        depths = {after for depth in depths for after in _steps(names, depth, part)}
    return depths


def _steps(names: list[str], depth: int, part: str) -> Iterator[int]:
    """The depths that one part of a pattern leads to from the folder `names[:depth]`."""
    if depth == len(names):  # A file has nothing in it.
        return
    if part in ("", "**"):
        yield depth
        while part and depth < len(names) - 1 and not _is_hidden(names[depth]):
            depth += 1
            yield depth
    elif fnmatchcase(names[depth], part) and (_is_hidden(part) or not _is_hidden(names[depth])):
        yield depth + 1
