#!/bin/sh
# Installs the Python package into two fresh environments outside the checkout, from the wheel and
# from a git URL, and tests them against build/mvrender. The second has what is committed. Run
# scripts/test.sh first. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

scripts/install-packages.sh ccache git
# Both builds have the options and the relative paths of build/, so ccache has their objects if it
# was used there.
export CC="${CC:-cc}" CXX="${CXX:-c++}"
export CMAKE_ARGS="-DMVRENDER_WERROR=ON -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache"

# install NAME ARGUMENT...; these environments do without a pip of their own, which takes seconds.
install() {
    name=$1
    shift
    python3 -m venv --without-pip "$home/$name"
    build/wheel-tools/bin/pip --python "$home/$name/bin/python" install -q --disable-pip-version-check \
        --no-compile "$@"
}

rm -rf build/wheels
CCACHE_BASEDIR=$root scripts/build-wheel.sh -q
install wheel "$(echo build/wheels/*.whl)[cuda]" 'nvidia-cuda-nvrtc-cu12==12.0.*' 'nvidia-nvjitlink-cu12==12.0.*'
TMPDIR=$home CCACHE_BASEDIR=$home install git "git+file://$root"

MVRENDER_ENVIRONMENTS=$home build/venv/bin/python -m pytest -q tests/test_wheel.py "$@"
