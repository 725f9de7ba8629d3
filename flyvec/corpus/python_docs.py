"""Real text that every machine has: the docstrings and help topics of Python's standard library."""

import os
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# A pattern, because parsing the whole library would take longer than training on it.
_DOCSTRING = re.compile(r'(?::|\A(?:\s*#.*\n)*)\s*[rR]?"""((?s:.*?))"""')
_NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def _texts() -> Iterator[str]:
    with suppress(ImportError):  # Slim builds of Python leave it out.
        from pydoc_data.topics import topics

        yield from topics.values()
    for folder, subfolders, names in os.walk(sysconfig.get_path("stdlib")):
        subfolders[:] = sorted(set(subfolders) - _NOT_LIBRARY)
        for name in sorted(name for name in names if name.endswith(".py")):
            with suppress(OSError):
                yield from _DOCSTRING.findall(Path(folder, name).read_text("utf-8", "replace"))


def python_docs() -> Iterator[str]:
    """Each distinct docstring or paragraph of a help topic, on one line."""
    paragraphs = (part for text in _texts() for part in re.split(r"\n\s*\n(?=\S)", text))
    return iter(dict.fromkeys(" ".join(paragraph.split()) for paragraph in paragraphs))
