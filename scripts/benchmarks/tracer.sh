# shellcheck shell=bash
# The share of a build's time that goes to tracing its files, from builds with and without --no-watch.
# Usage: scripts/bench tracer [WORKLOAD]...

(($# > 0)) || set -- leveldb flac
cache=$work/cache # its builds are deleted, so it is never the one that CACHE names

# The seconds that flagcost gives for one cold build.
build_seconds() {
  rm -rf "$cache/builds"
  measure "$@" -v baseline --runs 1 --install >"$work/report.json"
  sed -n 's/^1 build: .* made in \([0-9.]*\) s$/\1/p' "$work/log"
}

for workload in "$@"; do
  for _ in 1 2 3; do
    echo "[$(build_seconds -w "$workload"), $(build_seconds -w "$workload" --no-watch)]"
  done | jq -rs --arg name "$workload" "$statistics"'transpose | map(median)
    | "\($name): \(.[0]) s traced, \(.[1]) s untraced; share \(100 - 100 * .[1] / .[0] | round)% (target: 5%)"'
done
