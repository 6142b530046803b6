# shellcheck shell=bash
# Checks --rebuild on glibc and libstdc++ themselves, which take too long to build for the tests.
# With no arguments it checks both; otherwise those named. CACHE=DIR keeps the builds.

prepare_flagcost jq
cache=${CACHE:-$work/cache}
status=0

# study NAME ARGUMENT...: writes the report to $work/NAME.json and the progress to $work/NAME.log.
study() {
  local name=$1
  shift
  if ! "$flagcost" run --src "$work/programs" --cache "$cache" -o "$work/$name.db" --format json "$@" \
    2>&1 >"$work/$name.json" | tee "$work/$name.log" >&2; then
    jq -r '"FAILED  " + .notes[]' "$work/$name.json"
    exit 1
  fi
}

# check WHAT COMMAND...
check() {
  if "${@:2}" >/dev/null; then
    echo "ok      $1"
  else
    echo "FAILED  $1"
    status=1
  fi
}

# shellcheck disable=SC2317 # it is called through `check`
holds() {
  jq -e ".workloads[0].builds as \$builds | .rows[0].cells as \$cells | $2" "$work/$1.json"
}

symbols() { nm -D --defined-only "$1" | awk '$2 != "W" && $2 != "V" && $2 != "u" { print $3 }' | sort; }

# Every copy of the library that a program was built for must offer what the system's does.
check_symbols() {
  local copy lacking=""
  for copy in "$cache"/builds/*/libraries/"$1"; do
    lacking+=$(comm -23 <(symbols "$(gcc -print-file-name="$1")") <(symbols "$copy")) || lacking=all
    [[ -f $copy ]] || lacking=all
  done
  check "$1 has all the symbols of the system's" test -z "$lacking"
}

mkdir "$work/programs"
cat >"$work/programs/words.c" <<'END'
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void* a, const void* b) { return strcmp(*(char* const*)a, *(char* const*)b); }

int main(void) {
  /* The rebuilt libc must find the system's locales, character sets and users. */
  if (!setlocale(LC_CTYPE, "C.UTF-8") || iconv_open("ISO-8859-15", "UTF-8") == (iconv_t)-1 || !getpwuid(0))
    return 1;
  enum { count = 100000 };
  static char* words[count];
  for (int i = 0; i < count; ++i) {
    words[i] = malloc(32);
    snprintf(words[i], 32, "%d-%x", (int)(1e6 * sin(i)), i);
  }
  qsort(words, count, sizeof *words, compare);
  puts(words[count / 2]);
}
END
cat >"$work/programs/streams.cc" <<'END'
#include <future>
#include <iostream>
#include <sstream>

int main() {
  std::stringstream text;
  for (int i = 0; i < 500000; ++i) text << i << ' ';
  long sum = 0;
  for (int number; text >> number;) sum += number;
  try {
    std::async(std::launch::async, [] { return std::stoi("no number"); }).get();
  } catch (const std::invalid_argument&) {
    std::cout << sum << '\n';
  }
}
END

check_libc() {
  local words=(--build 'cc -O2 words.c -lm -o words' --run ./words --rebuild libc -v baseline)
  study libc "${words[@]}" -v retpoline -v lvi-all --also-alone --max-time 40s
  jq -r '.rows[0].cells | to_entries[] | "\(.key): \(.value.slowdown) \(.value.ci)"' "$work/libc.json"
  # shellcheck disable=SC2016 # these are variables of jq
  {
    check "the runs load the rebuilt loader, libc and libm" holds libc '
      [$builds["baseline", "retpoline", "lvi-all"]] | all(.unhardened_libraries == [] and
        .rebuilt_libraries == ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6"])'
    check "glibc has over 99% of the fences after loads" holds libc '
      $builds["lvi-all"].libraries[0].mitigations["lfence-after-load"] | .protected > 0.99 * .total'
    check "glibc has over 80% of the retpolines" holds libc '
      $builds.retpoline.libraries[0].mitigations.retpoline | .protected > 0.8 * .total'
    check "the whole stack costs over 1.5 times what the program alone does" holds libc '
      $cells["lvi-all"].ci[0] > 1.5 * $cells["lvi-all/alone"].ci[1]'
    check "the program alone is said to spend most of its time in libc" holds libc '
      $builds["baseline/alone"].time_not_rebuilt["libc.so.6"] > 0.5'
  }
  check_symbols libc.so.6
  check_symbols libm.so.6
  "$flagcost" explain "$work/libc.db" -v retpoline --max-time 3s --format json >"$work/explanation.json"
  check "explain finds lines of glibc" \
    jq -e 'any(.functions[].sites[]; .file | startswith("libc/"))' "$work/explanation.json"
  study again "${words[@]}" -v lvi-all --runs 1
  check "a second study builds no library" grep -q '^2 library builds: 2 from the cache' "$work/again.log"
}

check_libstdcxx() {
  study cxx --build 'c++ -O2 streams.cc -o streams' --run ./streams --rebuild libstdc++ \
    -v baseline -v lvi-ret --runs 3
  # shellcheck disable=SC2016
  check "the runs load a libstdc++ with over 99% of the fences before returns" holds cxx '
    $builds["lvi-ret"] | .rebuilt_libraries == ["libstdc++.so.6"] and
      (.libraries[0].mitigations["lfence-before-ret"] | .protected > 0.99 * .total)'
  check_symbols libstdc++.so.6
}

(($# > 0)) || set -- libc libstdc++
for library; do
  case $library in
    libc) check_libc ;;
    libstdc++) check_libstdcxx ;;
    *)
      echo "usage: scripts/check libraries [libc] [libstdc++]" >&2
      exit 2
      ;;
  esac
done
exit $status
