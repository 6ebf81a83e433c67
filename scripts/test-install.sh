#!/bin/sh
# Follows docs/install.md from a git URL, with clang and CUDA 12.0, in a home of its own. Then
# unpacks the packages, deletes the checkout, and tests what is left against build/mvrender.
# It builds what is committed. Run scripts/test.sh first. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT

scripts/install-packages.sh clang git lintian
build/venv/bin/pip install -q --disable-pip-version-check --no-deps --target "$home/wheels" \
    'nvidia-cuda-runtime-cu12==12.0.*' 'nvidia-cuda-nvrtc-cu12==12.0.*' 'nvidia-nvjitlink-cu12==12.0.*'

cd "$home"
# shellcheck disable=SC2016 # the backquotes are Markdown's
sed -n '/^```sh$/,/^```$/{/^```/!p}' "$root/docs/install.md" >commands.sh
# Each kernel takes long to compile, so one that this processor cannot run is left out.
isas=$(grep -qw avx512bw /proc/cpuinfo && echo "avx2;avx512" || echo avx2)
echo "set(MVRENDER_ISAS \"$isas\" CACHE STRING \"\")" >isas.cmake
CMAKE_TOOLCHAIN_FILE=$home/isas.cmake HOME=$home URL="file://$root" CC=clang CFLAGS=-Werror CUDA_HOME="$home/wheels/nvidia" sh -ex commands.sh
grep "^cuda_INCLUDE_DIR.*=$home/wheels/" mvrender/build/CMakeCache.txt
test -f .local/libexec/mvrender/mvrender-dicom.so
mv mvrender/build/*.deb .
lintian --allow-root --fail-on error ./*.deb
mkdir archive
tar -xf mvrender/build/*.tar.gz -C archive
rm -rf mvrender

# dpkg checks the dependencies against a copy of this machine's records, and changes only that copy.
mkdir -p dpkg/var/lib/dpkg/info
cp /var/lib/dpkg/status dpkg/var/lib/dpkg
cp /var/lib/dpkg/info/format /var/lib/dpkg/info/*.list dpkg/var/lib/dpkg/info
PATH=$PATH:/usr/sbin:/sbin dpkg --root=dpkg --log=/dev/null --force-not-root --path-include='*' --install ./*.deb

cd "$root"
MVRENDER_INSTALLED=$home MVRENDER_OTHER=$home/.local/bin/mvrender \
    build/venv/bin/python -m pytest -q tests/test_installed.py tests/test_other_build.py "$@"
