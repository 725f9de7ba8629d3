# Sourced by the scripts beside it. `make_venv DIR ARGUMENTS...` makes the virtual environment DIR
# in the checkout, and installs ARGUMENTS there unless pyproject.toml is as it was last time.
set -eu
cd "$(dirname "$0")/.."

make_venv() {
    venv=$1
    shift
    if ! cmp -s pyproject.toml "$venv/installed.toml"; then
        python=${PYTHON:-python3}
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "flyvec needs Python 3.11 or later; name one, as in PYTHON=python3.12" >&2
            exit 1
        }
        echo "Installing into $venv" >&2
        "$python" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet --no-compile "$@"
        cp pyproject.toml "$venv/installed.toml"
    fi
}
