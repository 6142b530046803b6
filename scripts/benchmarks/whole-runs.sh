# shellcheck shell=bash
# How well the cost of lvi-all repeats in lz4 and sqlite, which are not sliced, beside hyperfine on
# the same builds for the same time.
# Usage: [CACHE=DIR] [KEEP=DIR] scripts/bench whole-runs [STUDIES]     (default 10; about 2 min each)

install_packages tcl

study=(-v baseline -v lvi-all --max-time 20s)
cache=$cache/whole-runs # holds only these builds
sh "$root/recipes/workloads/generate.sh" text 64 >"$work/long.txt"
declare -A programs=([lz4]=programs/lz4 [sqlite]=out/speedtest1)
declare -A arguments=([lz4]="-b1 -i0 -q '$work/long.txt'" [sqlite]='--memdb --size 12 --verify')
if [[ ! -d $cache ]]; then
  measure -w lz4 -w sqlite "${study[@]}" --runs 1 >/dev/null
fi

for ((try = 1; try <= ${1:-10}; try++)); do
  for workload in lz4 sqlite; do
    start=$(now)
    measure -w $workload "${study[@]}" >"$work/ours.json"
    our_seconds=$(since "$start")
    # The fenced build is the larger one.
    mapfile -t builds < <(stat -c '%s %n' "$cache"/builds/*/tree/"${programs[$workload]}" | sort -n | cut -d' ' -f2-)
    runs=$(sqlite3 "$work/result.db" "SELECT CAST(round($our_seconds / sum(seconds)) AS INT)
      FROM (SELECT avg(cpu_seconds) AS seconds FROM runs GROUP BY variant)")
    hyperfine -N --style none --runs "$runs" --export-json "$work/peer.json" \
      "'${builds[0]}' ${arguments[$workload]}" "'${builds[-1]}' ${arguments[$workload]}" 2>/dev/null
    jq --slurpfile peer "$work/peer.json" ". + {seconds: $our_seconds, peer: (\$peer[0].results |
      {slowdown: (.[1].mean / .[0].mean), seconds: (map(.times[]) | add)})}" \
      "$work/ours.json" >"$kept/whole-$workload-$start.json"
    cp "$work/result.db" "$kept/whole-$workload-$start.db"
  done
done

jq -rs "$statistics"'
  (group_by(.rows[0].workload)[] | (map(.peer.slowdown) | deviation) as $peer |
    "\(.[0].rows[0].workload): \(length) studies of \(map(.seconds) | mean | round) s; hyperfine deviates by \($peer | two)% in \(map(.peer.seconds) | mean | round) s",
    (cells[] | "  \(.name): \(.common | two), deviates by \(.deviation | two)%, 1/\($peer / .deviation | two) (target: 1/3); median interval ±\(.found | map(reach) | median | two)%; quiet in \(.found | share(.core == "quiet"))"),
    (only_quiet | cells[] | "  \(.name), quiet cells alone: deviates by \(.deviation | two)%, 1/\($peer / .deviation | two)")),
  "intervals that hold the common value: \(cells | coverage); quiet cells alone: \(only_quiet | cells | coverage) (target: 93%)"
' "$kept"/whole-*.json
