#!/bin/sh
# Installs what is missing, builds build/mvrender, and draws the README's picture.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh
cmake -B build
cmake --build build -j "$(nproc)"

scene=atlas
[ -d /usr/share/mricron/templates ] || scene=shapes
build/mvrender "scenes/$scene.json" -o "$scene.png"
echo "Drew scenes/$scene.json into $scene.png"
