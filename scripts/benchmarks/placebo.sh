# shellcheck shell=bash
# Verdicts on a placebo: a function that is never called, and so only moves the code as any flag
# does. Also the time that layouts add to building, which needs an empty cache.
# Usage: [CACHE=DIR] [KEEP=DIR] scripts/bench placebo [WORKLOAD]... [-- OPTION...]   (about 8 min)

workloads=()
while (($# > 0)) && [[ $1 != -- ]]; do
  workloads+=("$1")
  shift
done
((${#workloads[@]} > 0)) || workloads=(coremark-like x264-like leveldb lua lz4 zstd sqlite)

variants=(-v baseline)
for bytes in 16 40 88 200; do
  header=$cache-placebo/$bytes.h
  mkdir -p "${header%/*}"
  [[ -f $header ]] || cat >"$header" <<END
#ifndef __ASSEMBLER__
__attribute__((used)) static void never_called(void) { __asm__(".fill $bytes, 1, 0x90"); }
#endif
END
  variants+=(-v "placebo-$bytes=-include $header")
done

# The seconds in the line of the log that has these words around its duration.
logged() {
  sed -nE "s/.*$1 (([0-9]+) min ?)?(([0-9.]+) s)?$2\$/0\2 * 60 + 0\4/p" "$work/log" | sed 's/\b0\([0-9]\)/\1/g' | grep . || echo 0
}

for workload in "${workloads[@]}"; do
  measure -w "$workload" "${variants[@]}" --install "${@:2}" >"$work/study.json"
  jq ". + {building: ($(logged 'from the cache, [0-9]* made in' '' | head -n 1)), linking: ($(logged took ' to link'))}" \
    "$work/study.json" >"$kept/placebo-$workload-$(now).json"
done

jq -rs "$statistics"'
  def placebos: [.[].rows[].cells | del(.baseline)[]];
  def line: placebos as $cells | (map(.building) | add) as $building |
    "called slower or faster: \($cells | share(.verdict | IN("slower", "faster")))" +
    "; RMS error \($cells | map(.slowdown | log * 100 | . * .) | mean | sqrt | two)%" +
    "; median reach \($cells | map(reach) | median | two)%; median layouts \($cells | map(.layouts) | median)" +
    if $building > 1 then "; building \(1 + (map(.linking) | add) / $building | two)×" else "" end;
  (group_by(.rows[0].workload)[] | "\(.[0].rows[0].workload): \(line)"),
  "all: \(line)",
  "targets: 5%, 0.4%, 0.8% and 1.25×"
' "$kept"/placebo-*.json
