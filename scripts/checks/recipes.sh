# shellcheck shell=bash
# Builds and runs every built-in workload, or those named, under baseline and one variant, and fails
# if a cell has no number. All of them take hours. After an interruption or a failure, the same
# command goes on with those that have not passed.
# RESULTS=DIR takes the logs and result files, CACHE=DIR the builds, and JOBS=N limits the compilers.

usage() {
  echo "usage: scripts/check recipes [-v VARIANT] [--source WORKLOAD=PATH]... [WORKLOAD]..." >&2
  exit 2
}

variant=lvi-all
workloads=()
declare -A sources=() packages=()
while (($# > 0)); do
  case $1 in
    -v) (($# > 1)) || usage; variant=$2; shift ;;
    --source) [[ ${2:-} == ?*=?* ]] || usage; sources[${2%%=*}]=$2; shift ;;
    -* | '') usage ;;
    *) workloads+=("$1") ;;
  esac
  shift
done

install_packages python3 jq
# One line for each workload: its name, and the packages that it needs.
catalogue=$(python3 - "$root"/recipes/workloads/*.toml <<'END'
import pathlib, sys, tomllib
for path in sys.argv[1:]:
    for name, workload in tomllib.loads(pathlib.Path(path).read_text())["workload"].items():
        print(name, *workload.get("packages", []))
END
)
while read -r name needed; do packages[$name]=$needed; done <<<"$catalogue"
((${#workloads[@]} > 0)) || mapfile -t workloads < <(cut -d ' ' -f 1 <<<"$catalogue")
for name in "${workloads[@]}" "${!sources[@]}"; do
  if [[ -z ${packages[$name]+known} ]]; then
    echo "There is no built-in workload '$name'." >&2
    exit 2
  fi
done

prepare_flagcost jq
# All at once, because a new package can change what earlier builds would have found.
mapfile -t wanted < <(for name in "${workloads[@]}"; do xargs -rn 1 <<<"${packages[$name]}"; done | sort -u)
install_packages "${wanted[@]}"

results=${RESULTS:-$root/build/check-recipes}
mkdir -p "$results"
# An earlier pass counts only for the same flagcost, recipes and options.
fingerprint=$(cd "$root" && find include recipes workloads -type f -print0 | sort -z |
  xargs -0 sha256sum | cat - <(sha256sum <"$(command -v "$flagcost")") | sha256sum)

trap 'echo "Interrupted. The same command goes on from here." >&2; exit 130' INT TERM
failures=0
for name in "${workloads[@]}"; do
  at=$results/$name
  mark="$fingerprint $variant ${sources[$name]:-}"
  if [[ -f $at.passed && $(<"$at.passed") == "$mark" ]]; then
    echo "ok      $name (earlier)"
    continue
  fi
  rm -f "$at".{passed,db,db-wal,db-shm}
  status=0
  "$flagcost" run -w "$name" -v baseline -v "$variant" --runs 2 --timeout 300s --format json \
    ${sources[$name]:+--source "${sources[$name]}"} ${CACHE:+--cache "$CACHE"} ${JOBS:+-j "$JOBS"} \
    -o "$at.db" >"$at.json" 2>"$at.log" || status=$?
  ((status != 130)) || kill -INT $$
  if ((status == 0)) &&
    jq -e '[.rows[].cells[].value] | length > 0 and all(type == "number")' "$at.json" >/dev/null; then
    echo "$mark" >"$at.passed"
    echo "ok      $name"
    continue
  fi
  failures=$((failures + 1))
  echo "FAILED  $name: see $at.log"
  if [[ -s $at.json ]]; then
    jq -r '[.rows[].cells | to_entries[] | select(.value.value == null)
      | "  \(.key): \(.value.status): \(.value.reason)"] | unique[]' "$at.json"
  else
    tail -n 3 "$at.log" | sed 's/^/  /'
  fi
done

if ((failures > 0)); then
  echo "$failures of ${#workloads[@]} failed."
  exit 1
fi
# The check is complete, so the next one starts from the beginning.
for name in "${workloads[@]}"; do rm -f "$results/$name.passed"; done
