#!/bin/sh
# Run the tests with the oldest versions that pyproject.toml allows. Arguments go to pytest.
. "$(dirname "$0")/venv.sh"
make_venv .venv-oldest uv
# Left to itself, the resolver takes the newest botocore, and with it the newest boto3.
.venv-oldest/bin/uv pip install --quiet --python .venv-oldest --resolution lowest-direct \
    --editable ".[dev]" "botocore>=1.34"
export NUMBA_CACHE_DIR="$PWD/.venv-oldest/kernels"
exec .venv-oldest/bin/python -m pytest -n 2 --dist worksteal "$@"
