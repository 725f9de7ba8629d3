#!/bin/sh
# Check style, types and the direction of imports.
. "$(dirname "$0")/venv.sh"
make_venv .venv --editable ".[dev]"
.venv/bin/ruff check .
.venv/bin/ruff format --check .
.venv/bin/mypy
.venv/bin/lint-imports
