#!/bin/sh
# Install flyvec and its test tools into .venv, and run the tests. Arguments go to pytest.
. "$(dirname "$0")/venv.sh"
make_venv .venv --editable ".[dev]"
exec .venv/bin/python -m pytest "$@"
