#!/bin/sh
# Compiles the launcher into the folder $1, for each processor named after it, or else for this
# machine's. FENCE_CC names this machine's compiler; otherwise musl is preferred, because its static
# program is a tenth the size of glibc's and starts sooner.
set -eu
own=${FENCE_CC:-$(command -v musl-gcc || command -v cc || true)}
if [ -z "$own" ]; then
  echo "fence-launcher needs a C compiler. Debian or Ubuntu: sudo apt-get install musl-tools." \
    "Fedora: sudo dnf install gcc glibc-static." >&2
  exit 1
fi
machine=$("$own" -dumpmachine)
folder=$1
shift
[ $# -gt 0 ] || set -- "${machine%%-*}"
mkdir -p "$folder"
for processor; do
  case $machine in "$processor"-*linux*) compiler=$own ;; *) compiler=$processor-linux-gnu-gcc ;; esac
  if ! command -v "$compiler" >/dev/null; then
    name=$(echo "$processor" | tr _ -)
    echo "The launcher for $processor needs $compiler. Debian or Ubuntu: sudo apt-get install gcc-$name-linux-gnu." >&2
    exit 1
  fi
  "$compiler" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fstack-protector-strong -pthread -static -s \
    -o "$folder/fence-launcher-$processor" "$(dirname "$0")"/*.c "$(dirname "$0")"/broker/*.c "$(dirname "$0")"/pod/*.c
done
