"""`help()` is enough to use a public name. ruff checks only the sections that a docstring has."""

import importlib
import inspect
import re

import pytest

MODULES = ("", ".entropy", ".hashers", ".sklearn", ".models", ".models.word2vec")


def public_callables():
    """Every exported class and function, and the methods that we wrote, by qualified name."""
    found = []
    for name in MODULES:
        module = importlib.import_module(f"flyvec{name}")
        for exported in (getattr(module, name) for name in module.__all__):
            found.append(exported)
            if inspect.isclass(exported):
                methods = inspect.getmembers(exported, inspect.isroutine)
                found += [method for name, method in methods if not name.startswith("_")]
    ours = [each for each in found if (getattr(each, "__module__", "") or "").startswith("flyvec")]
    return {each.__qualname__: each for each in ours}


def section(title, documented):
    found = re.search(rf"^{title}:\n((?: .*\n?)+)", inspect.getdoc(documented) or "", re.M)
    return found[1] if found else ""


def signature(documented):
    """None for a class without a constructor of its own, such as an exception."""
    try:
        return inspect.signature(documented)
    except ValueError:
        return None


PUBLIC = {name: each for name, each in public_callables().items() if signature(each)}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_parameter_and_result_is_documented(name):
    documented = PUBLIC[name]
    parameters = [each for each in signature(documented).parameters if each != "self"]
    listed = section("Args", documented) or section("Attributes", documented)  # A named tuple.
    assert re.findall(r"^    \**(\w+):", listed, re.M) == parameters
    if inspect.isroutine(documented) and signature(documented).return_annotation is not None:
        assert section("Returns", documented) or section("Yields", documented)
