# shellcheck shell=bash
# Times the audit of a large binary against `objdump -d`, in turns, and fails unless the audit is at
# least 25 times as fast and stays within 300 MB.
# Usage: scripts/bench audit [FILE [ROUNDS]]; by default gcc's cc1plus and 3 rounds.

install_packages binutils-aarch64-linux-gnu
file=${1:-$(g++ -print-prog-name=cc1plus)}
rounds=${2:-3}
objdump=objdump
if [[ $(readelf -h "$file") == *AArch64* ]]; then
  objdump=aarch64-linux-gnu-objdump
fi

measure() {
  env time -a -o "$work/$1" -f '%e %U %S %M' "${@:2}" >/dev/null
}

# Prints the median wall time, that round's CPU time and the largest peak memory.
summarise() {
  sort -n "$work/$1" | awk '
    { wall[NR] = $1; cpu[NR] = $2 + $3; if ($4 > peak) peak = $4 }
    END { middle = int((NR + 1) / 2); print wall[middle], cpu[middle], peak * 1024 / 1e6 }'
}

cat "$file" >/dev/null
for ((round = 0; round < rounds; round++)); do
  measure audit "$flagcost" audit "$file" --format json
  measure objdump "$objdump" -d "$file"
done

echo "$file, median of $rounds, $(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2)"
echo "$(summarise audit) $(summarise objdump)" | awk '{
  printf "flagcost audit  %6.2f s  %6.2f s CPU  %4.0f MB\n", $1, $2, $3
  printf "objdump -d      %6.2f s  %6.2f s CPU  %4.0f MB\n", $4, $5, $6
  ratio = $4 / ($1 > 0.01 ? $1 : 0.01)
  printf "%.1f times as fast (target: 25), in %.0f MB (limit: 300)\n", ratio, $3
  exit !(ratio >= 25 && $3 <= 300)
}'
