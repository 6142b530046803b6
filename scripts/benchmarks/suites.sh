# shellcheck shell=bash
# Suites of Google Benchmark from Debian's sources: snappy's and spdlog's. The parts are `precision`
# (7 min), `planted` (10 min), `placebo` (15 min) and `rows` (11 min).
# Usage: [CACHE=DIR] [SECONDS_EACH=60] scripts/bench suites [PART]...

install_packages libbenchmark-dev libgtest-dev libgmock-dev libfmt-dev debhelper
files=$cache-suites
mkdir -p "$files"

# With PLANTED, each benchmark goes on for that share of its CPU time before its clock is stopped.
# Without it, the header is a placebo that only moves the code.
[[ -f $files/planted.h ]] || cat >"$files/planted.h" <<'END'
#ifndef __ASSEMBLER__
__attribute__((used)) static void never_called(void) { __asm__(".fill 88, 1, 0x90"); }
#if defined PLANTED && defined __cplusplus
#include <time.h>
extern "C" {
__attribute__((weak)) double planted_start;
static double planted_now() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}
__attribute__((weak)) void __real__ZN9benchmark5State16StartKeepRunningEv(void*);
__attribute__((weak)) void __real__ZN9benchmark5State17FinishKeepRunningEv(void*);
__attribute__((weak)) void __wrap__ZN9benchmark5State16StartKeepRunningEv(void* state) {
  __real__ZN9benchmark5State16StartKeepRunningEv(state);
  planted_start = planted_now();
}
__attribute__((weak)) void __wrap__ZN9benchmark5State17FinishKeepRunningEv(void* state) {
  for (double now = planted_now(), end = now + (now - planted_start) * PLANTED; planted_now() < end;) {}
  __real__ZN9benchmark5State17FinishKeepRunningEv(state);
}
}
#endif
#endif
END
placebo="-include $files/planted.h"
planted="$placebo -DPLANTED=0.02 -Wl,--wrap=_ZN9benchmark5State16StartKeepRunningEv"
planted+=",--wrap=_ZN9benchmark5State17FinishKeepRunningEv"

declare -A builds=(
  [snappy]='cmake -B out -DCMAKE_BUILD_TYPE=Release -DSNAPPY_BUILD_TESTS=OFF -DSNAPPY_USE_BUNDLED_GTEST=OFF \
    -DSNAPPY_USE_BUNDLED_BENCHMARK_LIB=OFF && make -C out snappy_benchmark && cp out/snappy_benchmark suite'
  [spdlog]='c++ -O2 -DSPDLOG_COMPILED_LIB -DSPDLOG_FMT_EXTERNAL -Iinclude bench/formatter-bench.cpp src/spdlog.cpp \
    src/color_sinks.cpp src/async.cpp -o suite -lbenchmark -lfmt')
declare -A runs=([snappy]=./suite [spdlog]='./suite all')

# study SUITE OPTION...
study() {
  cat >"$files/$1.toml" <<END
[workload.$1]
source = { debian = "$1" }
build = """${builds[$1]}"""
run = "${runs[$1]}"
run_in = "build"
END
  measure -w "$files/$1.toml" -v baseline "${@:2}"
}

precision() {
  # shellcheck disable=SC2016 # flagcost's shell expands it
  measure --deb snappy --run 'cd "$BUILD/source" && snappy_benchmark' --max-time 5m \
    -v baseline -v openssf -v glibcxx-assertions -v zero-init | tee "$kept/precision.json" | jq -r "$statistics"'
    "snappy, \(.rows | length) rows: median row ±\([.rows[].cells | del(.baseline)[] | reach] | median | two)%" +
    "; geometric means ±\([.geomean | del(.baseline)[] | reach | two] | join(", ±"))% (targets: 1.5% and 0.3%)"'
  cp "$work/result.db" "$kept/precision.db"
}

# The peer is each build's own suite, run once, for as long as flagcost measured.
planted() {
  local suite rows start variant tree
  for suite in snappy spdlog; do
    study "$suite" -v "planted=$planted" --runs 1 >"$work/first.json"
    rows=$(jq '.rows | length' "$work/first.json")
    start=$(now)
    study "$suite" -v "planted=$planted" --max-time 2m >"$kept/planted-$suite.json"
    # Google Benchmark takes about 1.6 times its least time.
    seconds_each=$(jq -n "$(since "$start") / 2 / $rows / 1.6")
    for variant in baseline planted; do
      for tree in "$cache"/builds/*/tree; do
        [[ -x $tree/suite && -n $(find "$tree" -maxdepth 2 -name "$suite*" -print -quit) ]] || continue
        case $(nm "$tree/suite" | grep -cE 'never_called|planted_start')-$(nm "$tree/suite" | grep -c planted_start)-$variant in
          0-0-baseline | *-1-planted)
            (cd "$tree" && BENCHMARK_MIN_TIME=$seconds_each BENCHMARK_OUT=$work/$variant.json \
              taskset -c "$(($(nproc) - 1))" sh -c "${runs[$suite]}" >/dev/null 2>&1)
            break ;;
        esac
      done
    done
    jq -rs --arg suite "$suite" "$statistics"'
      def error: map(. / 1.02 | log * 100 | . * .) | mean | sqrt;
      ([.[0].rows[].cells.planted.slowdown] | error) as $own |
      ([.[1:][].benchmarks] | transpose | map(.[1].real_time / .[0].real_time) | error) as $peer |
      "\($suite), a true +2%: RMS error \($own | two)%, and \($peer | two)% from one run of each build" +
      ": 1/\($peer / $own | two) (target: 1/10); intervals that hold it: " +
      ([.[0].rows[].cells.planted] | share(.ci[0] <= 1.02 and 1.02 <= .ci[1]))
    ' "$kept/planted-$suite.json" "$work/baseline.json" "$work/planted.json"
  done
}

placebo() {
  local number suite
  for number in 1 2 3 4 5; do
    for suite in snappy spdlog; do
      study "$suite" -v "placebo=$placebo" --max-time "${SECONDS_EACH:-60}s" >"$kept/placebo-$suite-$number.json"
    done
  done
  jq -rs "$statistics"'group_by(.rows[0].workload)[] |
    "\(.[0].rows[0].workload), a placebo: studies without a row in the summary: " +
    share(any(.rows[].cells.placebo; .stands_out) | not) + " (target: 90%); geometric means that stand out: " +
    share(.geomean.placebo.stands_out)' "$kept"/placebo-*.json
}

rows() {
  local count
  mkdir -p "$work/rows"
  cat >"$work/rows/suite.cpp" <<'END'
#include <benchmark/benchmark.h>
static void Sum(benchmark::State& state) {
  for (auto _ : state)
    for (long i = 0; i < 100 + state.range(0) + TAG; ++i) benchmark::DoNotOptimize(i);
}
BENCHMARK(Sum)->DenseRange(1, ROWS);
BENCHMARK_MAIN();
END
  for count in 50 500; do
    command time -f "$count rows under four variants, one round: %e s, %M KiB" -o /dev/stdout \
      "$flagcost" run --src "$work/rows" --build "c++ -O2 -DROWS=$count suite.cpp -o suite -lbenchmark" --run ./suite \
      -v a=-DTAG=0 -v b=-DTAG=1 -v c=-DTAG=2 -v d=-DTAG=3 --runs 1 --cache "$cache" -o "$work/$count.db" 2>/dev/null | tail -n 1
  done
}

(($# > 0)) || set -- precision planted placebo rows
for part in "$@"; do
  "$part"
done
