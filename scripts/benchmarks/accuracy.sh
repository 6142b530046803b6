# shellcheck shell=bash
# Error on a true +2% beside hyperfine at equal wall time, and how often the interval holds it.
# Usage: scripts/bench accuracy [TRIES]     (default 20; about 12 s a try)

# 2500 and 2550 passes take about 0.2 s, of which starting the process is under 1%.
variants=(-v base=-DPASSES=2500 -v more=-DPASSES=2550)
cc -O2 -DPASSES=2500 "$root/workloads/calibration/calibration.c" -o "$work/base"
cc -O2 -DPASSES=2550 "$root/workloads/calibration/calibration.c" -o "$work/more"
measure "${calibration[@]}" "${variants[@]}" --runs 1 >/dev/null # fills the cache

for ((try = 1; try <= ${1:-20}; try++)); do
  start=$(now)
  hyperfine -N --style none --export-json "$work/peer.json" "$work/base" "$work/more" 2>/dev/null
  peer_seconds=$(since "$start")
  # Warm-up, audit and the last round come on top of --max-time, and count against us.
  start=$(now)
  measure "${calibration[@]}" "${variants[@]}" --precision 0.01% \
    --max-time "$(jq -n "$peer_seconds - 1.3")s" >"$work/ours.json"
  jq -cn --slurpfile peer "$work/peer.json" --slurpfile ours "$work/ours.json" "{
    peer: (\$peer[0].results | .[1].mean / .[0].mean), peer_seconds: $peer_seconds,
    ours: \$ours[0].rows[0].cells.more, our_seconds: $(since "$start")} | del(.ours.samples)" |
    tee -a "$work/tries" |
    jq -r '"hyperfine \(.peer)  flagcost \(.ours.slowdown) \(.ours.ci) \(.ours.method)"' >&2
done

jq -rs '
  def mean(f): map(f) | add / length;
  def rms(f): mean((f - 1.02) * 100 | . * .) | sqrt;
  def two: . * 100 | round / 100;
  "tries: \(length)",
  "hyperfine: RMS error \(rms(.peer) | two) points in \(mean(.peer_seconds) | two) s a try",
  "flagcost:  RMS error \(rms(.ours.slowdown) | two) points in \(mean(.our_seconds) | two) s a try",
  (sort_by(.peer - 1.02 | fabs) | .[length / 2 | floor:] | "in the half of the tries where hyperfine erred most: \(rms(.ours.slowdown) | two) against \(rms(.peer) | two) points"),
  "ratio: 1/\(rms(.peer) / rms(.ours.slowdown) | two) (target: at most 1/30)",
  "intervals that hold +2%: \(map(select(.ours.ci[0] <= 1.02 and 1.02 <= .ours.ci[1])) | length) of \(length)"
' "$work/tries"
