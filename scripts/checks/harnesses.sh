# shellcheck shell=bash
# Runs the tests of suites with an old and the current version of each harness, from conda-forge.
# Those take about 1 GB, in build/.

if ! command -v micromamba >/dev/null; then
  echo "Skipped: this check installs the harnesses with micromamba, which is not on PATH." >&2
  exit 77
fi
"$root/scripts/test" -N >/dev/null

# with NAME TESTS PACKAGE...
with() {
  local folder=$root/build/harnesses-$1
  [[ -d $folder ]] || micromamba create -qy -p "$folder" -c conda-forge "${@:3}" >&2
  echo "With $(micromamba list -p "$folder" | awk '$1 ~ /^(benchmark|catch2|pyperf)$/ { print $1, $2 }' | xargs):"
  HARNESSES=$folder "$root/build/tests/test_program" --filenames-as-tags "$2"
}

with old '[#suites_test]~[harnesses]' benchmark=1.6 catch2=2.13.0
with current '[#suites_test]' benchmark catch2 pyperf
