#!/bin/sh
# Install flyvec and its test tools into .venv, and run the tests. Arguments go to pytest;
# `-n 0` keeps the tests in one process, as a debugger needs.
. "$(dirname "$0")/venv.sh"
make_venv .venv --editable ".[dev]"
exec .venv/bin/python -m pytest -n 2 --dist worksteal "$@"
