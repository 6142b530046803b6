# shellcheck shell=bash
# A result of `flagcost run lvi-full` beside the published slowdowns,
# with Spearman's rank correlation between the two.

"$flagcost" report "${1:?usage: scripts/bench lvi RESULT [VARIANT]}" --format json >"$work/json" || (($? == 3))
jq -r --rawfile published "$root/docs/lvi-2020.tsv" --arg variant "${2:-lvi-all}" "$statistics"'
  def short: if . < 2 then two else . * 10 | round / 10 end;
  def ranks: . as $all | map(. as $one | ($all | map(select(. < $one)) | length)
                                       + ($all | map(select(. == $one)) | length) / 2);
  def centred: mean as $mean | map(. - $mean);
  def dot($other): [., $other] | transpose | map(.[0] * .[1]) | add;
  def correlation: (map(.ours) | ranks | centred) as $x | (map(.published) | ranks | centred) as $y
    | ($x | dot($y)) / (($x | dot($x)) * ($y | dot($y)) | sqrt) | two;
  def by_program: group_by(.workload | split(":")[0])
    | map({ours: (map(.ours | log) | mean), published: (map(.published | log) | mean)});
  def share_protected: if .total == 0 then "-" else 100 * .protected / .total | floor end;

  . as $report | $published | split("\n") | map(select(test("^[^#]")) | split("\t"))
  | (.[0] | index($variant) // error("nothing was published for \($variant)")) as $column
  | [.[1:][] as $line | {workload: $line[0], metric: $line[1], published: ($line[$column] | tonumber)}
     | .cell = first(($report.rows[] | select(.workload == $line[0] and .metric == $line[1])
                      | .cells[$variant]), {status: "missing"})
     | .audit = [$report.workloads[] | select(.name == $line[0]) | .builds[$variant].mitigations // {} | .[]]
     | .ours = .cell.slowdown]
  | "| Workload | Row | Ours (95% interval) | Core | Published | Coverage |", "|---|---|--:|---|--:|--:|",
    (.[] | "| `\(.workload)` | \(.metric) | "
      + if .cell.ci then "\(.ours | short) (\(.cell.ci | map(short) | join(" to ")))"
        else "\(.ours // .cell.status)" end
      + " | \(.cell.core // "") | \(.published | short) | \(.audit | map(share_protected) | join(" / ")) |"),
    (map(select(.ours)) | "", "Rank correlation: \(correlation) over \(length) rows, and "
      + (by_program | "\(correlation) over \(length) programs."))
' "$work/json"
