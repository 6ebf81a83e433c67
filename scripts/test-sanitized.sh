#!/bin/sh
# test-sanitized.sh [build|test] builds the checked programs, or tests them, or does both:
#   build-sanitize  ASan and UBSan, for most tests; tests/conftest.py thins out their cases,
#                   unless MVRENDER_ALL_CASES is set
#   build-threads   ThreadSanitizer, for the tests of threads, of embedding and of the library
#   build-fuzz      the fuzz targets, for a second or two each
# It installs nothing. It needs clang and libclang-rt-dev; and to test, scripts/test.sh's Python.
set -eu
cd "$(dirname "$0")/.."
python=$PWD/build/venv/bin/python
memory=address,undefined,float-cast-overflow

# Each kernel takes long to compile with checks, so only those are built that can run.
isas=$(grep -qw avx512bw /proc/cpuinfo && echo "avx2;avx512" || echo avx2)

checked() {
    folder=$1 target=$2
    shift 2
    cmake -B "$folder" -DCMAKE_BUILD_TYPE=None -DMVRENDER_PYTHON="$python" "$@"
    cmake --build "$folder" --target "$target" -j "$(nproc)"
}

if [ "${1:-build}" = build ]; then
    # At a fixed address the program starts sooner. The runtime stays a shared library, or
    # tests/fault_injection.c could not come between the program and malloc.
    checked build-sanitize all -DMVRENDER_SANITIZE=$memory -DMVRENDER_ISAS="$isas" \
        -DCMAKE_C_FLAGS="-O1 -g1 -fno-pie" -DCMAKE_EXE_LINKER_FLAGS=-no-pie
    checked build-threads all -DMVRENDER_SANITIZE=thread -DMVRENDER_ISAS= -DCMAKE_C_FLAGS="-Og -g1"
    checked build-fuzz fuzzers -DMVRENDER_SANITIZE=$memory -DCMAKE_C_FLAGS="-O1 -g1" \
        -DCMAKE_C_COMPILER=clang -DMVRENDER_CUDA=OFF -DMVRENDER_FUZZ=ON
fi

if [ "${1:-test}" = test ]; then
    (cd build-threads && ctest --output-on-failure --no-tests=error -R 'test_(threads|embedding|library)')
    scripts/fuzz.sh build-fuzz 1
    # test_kernel spends its time in NVRTC, and test_schema and test_structure in Python. The others
    # that are left out draw many pictures, on paths that the remaining tests take too.
    left_out='kernel|schema|structure|threads|pinned|examples|baselines|against_reference|exactness|pictures|manual'
    left_out="$left_out|python.*|wheel" # Python cannot load a library with sanitizers
    (cd build-sanitize && ctest --output-on-failure -j "$(nproc)" -LE gpu -E "^test_($left_out)\$")
fi
