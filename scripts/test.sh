#!/bin/sh
# Installs what is missing, builds, and runs the tests. Arguments go to ctest.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh python3-venv teem-apps parallel ffmpeg strace zsh man-db locales dcmtk pkg-config
scripts/install-python.sh tests/requirements.txt
scripts/install-python.sh docs/build-systems/requirements.txt build/snakemake # it pins old packages
cmake -B build -DMVRENDER_PYTHON="$PWD/build/venv/bin/python"
cmake --build build -j "$(nproc)"
cd build
ctest --output-on-failure -j "$(nproc)" "$@"
