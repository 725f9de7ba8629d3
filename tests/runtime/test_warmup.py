"""No query waits for the compiler, and nothing compiles after `compile_kernels`."""

import importlib
import json
import os
import pkgutil
import shutil
import subprocess
import sys

import pytest

import flyvec
from flyvec.runtime import warmup
from tests.helpers import ROOT, python, written

RELIST = "run `python -m tools.list_kernels`, and extend its tour if that does not help"

#: Asks until the kernels answer. Importing numba in the asking thread is an error.
ASK = """
import os, sys, threading, time
import flyvec
from flyvec.runtime import warmup

def importing(event, arguments):
    if event == "import" and arguments[0] == "numba":
        assert threading.current_thread() is not threading.main_thread()
sys.addaudithook(importing)

wv = flyvec.load_pretrained()
wv = wv.vectors_for_all(wv.index_to_key[:3000])

def ask():
    return [
        wv.most_similar("king"), wv.most_similar(["king", "woman"], "man", rerank=True),
        wv.most_similar([("king", 32)], "man"), wv.most_similar_batch(["king", "river"]),
        wv.hash_words("the bank of the river " * 600),
        wv.hash_words_batch(["the river bank", "a loan"]).packed.tolist(),
        wv.hash_sentence("the river"), wv.hash_unseen("rivery"), wv.explain("king", "queen"),
        wv.hash_sentence("the rivr", spelling=0.7),
    ]

def ask_until_loaded():
    first = ask()
    while "search" not in warmup._loaded:
        assert ask() == first
        time.sleep(0.05)
    from numba.core import event
    with event.install_recorder("numba:compiler_lock") as waits:
        assert ask() == first
    assert not waits.buffer and wv.searcher._bitmaps is not None
"""


def listed_names():
    return {name for kernels in json.loads(warmup.LIST.read_text()).values() for name, _ in kernels}


def test_every_kernel_is_listed_or_called_by_another():
    kernels = {}
    for found in pkgutil.walk_packages(flyvec.__path__, "flyvec."):
        path = ROOT.joinpath(*found.name.split(".")).with_suffix(".py")
        if path.exists() and "runtime.jit import" in path.read_text("utf-8"):
            for value in vars(importlib.import_module(found.name)).values():
                if function := getattr(value, "py_func", None):
                    kernels[f"{function.__module__}:{function.__name__}"] = value
    functions = [kernel.py_func for kernel in kernels.values()]
    called = [each.__globals__.get(name) for each in functions for name in each.__code__.co_names]
    outer = {name for name, kernel in kernels.items() if not any(kernel is k for k in called)}
    assert outer <= listed_names() <= set(kernels), RELIST


@pytest.mark.slow
def test_the_list_has_all_that_the_tour_calls(tmp_path):
    subprocess.run([sys.executable, "-m", "flyvec", "compile"], check=True, cwd=ROOT)
    tour = [sys.executable, "-m", "tools.list_kernels", "--cached", "--output", tmp_path / "list"]
    subprocess.run(tour, check=True, cwd=ROOT)
    for group, kernels in json.loads((tmp_path / "list").read_text()).items():
        assert sorted(map(str, kernels)) == sorted(
            map(str, json.loads(warmup.LIST.read_text())[group])
        ), RELIST


def test_queries_answer_alike_while_the_kernels_load_beside_them():
    python(ASK + "ask_until_loaded()", cwd=ROOT)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_may_fork_and_exit_while_kernels_load():
    code = """
while threading.active_count() == 1:
    wv.most_similar("king")
if not (child := os.fork()):
    ask_until_loaded()
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
"""
    done = subprocess.run([sys.executable, "-c", ASK + code], capture_output=True, timeout=300)
    assert (done.returncode, b"Exception" in done.stderr) == (0, False), done.stderr
    python(ASK + "while threading.active_count() == 1: wv.most_similar(0)", cwd=ROOT)


def test_a_few_queries_start_nothing():
    code = "ask()\nprint(threading.active_count(), 'numba' in sys.modules)"
    assert python(ASK + code, cwd=ROOT) == "1 False\n"


def test_under_gevent_queries_are_answered_and_start_nothing():
    pytest.importorskip("gevent")
    code = "for _ in range(200): wv.most_similar(0)\nprint('numba' in sys.modules)"
    patched = "from gevent import monkey; monkey.patch_all()\n"
    assert python(patched + ASK + code, cwd=ROOT) == "False\n"


@pytest.fixture
def fresh(tmp_path):
    """The options that run a process on a copy of the package, with no cache."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "flyvec", tmp_path / "flyvec", ignore=ignored)
    return {"cwd": tmp_path, "env": {**os.environ, "NUMBA_CACHE_DIR": "", "PYTHONPATH": ""}}


@pytest.mark.slow
def test_with_an_empty_cache_a_thread_compiles_for_the_queries(fresh):
    code = """
def starting(event, _):
    assert event not in ("subprocess.Popen", "os.fork", "os.posix_spawn")
sys.addaudithook(starting)
ask_until_loaded()
"""
    python(ASK + code, **fresh)


@pytest.mark.slow
def test_a_first_training_says_why_it_waits_and_gives_the_same_model(fresh, many_topics, tmp_path):
    written(tmp_path / "text", many_topics.text())
    train = [sys.executable, "-m", "flyvec", "train", "text", "-o"]
    runs = [subprocess.run([*train, name], capture_output=True, **fresh) for name in "ab"]
    assert [run.stderr.count(b"Compiling kernels") for run in runs] == [1, 0]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
