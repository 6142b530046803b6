# shellcheck shell=bash
# What `flagcost tune` wins back, on input that it was not trained on.
# Each case starts with an empty cache. A PATTERN chooses among the cases, as in
# `scripts/bench tune leveldb`, and KEEP=DIR keeps the result files.

install_packages tcl

# shellcheck disable=SC2016 # flagcost sets these variables
declare -A training=(
  [leveldb]='"$BUILD/client" --small run "$INPUT/small"'
  [coremark-like]='"$BUILD/coremark-like" --seed 2'
  [x264-like]='"$BUILD/x264-like" --seed 2'
  [sqlite]='"$BUILD/out/speedtest1" --memdb --size 3 --verify'
  [lua]='"$BUILD/src/lua" "$RECIPE_FOLDER/../../workloads/scripts/mixed.lua" 2 10'
)

echo '| Workload | Variant | Compiler | Before | After | Remaining | Audit | Winner | Time |'
echo '|---|---|---|--:|--:|--:|---|---|--:|'
while read -r workload variant compiler limit; do
  [[ "$workload $variant $compiler" =~ ${1:-.} ]] || continue
  result=$kept/$workload-$variant-$compiler.db
  rm -rf "$result" "$work/cache"
  start=$(now)
  "$flagcost" tune -w "$workload" -v "$variant" --cc "$compiler" --train "${training[$workload]}" \
    --max-time "$limit" --cache "$work/cache" -o "$result" --format json \
    >"$work/json" 2>"$result.log" </dev/null || tail -n 3 "$result.log" >&2
  jq -r --arg case "\`$workload\` | \`$variant\` | $compiler" --arg limit "${limit%m}" \
    --argjson took "$(since "$start")" "$statistics"'
    def figure: if .slowdown then "\(.slowdown | two) ±\(reach * 10 | round / 10)%" else "" end;
    "| \($case) | \(.before | figure) | \(.best | figure) | \(.best.against_tuned_baseline | figure)"
    + " | \(.best.audit // "") | \(.best.parts // ["none"] | join(", "))"
    + " | \($took / 6 | round / 10) of \($limit) min |"' "$work/json"
done <<END
leveldb retpoline gcc 15m
leveldb retpoline clang-19 15m
coremark-like retpoline gcc 2m
coremark-like lvi-all gcc 2m
x264-like retpoline gcc 3m
x264-like lvi-all gcc 3m
sqlite retpoline gcc 8m
sqlite lvi-all gcc 8m
lua retpoline gcc 4m
lua lvi-all gcc 4m
coremark-like full-relro gcc 2m
END
