#!/bin/sh
# Builds a wheel that holds all the libraries that it needs, into build/wheels. Arguments go to pip.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh python3-venv
tools=$PWD/build/wheel-tools
scripts/install-python.sh scripts/package/requirements.txt "$tools"
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT

"$tools/bin/pip" wheel --disable-pip-version-check --no-deps --wheel-dir "$plain" "$@" .
PATH=$tools/bin:$PATH auditwheel repair --plat auto --wheel-dir build/wheels "$plain"/mvrender-*.whl
