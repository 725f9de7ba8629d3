# Sourced by the scripts beside it. `make_venv DIR ARGUMENTS...` makes the virtual environment DIR
# in the checkout and installs ARGUMENTS there, unless pyproject.toml and $PYTHON are as last time.
set -eu
cd "$(dirname "$0")/.."
# Packages are compiled at first use. Without bytecode, each process would do that again.
unset PYTHONDONTWRITEBYTECODE

make_venv() {
    venv=$1
    shift
    python=${PYTHON:-python3}
    wanted="$python $(cksum <pyproject.toml)"
    if [ "$wanted" != "$(cat "$venv/installed" 2>/dev/null)" ]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "flyvec needs Python 3.11 or later; name one, as in PYTHON=python3.12" >&2
            exit 1
        }
        echo "Installing into $venv" >&2
        "$python" -m venv --clear "$venv"
        "$venv/bin/python" -m pip install --quiet --no-compile "$@"
        echo "$wanted" >"$venv/installed"
    fi
}
