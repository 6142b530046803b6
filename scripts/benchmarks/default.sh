# shellcheck shell=bash
# Wall time of the `default` study, and how well its large effects (over 10%) repeat.
# Usage: [CACHE=DIR] [KEEP=DIR] scripts/bench default [STUDIES]     (default 10; about 45 s each)

if ((${1:-10} < 2)) && [[ -z ${KEEP:-} ]]; then
  echo "It takes at least two studies to see how they repeat." >&2
  exit 2
fi
for ((study = 1; study <= ${1:-10}; study++)); do
  start=$(now)
  measure default >"$work/default.json"
  jq --argjson cached "$(grep -c 'from the cache, 0 made' "$work/log")" \
    ". + {seconds: $(since "$start"), cached: (\$cached > 0)}" "$work/default.json" >"$kept/default-$start.json"
  cp "$work/result.db" "$kept/default-$start.db"
done

jq -rs "$statistics"'
  def times(f): map(select(f).seconds | round) | sort | if length > 0 then "\(median) s (\(.[0]) to \(.[-1]))" else "not measured" end;
  def agreement: map(select(.common > 1.1)) as $large |
    "  deviation of a large effect: median \($large | map(.deviation) | median | two)%, worst \($large | max_by(.deviation) | "\(.deviation | two)% for \(.name)") (targets: 0.5% and 3%)",
    "  their intervals within ±2%: \([$large[].found[]] | share(reach <= 2)) (target: 90%)",
    "  intervals that hold the common value: \(coverage) (target: 93%)";
  "studies: \(length); the core was quiet for \(map(.quiet_share * 100 | round) | "\(min) to \(max)")% of the time",
  "cold: \(times(.cached | not)); cached: \(times(.cached)) (targets: 80 s and 41 s)",
  "all cells, whatever state they are marked with:", (cells | agreement),
  "cells for a quiet core: \([cells[].found[]] | share(.core == "quiet"))",
  (only_quiet | cells | agreement)
' "$kept"/default-*.json
