# shellcheck shell=bash
# Sourced by the benchmarks of the measurement: a scratch folder, a private cache, and helpers.
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
prepare_flagcost hyperfine jq sqlite3 time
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

# The time that a command takes.
seconds() {
  local start
  start=$(now)
  "$@" >/dev/null
  since "$start"
}

# "SECONDS MEGABYTES" of a command: the best time of three, and the peak memory.
best_of_three() {
  for _ in 1 2 3; do
    command time -q -f '%e %M' "$@" 2>&1 >/dev/null | tail -n 1
  done | sort -n | awk 'NR == 1 { print $1, int($2 * 1024 / 1e6 + 0.5) }'
}

# Writes $work/numbers.toml: a study of this many variants, whose runs print random numbers for this
# many rows. Further lines for the workload may follow.
write_number_study() {
  mkdir -p "$work/numbers"
  echo 'volatile int tag = TAG; int main(void) { return 0; }' >"$work/numbers/tag.c"
  cat >"$work/numbers.toml" <<END
[study.numbers]
workloads = ["w"]
variants = [$(seq "$1" | sed "s/.*/'v&=-DTAG=&'/" | paste -sd,)]
[workload.w]
source = "numbers"
build = "cc tag.c"
run = '"\$BUILD/a.out"; shuf -i 9000-11000 -n $2 | nl -w1 -s='
metrics = [$(seq "$2" | sed "s/.*/{name='m&',pattern='^&=(.*)',unit='ms',better='lower'}/" | paste -sd,)]
${3:-}
END
}

# The calibration program as a user's project, timed from outside as hyperfine would time it.
# shellcheck disable=SC2034 # for the scripts that source this one
calibration=(--src "$root/workloads/calibration" --build 'cc -O2 calibration.c -o calibration'
  --run ./calibration)
