#!/bin/sh
# Checks the format and the lint of all code. Run scripts/test.sh first: it configures build/.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh clang-format clang-tidy shellcheck eslint git
scripts/install-python.sh scripts/requirements.txt

git ls-files '*.c' '*.cpp' '*.h' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
git ls-files '*.sh' '*.bash' .ci/run | xargs shellcheck
NODE_PATH=/usr/share/nodejs eslint --format unix src/viewer/page
build/venv/bin/ruff format --check -q .
build/venv/bin/ruff check -q .
build/venv/bin/mypy --no-error-summary scripts/*.py
build/venv/bin/mypy --no-error-summary scripts/benchmark
build/venv/bin/mypy --no-error-summary src/python

# clang-tidy refuses the options that only GCC knows.
mkdir -p build/tidy
sed 's/ -m\(move\|store\)-max=[0-9]*//g' build/compile_commands.json >build/tidy/compile_commands.json

# Only what this machine can compile: the GPU's host side needs the toolkit's headers.
# The analyser gets a twentieth of its usual steps for each function, or it would take most of CI's time.
{
    sed -n 's/^ *"file": "\(.*\)",*$/\1/p' build/compile_commands.json | grep -v device_source.c
    echo "$PWD/cuda/host/absent.c"
    echo "$PWD/src/viewer/absent.c"
} | sort -u | xargs -P "$(nproc)" -n 1 clang-tidy -p build/tidy --quiet \
    --extra-arg=-Xclang --extra-arg=-analyzer-config \
    --extra-arg=-Xclang --extra-arg=max-nodes=12000 2>build/clang-tidy.log
echo "Lint passed"
