#!/bin/sh
# Runs an mvrender command as N shards under GNU parallel, and a shard that fails or is killed again.
#
#   scripts/parallel-shards.sh 8 qc.json --each sub-*/T1.nii.gz -o 'qc/{dir}.png'
#
# MVRENDER names the program. PARALLEL holds further options for parallel, such as
# '--jobs 1 --sshloginfile nodes --workdir .' for machines that share this folder.
set -eu

case "${1:-}" in
'' | *[!0-9]* | 0*)
    echo "usage: $0 SHARDS MVRENDER-ARGUMENTS..." >&2
    exit 2
    ;;
esac
shards=$1
shift

# The command goes in a file: parallel would take braces in it for its own, and hands a shell at
# most 128 KiB. The file is in this folder so that other machines find it.
worker=$(mktemp ./.mvrender-shard.XXXXXX)
trap 'rm -f "$worker"' EXIT
trap 'exit 130' HUP INT TERM
{
    printf 'exec'
    for word in "${MVRENDER:-mvrender}" --quiet --skip-existing "$@"; do
        case $word in
        *\'*) word=$(printf '%s.' "$word" | sed "s/'/'\\\\''/g") && word=${word%.} ;;
        esac
        printf " '%s'" "$word"
    done
    # shellcheck disable=SC2016 # for the worker to expand
    printf ' --shard "$1/%s"\n' "$shards"
} >"$worker"

seq 0 $((shards - 1)) | parallel --retries 3 --line-buffer sh "$worker" {}
