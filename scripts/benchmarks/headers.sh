# shellcheck shell=bash
# Times the checks that need only headers against `readelf -hld`, and how time and memory grow with the
# number of files. Fails if a target is missed.
# Usage: scripts/bench headers [LARGE_FILE]; by default Chromium.

install_packages chromium
large=${1:-/usr/lib/chromium/chromium}
only=(--only 'pie,relro,bind-now,nx-stack,no-rwx,no-textrel,safe-rpath')
missed=0
verdict() {
  if awk "BEGIN { exit !($2) }"; then echo "$1"; else echo "$1: MISSED" && missed=1; fi
}
calculate() { awk "BEGIN { printf \"%.2f\", $1 }"; }
median_ms() { hyperfine -N -i -w 2 -r 11 --export-json "$work/times" "$(printf '%q ' "$@")" >/dev/null 2>&1 && jq '.results[0].median * 1e4 | round / 10' "$work/times"; }

mapfile -t programs < <("$flagcost" audit /usr/bin /usr/sbin "${only[@]}" --format json 2>/dev/null |
  jq -r '.files[] | select(.kind == "executable" and (.path | contains("!") | not)) | .path')
peer=$(median_ms readelf -hld "${programs[@]}")
for format in table json; do
  own=$(median_ms "$flagcost" audit "${only[@]}" --format $format "${programs[@]}")
  verdict "${#programs[@]} programs as $format: $own ms, $(calculate "$own / ${#programs[@]}") ms each (target: 0.5), and $(calculate "$own / $peer") times readelf's $peer ms (target: 2)" \
    "$own <= 2 * $peer && $own <= 0.5 * ${#programs[@]}"
done

small=$(median_ms "$flagcost" audit "${only[@]}" --format json /usr/bin/true)
own=$(median_ms "$flagcost" audit "${only[@]}" --format json "$large")
read -r _ megabytes < <(best_of_three "$flagcost" audit "${only[@]}" --format json "$large")
verdict "A file of $(($(stat -Lc %s "$large") / 1000000)) MB: $own ms against $small ms for a small one, and $megabytes MB (target: 60)" \
  "$own <= 1.25 * $small && $megabytes <= 60"

# The copies have symbols but no debug information, so each could be the debug file of the others.
echo 'int main(void) { return 0; }' | cc -O2 -xc - -o "$work/program"
for count in 1000 10000; do
  mkdir "$work/$count"
  # shellcheck disable=SC2016
  seq -f "$work/$count/%g" $count | xargs sh -c 'tee "$@" <"$0" >/dev/null' "$work/program"
  read -r "seconds_$count" "megabytes_$count" < <(best_of_three "$flagcost" audit "$work/$count" --summary)
done
# shellcheck disable=SC2154 # the loop sets them
verdict "All checks on 1,000 and 10,000 copies: $seconds_1000 and $seconds_10000 s, $megabytes_1000 and $megabytes_10000 MB" \
  "$seconds_10000 <= 12 * $seconds_1000 && $megabytes_10000 <= 1.5 * $megabytes_1000"
exit "$missed"
