# shellcheck shell=sh
# For run steps: no-realtime.sh COMMAND... runs it without the right to real-time priority.
# SVT-AV1 takes the highest if it can, and would then lock all else out of their core.
set -e
if [ "$(id -u)" = 0 ]; then
  set -- setpriv --bounding-set -sys_nice --inh-caps -sys_nice "$@"
fi
exec prlimit --rtprio=0 "$@"
