#!/bin/sh
# What is too slow for .ci/run, to be run before a release: the slow tests, with PyTorch and
# PostgreSQL, and all others with the oldest dependencies.
. "$(dirname "$0")/venv.sh"
make_venv .venv --editable ".[dev]"
if command -v micromamba >/dev/null; then
    export FLYVEC_POSTGRES_BIN="$PWD/.venv-postgres/bin"
    [ -x "$FLYVEC_POSTGRES_BIN/postgres" ] ||
        micromamba create -y -q -p "$PWD/.venv-postgres" -c conda-forge postgresql pgvector
fi
command -v fasttext >/dev/null || { apt-get update -qq && apt-get install -y -qq fasttext; }
# A teacher to distil. PyPI's torch for Linux brings gigabytes of CUDA, so take a CPU build: from
# where pip already looks if one is there, or else from PyTorch's own index.
.venv/bin/pip install --quiet torch==2.13.0+cpu ||
    .venv/bin/pip install --quiet torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
.venv/bin/pip install --quiet "sentence-transformers>=6.0"
tools/test.sh -m slow
tools/test_oldest.sh
