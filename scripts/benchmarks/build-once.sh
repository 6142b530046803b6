# shellcheck shell=bash
# CPU time of LevelDB's five `lvi` builds, against one plain build that knows nothing of flagcost.

cache=$work/cache # always cold

measure lvi -w leveldb --runs 1 >"$work/five.json"
five=$(jq '[.workloads[0].builds[].build_cpu_seconds] | add' "$work/five.json")

cp -r "$cache/sources/$(jq -r '.workloads[0].source_sha256' "$work/five.json")" "$work/plain"
commands=$(sed -n "/^build = '''/,/^'''/{//!p}" "$root/recipes/workloads/leveldb.toml")
TIMEFORMAT='%U + %S'
one=$({ time (cd "$work/plain" && CXXFLAGS='' JOBS=$(nproc) CPLUS_INCLUDE_PATH=$root/include \
  RECIPE_FOLDER=$root/recipes/workloads \
  sh -ec "${commands/=-DNDEBUG/=\'-DNDEBUG -O3\'}" >"$work/log" 2>&1); } 2>&1)

jq -rn "($one) as \$one | \"one plain build: \(\$one | round) CPU s
five lvi builds: \($five | round) CPU s
ratio: \($five / \$one * 100 | round / 100) (target: at most 1.5)\""
