#!/bin/sh
# Runs an mvrender command as a Slurm job array, a shard a task. A task whose mvrender is killed, or
# is failed by its machine, goes back into the queue, and then draws only what is missing.
#
#   sbatch --array=0-15 --gpus=1 scripts/slurm-shards.sh batch jobs.jsonl
#   sbatch --array=0-3 scripts/slurm-shards.sh test figures --junit report.xml
#
# MVRENDER names the program. To run some tasks again, say how many there were:
#
#   SHARDS=16 sbatch --array=3,7 --gpus=1 scripts/slurm-shards.sh batch jobs.jsonl
#
#SBATCH --job-name=mvrender
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

task=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=0-N}
if [ -z "${SHARDS:-}" ] && [ "$SLURM_ARRAY_TASK_COUNT" -ne $((SLURM_ARRAY_TASK_MAX + 1)) ]; then
    echo "The array must run from 0 without gaps, or else SHARDS must be the number of shards." >&2
    exit 2
fi

# Tests have nothing to skip, and each shard needs a report of its own: r.xml becomes r-3.xml.
skip=--skip-existing
if [ "${1:-}" = test ]; then
    skip=
    previous=
    for word; do
        shift
        case $previous/$word in
        --junit/- | --html/-) ;;
        --junit/* | --html/* | */--junit=* | */--html=*)
            case ${word##*/} in
            *.*) word=${word%.*}-$task.${word##*.} ;;
            *) word=$word-$task ;;
            esac
            ;;
        esac
        set -- "$@" "$word"
        previous=$word
    done
fi

"${MVRENDER:-mvrender}" $skip --shard "$task/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@"
code=$?

# 1 is a failed test and 2 a mistake in the input, which would only fail again. 143 is Slurm's own
# SIGTERM: a cancelled task must stay cancelled.
if [ $code -gt 2 ] && [ $code -ne 143 ] && [ "${SLURM_RESTART_COUNT:-0}" -lt 2 ]; then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$task"
fi
exit $code
