#!/usr/bin/env bash
# Start a Dask scheduler and one-thread workers on this machine, until Ctrl-C.
#   start.sh SCHEDULER_FILE [WORKERS] [MEMORY_PER_WORKER]
# Dask runs any code that reaches its ports, so they listen on loopback unless DASK_HOST names a private address.
set -euo pipefail
file=${1:?usage: start.sh SCHEDULER_FILE [WORKERS] [MEMORY_PER_WORKER]}
host=${DASK_HOST:-127.0.0.1}
common=(--scheduler-file "$file" --host "$host" --no-dashboard --dashboard-address "$host:0")

# Under Dask's own setting, glibc asks the kernel anew for every array, which takes a third of a fit's time.
export MALLOC_MMAP_THRESHOLD_=4194304 MALLOC_TRIM_THRESHOLD_=134217728
# Dask watches itself for its dashboard, which this cluster lacks.
export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL=1s
export DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL=5s

trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
dask scheduler "${common[@]}" --port "${DASK_PORT:-0}" &
dask worker "${common[@]}" --nworkers "${2:-2}" --nthreads 1 --memory-limit "${3:-4GB}" &
wait
