#!/bin/sh
# Runs a command in the image with the kernels that were compiled when it was built.
set -eu

prebuilt=/opt/hardcast/cache

# numba keys its cache by the exact CPU. Naming a level of the architecture lets every node use the same kernels.
if [ "$(uname -m)" != x86_64 ]; then
    level=generic
elif /lib64/ld-linux-x86-64.so.2 --help | grep -q 'x86-64-v3 (supported'; then
    level=x86-64-v3
else
    level=x86-64-v2
fi
if [ -z "${NUMBA_CPU_NAME:-}" ]; then
    export NUMBA_CPU_NAME="$level" NUMBA_CPU_FEATURES=""
fi

root=$HARDCAST_CACHE_DIR
export HARDCAST_CACHE_DIR="$root/$NUMBA_CPU_NAME"
if ! mkdir -p "$HARDCAST_CACHE_DIR"; then
    echo "Mount a writable directory at /tmp, or name one in HARDCAST_CACHE_DIR." >&2
    exit 1
fi
# numba ignores a cache that it cannot write to.
if [ "$root" != "$prebuilt" ] && [ -d "$prebuilt/$NUMBA_CPU_NAME" ]; then
    cp -R "$prebuilt/$NUMBA_CPU_NAME" "$root"
fi

exec "$@"
