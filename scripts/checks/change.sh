# shellcheck shell=bash
# Lints the files that differ from a commit, and runs the tests of their area.
# Usage: scripts/check change [COMMIT]     (default HEAD, which checks what is not yet committed)

# The tests of each area, as a pattern for their labels. A test's label is its file: audit/diff_test.
declare -A tests_of=(
  [driver/base/support]='^support/'
  [driver/base/model]='^(store|report)/'
  [driver/base/host]='^host/'
  [driver/base/recipe]='^recipe/|program/commands'
  [driver/audit]='^(binary|audit)/'
  [driver/build/source]='^source/'
  [driver/build/shim]='^shim/|program/(applied|layout)'
  [driver/build/builder]='^build/|program/(cache|layout|packages)'
  [driver/build/libraries]='program/stack'
  [driver/measure/run]='^run/|program/(isolation|misbehaviour|users_files)'
  [driver/measure/verify]='^run/|program/(applied|status|hardening_sets)'
  [driver/measure/stats]='^(stats|report)/'
  [driver/measure/methods]='^measure/|program/(method|slices)'
  [driver/results]='^(store|report)/|program/(released_files|shards)'
  [driver/study/plan]='^study/'
  [driver/study/explain]='^explain/|program/explain'
  [driver/study/steps]='program/(steps|status|interruption)'
  [driver/study/search]='program/(ablation|tuning)'
  [driver/study/slurm]='^cluster/|program/slurm'
  [driver/output]='^report/|audit/report|program/report'
  [driver/cli]='program/(commands|projects|manual)'
  [driver/libexec]='^(shim|build)/|program/(isolation|explain)'
  [recipes]='^recipe/|program/variants'
  [workloads]='^workloads/'
  [include]='program/slices'
  [docs]='program/manual|audit/registry'
  [README.md]='program/manual'
)

cd "$root"
mapfile -t changed < <(git diff --name-only --diff-filter=d "${1:-HEAD}" -- && git ls-files -o --exclude-standard)
if ((${#changed[@]} == 0)); then
  echo "Nothing differs from ${1:-HEAD}. Name an earlier commit." >&2
  exit 2
fi

labels=()
for file in "${changed[@]}"; do
  for area in "${!tests_of[@]}"; do
    [[ $file/ != "$area"/* ]] || labels+=("${tests_of[$area]}")
  done
  if [[ $file =~ ^tests/(.*_test)\.cpp$ || $file =~ ^tests/([a-z]+/) ]]; then
    labels+=("^${BASH_REMATCH[1]}")
  fi
done

scripts/lint "${changed[@]}"
((${#labels[@]} == 0)) || scripts/test -L "$(printf '%s\n' "${labels[@]}" | sort -u | paste -sd'|')"
