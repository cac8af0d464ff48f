#!/bin/sh
# Fills the folder $1 with the launchers for a jar: those of the folder FENCE_LAUNCHERS, which this
# script made on another machine, or else what build.sh compiles for the processors named after $1.
set -eu
here=$(dirname "$0")
folder=$1
shift
# A launcher must come from the same sources as the classes that write its script.
checksum=$(cd "$here" && export LC_ALL=C && cat ./*.c ./*.h broker/* pod/* | tr -d '\r' | cksum)
make_them='sh fence-launcher/src/main/c/bundle.sh FOLDER x86_64 aarch64'
mkdir -p "$folder"
rm -f "$folder/fence-launcher-x86_64" "$folder/fence-launcher-aarch64"

if [ -n "${FENCE_LAUNCHERS:-}" ]; then
  if [ "$(cat "$FENCE_LAUNCHERS/sources.cksum" 2>/dev/null)" != "$checksum" ]; then
    echo "FENCE_LAUNCHERS=$FENCE_LAUNCHERS holds no launchers that were built from these sources." \
      "Give the absolute path of a folder that was made on Linux, from this commit, with: $make_them" >&2
    exit 1
  fi
  [ $# -gt 0 ] || cp "$FENCE_LAUNCHERS"/fence-launcher-* "$folder"
  for processor; do cp "$FENCE_LAUNCHERS/fence-launcher-$processor" "$folder"; done
elif [ "$(uname -s)" = Linux ] || [ -n "${FENCE_CC:-}" ] || [ $# -gt 0 ]; then
  sh "$here/build.sh" "$folder" "$@"
fi
echo "$checksum" >"$folder/sources.cksum"

# A jar that is built elsewhere than on Linux may be meant for either processor.
[ "$(uname -s)" != Linux ] || exit 0
missing=
for processor in x86_64 aarch64; do
  [ -f "$folder/fence-launcher-$processor" ] || missing="${missing:+$missing or }$processor"
done
[ -z "$missing" ] || cat >&2 <<TEXT
[WARNING] This build has no launcher for Linux on $missing. There it will refuse every launch, and so
[WARNING] will the docker backend. To get the launchers in, build again with one of these:
[WARNING]   FENCE_LAUNCHERS=/absolute/FOLDER, a folder made on Linux with: $make_them
[WARNING]   FENCE_CC=a cross compiler for Linux, such as x86_64-linux-musl-gcc
TEXT
