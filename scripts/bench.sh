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

# Benchmarks of repeatability add their studies to this folder, and report on all that it holds. So
# calls with the same KEEP=DIR spread the studies over time.
kept=${KEEP:-$work/kept}
mkdir -p "$kept"

# Definitions for jq. `cells` turns a list of JSON reports into one entry for each row and variant,
# with what the studies found for it and the median, which stands for the value common to them.
# shellcheck disable=SC2016,SC2034 # for the scripts that source this one
statistics='
  def two: . * 100 | round / 100;
  def mean: add / length;
  def median: sort | (.[length / 2 | floor] + .[(length - 1) / 2 | floor]) / 2;
  def deviation: map(log) | mean as $mean | (map(. - $mean | . * .) | add) / (length - 1) | sqrt * 100;
  def share(f): "\(map(select(f)) | length) of \(length), \((map(select(f)) | length) / length * 100 | round)%";
  def reach: (.ci[1] / .slowdown - 1) * 100;
  def cells: [.[].rows[] | "\(.workload) \(.metric)" as $row | .cells | to_entries[]
              | select(.value.verdict != "identical") | .value + {name: "\($row) \(.key)"}]
    | group_by(.name) | map(select(length > 1) | {name: .[0].name, found: ., common: (map(.slowdown) | median),
                             deviation: (map(.slowdown) | deviation)});
  def only_quiet: .[].rows[].cells |= with_entries(select(.value.core == "quiet"));
  def coverage: [.[] | .common as $common | .found[] | .ci[0] <= $common and $common <= .ci[1]] | share(.);
'
