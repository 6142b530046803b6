# shellcheck shell=bash
# How often a true +1% in a loop of flagcost.h is found, and how long the whole command takes with
# its builds cached.
# Usage: scripts/bench small-effect [TRIES]     (default 20; about 1 s a try)

study=(--src "$root/workloads/calibration" --build 'cc -O2 -DSLICED calibration.c -o calibration'
  --run ./calibration -v baseline -v more=-DPASSES=505)
measure "${study[@]}" >/dev/null # fills the cache

for ((try = 1; try <= ${1:-20}; try++)); do
  start=$(now)
  measure "${study[@]}" >"$work/study.json"
  jq -c ".rows[0].cells.more + {seconds: $(since "$start")}" "$work/study.json" >>"$work/tries"
done

jq -rs "$statistics"'
  "called slower: \(share(.verdict == "slower")) (target: 18 of 20)",
  "intervals that hold +1%: \(share(.ci[0] <= 1.01 and 1.01 <= .ci[1])); median \(map(.slowdown * 100 - 100) | median | two)%",
  "time: median \(map(.seconds) | median | two) s, longest \(map(.seconds) | max | two) s (target: 1 s)"
' "$work/tries"
