#!/bin/sh
# Compiles the launcher into the folder $1. FENCE_CC names a compiler; otherwise musl is preferred,
# because its static program is a tenth the size of glibc's and starts sooner.
set -eu
compiler=${FENCE_CC:-$(command -v musl-gcc || command -v cc || true)}
if [ -z "$compiler" ]; then
  echo "fence-launcher needs a C compiler. Debian or Ubuntu: sudo apt-get install musl-tools." \
    "Fedora: sudo dnf install gcc glibc-static." >&2
  exit 1
fi
machine=$("$compiler" -dumpmachine)
mkdir -p "$1"
"$compiler" -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fstack-protector-strong -static -s \
  -o "$1/fence-launcher-${machine%%-*}" "$(dirname "$0")"/*.c
