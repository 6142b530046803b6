# shellcheck shell=bash
# Sourced by the benchmarks of the measurement: a scratch folder, a private cache, and helpers.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
prepare_flagcost hyperfine jq
export LC_ALL=C

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cache=${CACHE:-$work/cache}

# `flagcost run` with these arguments, as JSON. Its messages are shown only if it fails.
measure() {
  rm -f "$work/result.db"
  if ! "$flagcost" run --cache "$cache" -o "$work/result.db" --format json "$@" 2>"$work/log"; then
    cat "$work/log" >&2
    return 1
  fi
}

now() { date +%s.%N; }
since() { jq -n "$(now) - $1"; }

# The calibration program as a user's project, timed from outside as hyperfine would time it.
# shellcheck disable=SC2034 # for the scripts that source this one
calibration=(--src "$root/workloads/calibration" --build 'cc -O2 calibration.c -o calibration'
  --run ./calibration)
