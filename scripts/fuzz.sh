#!/bin/sh
# Fuzzes the parsers: fuzz.sh BUILD SECONDS [TARGET...], so long for each target.
# BUILD is configured with clang, -DMVRENDER_FUZZ=ON and -DMVRENDER_SANITIZE=address,undefined.
# Inputs, logs and findings are kept in BUILD/fuzz. Run scripts/test.sh first, for its Python.
set -eu
project=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
seconds=$2
shift 2
[ $# -gt 0 ] || set -- scene jobs tables nrrd metaimage nifti tiff mgh mrc npy png vti vtk_legacy png_slices zarr codec dicom geometry

cmake --build "$build" --target fuzzers -j "$(nproc)"
"${PYTHON:-$project/build/venv/bin/python}" "$project/tests/fuzz/seeds.py" "$build/fuzz"
for name; do
    kept=$build/fuzz/$name
    if ! "$build/tests/fuzz/fuzz_$name" "$kept" -dict="$kept.dict" -artifact_prefix="$kept-" \
        -max_total_time="$seconds" -max_len=8192 -timeout=60 >"$kept.log" 2>&1; then
        tail -n 60 "$kept.log"
        exit 1
    fi
    echo "fuzz_$name: $(tail -n 1 "$kept.log")"
done
