# shellcheck shell=bash
# False alarms on the same code in different binaries, and intervals on a true +2%, under the
# default stopping rule. Each try builds a new binary for the same code.
# Usage: scripts/bench verdicts [TRIES]     (default 100; about 3 s a try)

for ((try = 1; try <= ${1:-100}; try++)); do
  measure "$root/workloads/calibration/study.toml" -v "baseline=-DTAG=$try" \
    -v "same=-DTAG=$((try + 1000))" -v "more=-DTAG=$try -DPASSES=510" |
    jq -c '.rows[0].cells | del(.[].samples)' | tee -a "$work/tries" |
    jq -r '"same code: \(.same.verdict) \(.same.ci)  +2%: \(.more.ci)"' >&2
done

jq -rs '
  def count(f): map(select(f)) | length;
  "same code called slower or faster: \(count(.same.verdict | IN("slower", "faster"))) of \(length) (target: at most 5%)",
  "same code called same: \(count(.same.verdict == "same")) of \(length)",
  "intervals that hold +2%: \(count(.more.ci[0] <= 1.02 and 1.02 <= .more.ci[1])) of \(length) (target: at least 93%)",
  "+2% called slower: \(count(.more.verdict == "slower")) of \(length)",
  "in lockstep: \(count(.same.method == "lockstep" and .more.method == "lockstep")) of \(length)"
' "$work/tries"
