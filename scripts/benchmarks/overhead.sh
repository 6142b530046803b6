# shellcheck shell=bash
# The time that flagcost adds to one run of an empty program, beside hyperfine's.
# Usage: scripts/bench overhead [TRIES]     (default 9; about 7 s a try)

mkdir "$work/empty"
echo 'int main(void) { return 0; }' >"$work/empty/empty.c"
cc "$work/empty/empty.c" -o "$work/program"
study=(--src "$work/empty" --build 'cc empty.c -o empty' --run ./empty -v baseline -v other=-g)

measure "${study[@]}" --runs 1 >/dev/null # fills the cache

# The difference between 250 and 50 rounds of two variants is 400 runs, without start-up or audit.
for ((try = 1; try <= ${1:-9}; try++)); do
  for method in alternate lockstep; do
    peer=$(seconds hyperfine -N --style none --runs 400 "$work/program" 2>/dev/null)
    short=$(seconds measure "${study[@]}" --method $method --runs 50)
    long=$(seconds measure "${study[@]}" --method $method --runs 250)
    jq -n "{method: \"$method\", peer: $peer, added: ($long - $short - $peer)}"
  done
done | jq -rs '
  def ms: . / 400 * 1e4 | round / 10;
  def median: sort | .[length / 2 | floor];
  group_by(.method)[] | map(.added) as $added |
  "\(.[0].method): adds \($added | median | ms) ms (\($added | min | ms) to \($added | max | ms)) to a run that takes hyperfine \(map(.peer) | median | ms) ms"
'
echo "target: at most 5 ms"
