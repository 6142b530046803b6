# shellcheck shell=bash
# Time and memory to explain LevelDB under retpoline, beside those of the study that it explains;
# and what following a piece of advice is worth. Prints the explanation first.

start=$(now)
measure -w leveldb -v baseline -v retpoline --max-time 10s >/dev/null
study=$(since "$start")
for state in 'first, building with line tables' 'builds cached'; do
  command time -o "$work/time" -f '%e s, %M KiB in its largest process' \
    "$flagcost" explain "$work/result.db" -v retpoline >"$work/explanation" 2>"$work/log"
  echo "explain ($state): $(<"$work/time")" >>"$work/times"
done
cat "$work/explanation" "$work/times"
echo "the study itself: $(jq -n "$study | round") s; target with the builds cached: 60 s and 2 GB"

mkdir "$work/planted"
cp "$root/tests/program/programs/planted.cc" "$work/planted"
echo 'void switch_over() {}' >>"$work/planted/planted.cc"
for state in before after; do
  measure --src "$work/planted" --build 'c++ -O2 planted.cc' --run './a.out function-pointer' \
    -v baseline -v retpoline --max-time 5s |
    jq -r ".geomean.retpoline | \"planted function pointer, $state the advice: \(.slowdown) \(.ci)\""
  sed -i 's/sum = only(sum)/sum = twice(sum)/' "$work/planted/planted.cc"
done
