# shellcheck shell=bash
# Time to merge 1,000 shard files of 6 variants × 30 rounds × 5 rows. The peer is sqlite3 copying
# the same tables into one file, without checking anything.

write_number_study 6 5 "parameters = { n = [$(seq -s, 1000)] }"
measure "$work/numbers.toml" --runs 30 --method alternate --shard 1/1000 >/dev/null
mkdir "$work/shards"
cd "$work"
sqlite3 result.db .schema | sed 's/id INTEGER PRIMARY KEY/id/' >copy.sql
echo 'PRAGMA synchronous = OFF;' >>copy.sql
for number in $(seq 1000); do
  cp result.db "shards/$number.db"
  name="'w:n=$number'"
  sqlite3 "shards/$number.db" "PRAGMA synchronous = OFF; UPDATE runs SET workload = $name;
    UPDATE builds SET workload = $name, document = json_set(document, '\$.workload', $name);
    UPDATE study SET document = json_set(document, '\$.workloads[0].name', $name, '\$.shard.number', $number);"
  echo "ATTACH 'shards/$number.db' AS s; INSERT INTO runs SELECT * FROM s.runs;
    INSERT INTO samples SELECT * FROM s.samples; INSERT INTO builds SELECT * FROM s.builds; DETACH s;" >>copy.sql
done

read -r peer _ < <(best_of_three sh -c 'rm -f peer.db; sqlite3 peer.db <copy.sql')
# shellcheck disable=SC2016 # $0 is the inner shell's
read -r ours memory < <(best_of_three sh -c 'rm -f all.db; "$0" merge shards/*.db -o all.db' "$flagcost")
rows=$("$flagcost" report all.db --format json | jq '[.rows[] | select(.cells.v6.n == 30)] | length')
jq -rn "\"merged $rows rows in $ours s and $memory MB (target: at most 10 s), \($ours / $peer * 10 | round / 10)× sqlite3's $peer s\""
