#!/bin/sh
# Installs the packages of a requirements file into build/venv.
set -eu
cd "$(dirname "$0")/.."

[ -x build/venv/bin/pip ] || python3 -m venv build/venv
build/venv/bin/pip install -q --disable-pip-version-check -r "$1"
