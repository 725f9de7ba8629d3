"""The package works outside the checkout, with nothing but what it declares."""

import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_has_the_model(tmp_path, source):
    copy, programs = tmp_path / "copy", tmp_path / "venv" / "bin"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    if source == "wheel":
        run(programs / "pip", "wheel", "--no-deps", copy, cwd=tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
            run("git", *arguments, cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(programs / "pip", "install", "--no-compile", package, cwd=tmp_path)
    shutil.rmtree(copy)
    assert "in two contexts" in run(programs / "flyvec", "demo", cwd=tmp_path)
    assert "dog" in run(programs / "flyvec", "similar", "english", "cat", "-n", "30", cwd=tmp_path)
    assert list(tmp_path.glob("venv/**/flyvec/py.typed"))
