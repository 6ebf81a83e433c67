#!/bin/sh
# Runs an mvrender command as N shards under GNU parallel, and a shard that fails or is killed again.
#
#   scripts/parallel-shards.sh 8 qc.json --each sub-*/T1.nii.gz -o 'qc/{dir}.png'
#   scripts/parallel-shards.sh 4 test figures --junit report.xml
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

quote() {
    case $1 in
    *\'*) escaped=$(printf '%s.' "$1" | sed "s/'/'\\\\''/g") && printf "'%s'" "${escaped%.}" ;;
    *) printf "'%s'" "$1" ;;
    esac
}

# Each shard of a test needs a report of its own: r.xml becomes r-3.xml.
# shellcheck disable=SC2016 # for the worker to expand
quote_report() {
    case ${1##*/} in
    *.*) quote "${1%.*}" && printf '"-$1"' && quote ".${1##*.}" ;;
    *) quote "$1" && printf '"-$1"' ;;
    esac
}

{
    printf 'exec '
    quote "${MVRENDER:-mvrender}"
    printf ' --quiet'
    [ "${1:-}" = test ] || printf ' --skip-existing'
    previous=
    for word; do
        printf ' '
        case $previous/$word in
        --junit/- | --html/-) quote "$word" ;;
        --junit/* | --html/* | */--junit=* | */--html=*) quote_report "$word" ;;
        *) quote "$word" ;;
        esac
        previous=$word
    done
    # shellcheck disable=SC2016 # for the worker to expand
    printf ' --shard "$1/%s"\n' "$shards"
} >"$worker"

seq 0 $((shards - 1)) | parallel --retries 3 --line-buffer sh "$worker" {}
