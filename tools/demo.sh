#!/bin/sh
# Install flyvec into .venv-demo, and run its demo.
. "$(dirname "$0")/venv.sh"
make_venv .venv-demo --editable .
exec .venv-demo/bin/flyvec demo
