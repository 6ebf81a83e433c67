#!/bin/sh
# Tests slurm-shards.sh on a Slurm of its own, with one node on loopback: a worker is killed, and the
# pictures must still be those of one process. Run it as root, after building.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
export MVRENDER="${MVRENDER:-$root/build/mvrender}"

if [ "$(id -u)" -ne 0 ]; then
    echo "Skipped: slurmd needs root" >&2
    exit 77
fi
scripts/install-packages.sh slurm-wlm munge python3

work=$(mktemp -d)
daemons=""
finish() {
    code=$?
    [ $code -eq 0 ] || tail -n 20 "$work"/*.log "$work"/slurm-*.out >&2 || true
    [ -z "${job:-}" ] || scancel "$job" 2>/dev/null || true
    for daemon in $daemons; do
        kill "$daemon" || true
        wait "$daemon" || true
    done
    rm -rf "$work"
    exit $code
}
trap finish EXIT
trap 'exit 130' INT TERM
cd "$work"
chmod 755 .

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Tries a command for up to five minutes.
await() {
    tries=0
    until "$@"; do
        tries=$((tries + 1))
        [ $tries -lt 3000 ] || { echo "Gave up waiting for: $*" >&2 && return 1; }
        sleep 0.1
    done
}

start() {
    "$@" >"$1.log" 2>&1 &
    daemons="$! $daemons"
}

# Slurm binds to the address of the host's name, so here that name is localhost.
on_loopback() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --uts sh -c 'hostname localhost && exec "$@"' - "$@" >"$1.log" 2>&1 &
    daemons="$! $daemons"
}

export SLURM_CONF="$work/slurm.conf"
cat >"$SLURM_CONF" <<EOF
ClusterName=mvrender
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket=$work/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=2,bf_interval=2,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=localhost Default=YES
EOF
mkdir state spool
mungekey --create --keyfile="$work/munge.key"
start munged --foreground --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munged.pid" --seed-file="$work/munged.seed"
await test -S munge.socket
on_loopback slurmctld -D
on_loopback slurmd -D
is_idle() { [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; }
await is_idle

set -- "$root/data/knot.nrrd" --turntable 150 --size 300x300 --backend cpu --threads 1
job=$(sbatch --parsable --array=0-2 "$root/scripts/slurm-shards.sh" "$@" -o 'a b/{frame}.png')

# The worker of task 1, once it has drawn a picture.
await test -e "a b/0001.png"
task=$(squeue --noheader --jobs="${job}_1" --format=%A)
for pid in $(scontrol listpids "$task" | awk -v task="$task" '$2 == task { print $1 }'); do
    [ "$(cat "/proc/$pid/comm")" != mvrender ] || kill -KILL "$pid"
done

is_over() { queue=$(squeue --noheader) && [ -z "$queue" ]; }
await is_over
scontrol show job "${job}_1" | grep -q 'Restarts=1' || { echo "Task 1 ran only once" >&2 && exit 1; }
[ "$(scontrol show job "$job" | grep -c JobState=COMPLETED)" -eq 3 ]
grep -q 'skipped a b/0001.png' "slurm-${job}_1.out"
"$MVRENDER" "$@" --quiet -o 'whole/{frame}.png'
diff -r whole "a b"

# One task again by hand, which needs the number of shards.
rm "a b/0002.png"
set -- "$root/scripts/slurm-shards.sh" "$@" -o 'a b/{frame}.png'
if sbatch --quiet --wait --array=2 "$@"; then
    echo "An array with gaps was not refused" >&2
    exit 1
fi
SHARDS=3 sbatch --quiet --wait --array=2 "$@"
diff -r whole "a b"
echo "Slurm test passed"
