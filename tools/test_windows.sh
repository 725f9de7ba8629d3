#!/bin/bash
# Run the tests on Windows' CPython under Wine, on x86-64 Linux. It needs `wine` and `micromamba`.
# Arguments go to pytest; after a first argument of `python`, they go to the interpreter instead.
# Everything is installed in .venv-windows, or in the folder that FLYVEC_WINDOWS names.
. "$(dirname "$0")/venv.sh"
home=${FLYVEC_WINDOWS:-$PWD/.venv-windows}
# NumPy needs functions that only Microsoft's C runtime has, which comes with this Python.
export WINEPREFIX="$home/wine" WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b"

if [ ! -d "$home/python" ]; then
    make_venv "$home/uv" uv
    wine winecfg -v win10
    CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$home/python" \
        --platform win-64 --channel conda-forge python=3.12
    # Wine 8 crashes in this module. Without it, `platform` asks the system in an older way.
    rm "$home/python/DLLs/_wmi.pyd"
    # micromamba puts pip in lib/, which Wine would confuse with Lib/.
    rm -rf "$home/python/lib"
fi
if [ "$(cksum <pyproject.toml)" != "$(cat "$home/installed" 2>/dev/null)" ]; then
    # Polars, and cryptography from 42 on, use a system library that Wine 8 lacks.
    # Unlike pip, uv chooses dependencies by the target's platform, such as colorama for Windows.
    "$home/uv/bin/uv" pip install --quiet --python "$home/uv/bin/python" --only-binary :all: \
        --python-platform windows --python-version 3.12 \
        --target "$home/python/Lib/site-packages" --requirements pyproject.toml --extra dev \
        --excludes <(echo polars) "cryptography<42"
    cksum <pyproject.toml >"$home/installed"
fi
cat >"$home/python/Lib/site-packages/sitecustomize.py" <<'END'
import _winapi, time
del _winapi.CopyFile2  # Wine 8 lacks it, and shutil does without.
# Windows' clock ticks 64 times a second. On Wine's finer one, Dask waits for ever for equal times.
time.time = lambda now=time.time: int(now() * 64) / 64
END

if [ "${1:-}" = python ]; then shift; else set -- -m pytest "$@"; fi
# Under Wine, Python cannot start with its output in a file, so a pipe stands between.
set -o pipefail
PYTHONPATH="Z:$PWD" wine "$home/python/python.exe" "$@" 2>&1 | cat
