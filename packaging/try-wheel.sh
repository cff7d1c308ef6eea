#!/bin/sh
# Installs a wheel in a new environment, and compares the dbt example through the Python API.
set -eu
python3 -m venv --clear build/try-wheel
build/try-wheel/bin/pip install --quiet --no-index "$1"
build/try-wheel/bin/python -I -c '
import lineage
rebuilt = lineage.diff("examples/dbt/before", "examples/dbt/after").rebuild
assert rebuilt == ["orders", "revenue"], rebuilt'
