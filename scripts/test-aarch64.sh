#!/bin/sh
# Builds for AArch64, and under qemu compares its pictures with those of build/mvrender. It needs
# Debian. Run scripts/test.sh first. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
build=$PWD/build-aarch64
sysroot=$build/sysroot

scripts/install-packages.sh gcc-aarch64-linux-gnu qemu-user

# An apt with lists of its own: installing arm64 packages could replace some of this machine's.
arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::Cache="$build/apt" \
        -o Dir::State="$build/apt" -o Dir::State::status=/dev/null -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

if ! cmp -s scripts/libraries.txt "$sysroot/libraries.txt"; then
    mkdir -p "$build/apt/lists/partial" "$build/apt/archives/partial"
    arm_apt update
    # shellcheck disable=SC2046 # the list is meant to be split
    arm_apt install -y --download-only --no-install-recommends $(cat scripts/libraries.txt)
    for package in "$build"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    find "$sysroot" -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    rm -r "$build/apt"
    cp scripts/libraries.txt "$sysroot"
fi

cmake -B "$build" -DCMAKE_TOOLCHAIN_FILE="$PWD/scripts/aarch64.cmake" -DCMAKE_SYSROOT="$sysroot" \
    -DMVRENDER_CUDA=OFF -DMVRENDER_WERROR=ON
cmake --build "$build" --target mvrender -j "$(nproc)"
# All examples and seeds would take minutes under qemu.
MVRENDER_OTHER="qemu-aarch64 -L '$sysroot' '$build/mvrender'" \
    build/venv/bin/python -m pytest -q tests/test_other_build.py \
    -k '(not an_example or channels or transparent) and not ([33] or [35] or [37] or [39])' "$@"
