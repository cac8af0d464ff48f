# Runs a command under the host's gate. For request N this side makes N and N.done in $asks, and the
# host makes N.open or N.shut, and then N.over, in $answers.
refuse() {
  echo "fence gate: $1; the command did not run" >&2
  exit 125
}

# Waits for either of two answers, for at most $3 seconds of sleep.
await() {
  ticks=$(($3 * 20))
  until [ -e "$answers/$turn.$1" ] || [ -e "$answers/$turn.$2" ]; do
    [ $((ticks -= 1)) -gt 0 ] || return 1
    sleep 0.05
  done
}

[ $# -gt 0 ] || refuse 'usage: "$FENCE_GATE" COMMAND...'
turn=1
while [ -e "$answers/$turn.over" ]; do turn=$((turn + 1)); done
if ! mkdir "$asks/$turn" 2>/dev/null; then
  [ -e "$asks/$turn" ] && refuse 'another request of this launch is outstanding'
  refuse 'cannot ask the host from inside this fence'
fi
# Waiting for the release keeps the next request from finding this one outstanding.
trap 'mkdir "$asks/$turn.done" 2>/dev/null && await over over 10' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
await open shut "$seconds" || refuse 'the host did not answer'
[ -e "$answers/$turn.open" ] || refuse 'the host kept the gate shut'
(exec "$@")
