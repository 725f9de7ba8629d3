"""The code blocks of the project's Markdown pages."""

import doctest
import re
import subprocess
import sys
from typing import NamedTuple

import pytest

from tests.helpers import ROOT

FOLDERS = ("", "docs", "formats", "flyvec/pretrained")
PAGES = [p.relative_to(ROOT).as_posix() for f in FOLDERS for p in sorted((ROOT / f).glob("*.md"))]


class Block(NamedTuple):
    language: str
    code: str

    @property
    def needs_a_clone(self):
        """Whether it installs something, or runs the project's own tools."""
        return self.language == "sh" and bool(re.search(r"^pip |\btools[./]", self.code, re.M))


def blocks(page):
    text = (ROOT / page).read_text("utf-8")
    return [Block(*found) for found in re.findall(r"^ *```(\w*)\n(.*?)^ *```", text, re.M | re.S)]


def run_shell(code, **options):
    if sys.platform == "win32":
        pytest.skip("the shell examples need bash")
    command = ["bash", "-e", "-o", "pipefail", "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def run_session(code, names):
    """Check that each statement gives what is shown. `names` carries over to the next block."""
    test = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    results = runner.run(test, clear_globs=False)
    assert results.attempted > results.failed == 0
    names.update(test.globs)
