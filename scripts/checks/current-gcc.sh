# shellcheck shell=bash
# Checks -fhardened and the built-in variants with compilers from conda-forge: gcc 14, which brought
# that flag, and the newest. Arguments name other versions. Each takes about 1 GB, in build/.

if ! command -v micromamba >/dev/null; then
  echo "Skipped: this check installs its compilers with micromamba, which is not on PATH." >&2
  exit 77
fi
prepare_flagcost jq
cd "$work"
failures=0

# expect DESCRIPTION JQ_TEST ARGUMENT...: runs a study, whose builds must all pass the test.
expect() {
  local description=$1 test=$2 wrong
  shift 2
  "$flagcost" run "$@" --cc "$gcc" --runs 1 --cache cache --format json >report.json 2>log ||
    [[ $? == 3 ]] || { cat log >&2 && exit 2; }
  wrong=$(jq -r ".baseline as \$baseline | .workloads[] | .name as \$workload
    | .builds | del(.[\$baseline]) | to_entries[] | select(.value | $test | not)
    | \"  \(\$workload), \(.key): \(.value.status) \(.value.reason) \(
      .value.mitigations | map_values(.verdict))\"" report.json)
  if [[ -z $wrong ]]; then
    echo "ok      gcc $version: $description"
  else
    printf 'FAILED  gcc %s: %s\n%s\n' "$version" "$description" "$wrong"
    failures=$((failures + 1))
  fi
}

mkdir probe
cp "$root/tests/audit/programs/probe.c" probe
# on_probe DESCRIPTION JQ_TEST PROJECT_FLAGS ARGUMENT...
on_probe() {
  expect "$1" "$2" --src probe --build "cc -w $3 probe.c -o app" --run './app || true' "${@:4}"
}

printf '#include <vector>\nint main(int n, char**) { return std::vector<int>(9)[n]; }\n' >probe/index.cc

whole='.status == "ok" and all(.mitigations[]; .verdict != "partial")'
lost() { echo ".status == \"not-applied\" and (.reason | contains(\"$1\"))"; }

(($# > 0)) || set -- 14 newest
for wanted; do
  prefix=$root/build/conda-gcc-$wanted
  gcc=$prefix/bin/x86_64-conda-linux-gnu-gcc
  if [[ ! -x $gcc ]]; then
    pin=${wanted/newest/}
    micromamba create -y -q -p "$prefix" -c conda-forge {gcc,gxx}_linux-64"${pin:+=$pin}" >&2
  fi
  version=$("$gcc" -dumpfullversion)
  hardened=(-v baseline -v fhardened)
  expect "the bundled programs have all of -fhardened and of openssf" "$whole" hardened \
    -w coremark-like -w x264-like
  on_probe "-fhardened wins over the project's FORTIFY level" "$whole" '-O2 -D_FORTIFY_SOURCE=2' \
    "${hardened[@]}"
  on_probe "common flags take the canary away" "$(lost -fno-stack-protector)" -O2 distro \
    "${hardened[@]}"
  on_probe "common flags take CET away" "$(lost -fcf-protection=none)" -O2 lvi "${hardened[@]}"
  on_probe "-O0 takes FORTIFY away" "$(lost optimisation)" -O0 "${hardened[@]}"
  on_probe "the project's -pie takes -z now away" "$(lost bind-now)" '-O2 -pie' "${hardened[@]}"
  # The assertions add code, unless the variant none has them too.
  expect "none turns off the assertions of code that is not optimised" '.code_growth > 1.02' \
    --src probe --build 'c++ index.cc -o app' --run ./app -v none -v none+glibcxx-assertions
  on_probe "the other variants are applied in full" "$whole" -O2 -v none \
    -v{debian-13,fedora,retpoline,retpoline-inline,return-thunk,sls,zero-regs,lvi-complete,ubsan-trap}
done
((failures == 0))
