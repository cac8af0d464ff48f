#!/bin/sh
# A stand-in that tests plumbing only: it enforces nothing. Files beside it say how to behave.
here=${0%/*}
[ "$1" = -f ] && [ -r "$2" ] || exit 64
profile=$2
shift 2
while [ "$1" != -- ]; do case $1 in -D*=*) shift ;; *) exit 64 ;; esac; done
shift
case $profile in
*/canary-*) [ -e "$here/no-${profile##*/}" ] || echo "canary $profile" >> "$here/spool"; exit 1 ;;
esac
[ -e "$here/fail" ] && . "$here/fail"
[ -e "$here/messages" ] && echo "messages $profile" >> "$here/spool"
exec "$@"
