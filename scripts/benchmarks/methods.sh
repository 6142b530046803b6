# shellcheck shell=bash
# Slices against whole runs, both for a quiet core. coremark-like and x264-like run unbroken and time
# themselves. LevelDB's client has no clock, so it runs alone, with the same passes.
# Usage: [CACHE=DIR] scripts/bench methods [TIME]     (for each workload and method; default 30s)

cp -r "$root/recipes" "$root/workloads" "$work"
whole=$work/recipes/workloads
sed -Ei 's/--seed 1/& --scale 0.25/
  s/name = "([^"]+)", unit = "ns\/op"[^}]*/name = "\1", pattern = "^\1: (\\\\S+)", unit = "ns\/op", better = "lower", clock = "cpu" /
  s/name = "([^"]+)", (unit = "[a-z]+\/s")[^}]*/name = "\1", pattern = "^\1: (\\\\S+)", \2, better = "higher", clock = "cpu" /' \
  "$whole"/{coremark,x264}-like.toml

study=(-v baseline -v retpoline -v lvi-all --max-time "${1:-30s}")
for workload in coremark-like x264-like leveldb; do
  measure -w $workload "${study[@]}" >>"$work/sliced.json"
  method=$([[ $workload == leveldb ]] && echo alternate || echo auto)
  measure -w "$whole/$workload.toml" "${study[@]}" --method "$method" >>"$work/whole.json"
done

jq -rn --slurpfile sliced "$work/sliced.json" --slurpfile whole "$work/whole.json" "$statistics"'
  [[[$sliced[].rows[]], [$whole[].rows[]]] | transpose[] | . as [$one, $other] | ("retpoline", "lvi-all") as $variant
   | {row: "\($one.workload) \($one.metric) \($variant)", sliced: $one.cells[$variant], whole: $other.cells[$variant]}
   | .apart = (.sliced.slowdown / .whole.slowdown - 1) * 100]
  | (.[] | "\(.row): slices \(.sliced | "\(.slowdown | two) (\(.core))"), whole \(.whole | "\(.slowdown | two) ±\(reach | two)% (\(.core))"), \(.apart | two)% apart"),
    "within 5%, of those in the same state: \(map(select(.sliced.core == .whole.core)) | share(.apart | fabs <= 5))"
'
