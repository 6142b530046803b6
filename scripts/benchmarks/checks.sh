# shellcheck shell=bash
# Whether `explain` finds the site of a memory-safety flag that pays, and what `tune --exempt` wins.
# The parts are `planted` (6 min) and `real` (25 min).
# Usage: [CACHE=DIR] [COMPILERS='gcc clang-19'] [LEVELS='-O2 -O3'] scripts/bench checks [PART]...

declare -A flags=([zero-init]=zero-init [assertion]=glibcxx-assertions [ubsan]=ubsan-overflow [fortify]=fortify-3
  [canary]=stack-strong [stack-probe]=stack-clash)

# The experiment is the same program with that site exempted by hand.
planted() {
  local kind compiler level line
  mkdir -p "$work/checks"
  cp "$root/tests/program/programs/checks.cc" "$work/checks"
  printf '[variant.exempt]\nflags = "-DEXEMPT"\n' >"$work/exempt.toml"
  for compiler in ${COMPILERS:-gcc clang-19}; do
    for level in ${LEVELS:--O2 -O3}; do
      for kind in zero-init assertion ubsan fortify canary stack-probe; do
        line=$(grep -n "// $kind\$" "$work/checks/checks.cc" | cut -d: -f1)
        measure --src "$work/checks" --build "c++ $level -g checks.cc -o checks" --run "./checks $kind" --cc "$compiler" \
          --recipes "$work/exempt.toml" -v baseline -v "${flags[$kind]}" -v "${flags[$kind]}+exempt" \
          --layouts 1 --max-time 2s >"$work/study.json" || continue
        "$flagcost" explain "$work/result.db" -v "${flags[$kind]}" --max-time 2s --format json 2>/dev/null |
          jq -c --arg name "$compiler $level $kind" --arg kind "$kind" --argjson line "$line" --slurpfile study "$work/study.json" "$statistics"'
            ($study[0].rows[0].cells | map(.slowdown)) as [$plain, $whole, $exempt] |
            ([.functions[].sites[]] | max_by(.share)) as $first | {name: $name, slowdown: ($whole | two),
              first: "\($first.kind):\($first.line)", is_first: ($first.kind == $kind and $first.line == $line),
              share: ([.functions[].sites[] | select(.line == $line).share] | add // 0 | . * 100 | round),
              experiment: (($whole - $exempt) / ($whole - $plain) * 100 | round)}'
      done
    done
  done | tee "$kept/planted.json" >&2
  jq -rs "$statistics"'"The first site is the planted one: \(share(.is_first)) (target: 90%)",
    "Its share is within 15 points of the experiment: \(share(.share - .experiment | fabs <= 15))",
    "The median difference: \(map(.share - .experiment | fabs) | median) points"' "$kept/planted.json"
}

# `--try` leaves the search among flags one quick candidate.
real() {
  local workload variant
  while read -r workload variant; do
    rm -f "$work/result.db"
    "$flagcost" tune -w "$workload" -v "$variant" --exempt --try hidden --max-time 4m --cache "$cache" -o "$work/result.db" \
      --format json 2>"$work/log" </dev/null | tee "$kept/$workload-$variant.json" | jq -r --arg variant "$variant" "$statistics"'
      (.exemptions[-1].variant // $variant) as $last | (.exemptions | length) as $count | .rows[] |
      .cells[$variant].slowdown as $before | .cells[$last].slowdown as $after | select($before > 1.03) |
      "\(.workload) \(.metric) under \($variant): \($before | two)x, and \($after | two)x with \($count) exemptions: " +
      "\(($before - $after) / ($before - 1) * 100 | round)% of the cost is gone (aim: 67%)"'
  done <<<"${ROWS:-x264-like openssf
x264-like ubsan-trap
himeno-like ubsan-trap
lame ubsan-trap
flac ubsan-trap
lua ubsan-trap
x264 openssf}"
}

(($# > 0)) || set -- planted real
for part in "$@"; do
  "$part"
done
