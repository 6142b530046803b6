# shellcheck shell=bash
# A result of `flagcost run lvi-full` beside the published slowdowns, column by column: the table,
# Spearman's rank correlations, and how narrow the intervals are. A later file's workloads replace
# those of an earlier one.

: "${1:?usage: scripts/bench lvi RESULT...}"
for result in "$@"; do
  "$flagcost" report "$result" --format json || (($? == 3))
done >"$work/json"
jq -rs --rawfile published "$root/docs/lvi-2020.tsv" "$statistics"'
  def fixed($digits): . * pow(10; $digits) | round | tostring
    | (if length <= $digits then "0" + . else . end) | .[:-$digits] + "." + .[-$digits:];
  def short: fixed(if . < 10 then 2 else 1 end);
  def line: "| " + join(" | ") + " |";
  def ranks: . as $all | map(. as $one | ($all | map(select(. < $one)) | length)
                                       + ($all | map(select(. == $one)) | length) / 2);
  def centred: mean as $mean | map(. - $mean);
  def dot($other): [., $other] | transpose | map(.[0] * .[1]) | add;
  def correlation: (map(.slowdown) | ranks | centred) as $x | (map(.published) | ranks | centred) as $y
    | ($x | dot($y)) / (($x | dot($x)) * ($y | dot($y)) | sqrt);
  def share_protected: if .total == 0 then "–" else 100 * .protected / .total | floor end;
  def reaches: map(select(.ci and .verdict != "identical") | reach);
  def interval(f): reaches | if length > 0 then "±\(f | fixed(1))%" else "" end;
  def beside_published: (.slowdown // .status | if type == "number" then short else . end)
    + (if .core == "shared" then "†" else "" end) + (.published | if . then " (\(short))" else "" end);

  reverse | {rows: (map(.rows[]) | unique_by(.workload, .metric)), workloads: (map(.workloads[]) | unique_by(.name))}
  | . as $report | (.rows[0].cells | keys_unsorted[1:]) as $variants
  | ($published | split("\n") | map(select(test("^[^#]")) | split("\t"))) as $lines | $lines[0] as $header
  | [$lines[1:][] as $line
     | first(($report.rows[] | select(.workload == $line[0] and .metric == $line[1])), {}) as $row
     | {name: "`\($line[0])` \($line[1])\($line[6] | if . then ", stand-in for \(.)" else "" end)",
        cells: [$variants[] as $variant | ($row.cells[$variant] // {status: "missing"})
                | .published = ($header | index($variant) | if . then $line[.] | tonumber else . end)],
        audit: [$report.workloads[] | select(.name == $line[0]) | .builds["lvi-all"].mitigations // {} | .[]]}]
  | (map(.cells) | transpose | map(map(select(.slowdown)))) as $columns
  | def summary($name; f): [$name, ($columns[] | f), "", ""] | line;
    def if_published(f): if .[0].published then f else "" end;
    (["Row", ($variants[] | "`\(.)`"), "Widest interval", "Fenced"] | line),
    "|---|" + "--:|" * (($variants | length) + 2),
    (.[] | [.name, (.cells[] | beside_published), (.cells | interval(max)),
            (.audit | map(share_protected) | join("/"))] | line),
    summary("**Median**"; {slowdown: (map(.slowdown) | median),
                           published: (if .[0].published then map(.published) | median else null end)} | beside_published),
    summary("**Median interval**"; interval(median)),
    summary("**Rank correlation**"; if_published((correlation | two)? // "–")),
    "",
    ($report.rows | map([.cells[]] | reaches | select(length > 0))
     | "All rows of the study: the median interval is ±\(add | median | two)% (target: 2.5%).",
       "Rows with all intervals within ±5%: \(share(max <= 5)) (target: 90%). Such cells: \(add | share(. <= 5)).")
' "$work/json"
