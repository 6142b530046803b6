# shellcheck shell=bash
# Audits all programs in a folder, and ten times as many, beside checksec and hardening-check. Fails
# if a target is missed. The peers get every Nth program, and so does flagcost for that comparison.
# Usage: scripts/bench folders [FOLDER [N]]; by default /usr/bin and 12.

install_packages checksec devscripts
folder=${1:-/usr/bin}
step=${2:-12}

# "SECONDS MEGABYTES" of a command. A peer's exit status only says what a program lacks.
usage() {
  command time -q -o "$work/usage" -f '%e %M' "$@" >"$work/out" 2>"$work/err" || true
  awk '{ print $1, int($2 * 1024 / 1e6 + 0.5) }' "$work/usage"
}

mapfile -t programs < <("$flagcost" audit "$folder" --summary --format json 2>/dev/null |
  jq -r '.files[] | select(.kind == "executable" and (.path | contains("!") | not)) | .path')
mapfile -t sample < <(printf '%s\n' "${programs[@]}" | awk -v step="$step" 'NR % step == 0')
tenfold=()
for _ in {1..10}; do
  tenfold+=("${programs[@]}")
done
missed=0
verdict() {
  if awk "BEGIN { exit !($2) }"; then echo "$1"; else echo "$1: MISSED" && missed=1; fi
}
echo "${#programs[@]} programs in $folder, on $(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2)"

read -r seconds once < <(usage "$flagcost" audit --summary "${programs[@]}")
read -r _ full < <(usage "$flagcost" audit --format json "${programs[@]}")
verdict "All of them: $seconds s and $once MB; as full JSON, $full MB (target: 300)" "$once <= 300 && $full <= 300"
read -r seconds many < <(usage "$flagcost" audit --summary "${tenfold[@]}")
verdict "Each of them ten times: $seconds s and $many MB (target: 300)" "$many <= 300"

for _ in 1 2 3; do
  usage "$flagcost" audit --summary "${sample[@]}" >>"$work/own"
  # shellcheck disable=SC2016 # the inner shell expands it
  usage sh -c 'for file; do checksec --file="$file"; done' sh "${sample[@]}" >>"$work/checksec"
  usage hardening-check "${sample[@]}" >>"$work/hardening-check"
done
median() { sort -n "$work/$1" | awk 'NR == 2 { print $1 }'; }
own=$(median own)
for peer in hardening-check checksec; do
  ratio=$(awk "BEGIN { printf \"%.1f\", $(median $peer) / $own }")
  echo "${#sample[@]} of them, median of 3: $own s against $(median $peer) s for $peer, 1/$ratio"
done
verdict "Target against checksec: 1/10" "$ratio >= 10"

near=$(stat -Lc '%s %n' "${programs[@]}" | awk '{ print ($1 - 123000) ^ 2, $0 }' | sort -g | sed -n '1s/^[^ ]* [^ ]* //p')
size=$("$flagcost" audit "$near" --summary --format json | wc -c)
verdict "JSON with --summary for $near, of $(stat -Lc %s "$near") bytes: $size bytes (target: 10000)" "$size <= 10000"

read -r seconds megabytes < <(usage "$flagcost" diff "$folder" "$folder" --format json)
regressions=$(jq '.regressions | length' "$work/out")
verdict "The folder against itself: $regressions regressions, in $seconds s and $megabytes MB" "$regressions == 0"
exit "$missed"
