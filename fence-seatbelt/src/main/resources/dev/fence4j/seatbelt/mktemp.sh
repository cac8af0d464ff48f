#!/bin/sh
# Given no template, macOS's mktemp ignores TMPDIR and uses a folder that all of the user's
# programs share, which is closed here. This gives it a template, and passes any other call on.
flags= prefix=tmp
while getopts :dqut: option; do
  case $option in
  d | q | u) flags="$flags -$option" ;;
  t) prefix=$OPTARG ;;
  *) exec /usr/bin/mktemp "$@" ;;
  esac
done
[ "$OPTIND" -gt $# ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "${TMPDIR:-/tmp}/$prefix.XXXXXXXXXX"
