# shellcheck shell=bash
# Counts sites in the text of `objdump -d`, and fails unless `flagcost audit --scope all` has the
# same numbers. The two share nothing: this side uses GNU's decoder, judges loads by mnemonic and
# operand order, and knows thunks by name.
# Usage: scripts/check audit-counts FILE...
# Files that use thunks must be linked, keep their symbols, and have their thunks out of line.

prepare_flagcost jq binutils-aarch64-linux-gnu
if (($# == 0)); then
  echo "usage: scripts/check audit-counts FILE..." >&2
  exit 2
fi

status=0
for file in "$@"; do
  echo "$file"
  objdump=objdump counter=count-sites.awk
  if [[ $(readelf -h "$file") == *AArch64* ]]; then
    objdump=aarch64-linux-gnu-objdump counter=count-sites-aarch64.awk
  fi
  counted=$($objdump -d --no-show-raw-insn "$file" | awk -f "$root/scripts/checks/$counter")
  audited=$("$flagcost" audit "$file" --scope all --format json)
  while read -r mitigation expected; do
    found=$(jq -r --arg name "$mitigation" \
      '.files[0].mitigations[$name] | "\(.protected + .incidental)/\(.total)"' <<<"$audited")
    # Where only one of the two numbers is counted, only that is compared.
    [[ $expected == */* ]] || found=${found#*/}
    [[ $expected != */ ]] || found=${found%/*}/
    result=same
    if [[ $found != "$expected" ]]; then
      result=DIFFERENT
      status=1
    fi
    printf '  %-22s objdump %16s   audit %16s   %s\n' "$mitigation" "$expected" "$found" $result
  done <<<"$counted"
done
exit $status
