#!/bin/sh
# Installs the packages of a requirements file into build/venv, or into the folder after it.
set -eu
cd "$(dirname "$0")/.."

venv=${2:-build/venv}
[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/pip" install -q --disable-pip-version-check -r "$1"
