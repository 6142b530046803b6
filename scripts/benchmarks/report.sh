# shellcheck shell=bash
# Time and memory to render 500 rows × 20 variants × 30 samples, and ten times the rows. Each row is
# a workload of its own, which is the costliest shape. The peer is sqlite3 printing the same samples.

write_number_study 20 1
measure "$work/numbers.toml" --runs 30 --method alternate >/dev/null
for rows in 500 5000; do
  cp "$work/result.db" "$work/$rows.db"
  sqlite3 "$work/$rows.db" "
    CREATE TEMP TABLE more AS SELECT value AS n FROM generate_series(1, $rows - 1);
    INSERT INTO builds SELECT 'w' || n, variant, json_set(document, '\$.workload', 'w' || n) FROM more CROSS JOIN builds;
    INSERT INTO runs SELECT id + n * 1000, 'w' || n, variant, phase, method, round, round_size, layout,
      status, wall_seconds, cpu_seconds, peak_kib FROM more CROSS JOIN runs;
    INSERT INTO samples SELECT run + n * 1000, metric, value + random() % 500, step FROM more CROSS JOIN samples;
    UPDATE study SET document = json_set(document, '\$.workloads', (
      WITH first(w) AS MATERIALIZED (SELECT document -> '\$.workloads[0]')
      SELECT json_group_array(json_set(w, '\$.name', 'w' || iif(value, value, '')))
      FROM first, generate_series(0, $rows - 1)));"
  "$flagcost" report "$work/$rows.db" --format pts >"$work/$rows.xml"
done

# render ROWS TASK TIMES
render() {
  for _ in $(seq "$3"); do "$flagcost" report "$work/$1.${2%:*}" --format "${2#*:}"; done
}

read -r peer _ < <(best_of_three sqlite3 -csv "$work/500.db" 'SELECT * FROM runs JOIN samples ON run = id')
echo "sqlite3 prints the samples of 500 rows in $peer s"
for task in db:{table,markdown,csv,json,html,svg,pts} xml:html; do
  read -r best memory < <(best_of_three "$flagcost" report "$work/500.${task%:*}" --format "${task#*:}")
  # Twenty small reports around two large ones: both sizes get the same time and the same drift.
  small=$(seconds render 500 "$task" 5) large=0
  for after in 10 5; do
    large+=+$(seconds render 5000 "$task" 1)
    small+=+$(seconds render 500 "$task" $after)
  done
  jq -rn "def one: . * 10 | round / 10;
    \"${task/:/ to }: $best s (\($best / $peer | one)× sqlite3), $memory MB; ten times the rows: \(10 * ($large) / ($small) | one)×\""
done
echo "targets: at most 2 s, 300 MB and 12×"
