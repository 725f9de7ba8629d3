"""Advice for gensim's attributes that we lack, and gensim's names for some of our arguments."""

import functools
from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def takes_fname(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Let a method's `path` be passed as gensim's `fname` or `fname_or_handle`."""

    @functools.wraps(method)
    def renaming(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        for name in ("fname", "fname_or_handle"):
            if name in options and "path" not in options:
                options["path"] = options.pop(name)
        return method(*arguments, **options)

    return renaming


def no_attribute(owner: object, name: str, reasons: Mapping[str, str]) -> AttributeError:
    """The error for `owner.__getattr__(name)` to raise. `reasons` explains gensim's names."""
    missing = f"{type(owner).__name__!r} object has no attribute {name!r}"
    if name in reasons:
        return AttributeError(f"{missing}: {reasons[name]}", name=None, obj=None)
    return AttributeError(missing, name=name, obj=owner)
